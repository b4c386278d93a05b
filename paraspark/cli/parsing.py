"""A group of options from the command line and from a TOML file."""

import argparse
import difflib
import tomllib
from collections.abc import Sequence
from dataclasses import Field
from pathlib import Path
from typing import Any, NoReturn

from paraspark.core.errors import UserError, quoted
from paraspark.core.options import EXCLUSIVE, build, checked, flag, options_of

ONE_INPUT = "For several files, name their folder or a glob such as 'data/*.csv'."

Options = dict[str, Field[Any]]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See --help.")


def parse(command: Any, arguments: Sequence[str]) -> Any:
    """The options of a `command`, which is a class of options."""
    return parse_with_operands(command, arguments, ())[0]


def parse_with_operands(
    command: Any, arguments: Sequence[str], operands: Sequence[str]
) -> tuple[Any, list[str]]:
    """Also the values of these arguments, which have no flag."""
    options = options_of(command)
    parsed, unknown = _parser(command, options, operands).parse_known_args(arguments)
    if unknown and operands and not unknown[0].startswith("--"):
        raise UserError(f"{command.name} takes {' and '.join(operands)}. Put each in quotes.")
    if unknown:
        hint = _with_hint(unknown[0].split("=")[0], options)
        raise UserError(f"{command.name} has no option {hint}")
    for once in ("--input", "--against"):
        if sum(argument.split("=")[0] == once for argument in arguments) > 1:
            raise UserError(f"{once} is given twice. {ONE_INPUT}")
    given = vars(parsed)
    values = [given.pop(operand) for operand in operands]
    from_file = _read_config(given.pop("config"), options) if "config" in given else {}
    for pair in EXCLUSIVE:  # One on the command line displaces the other in the file.
        for winner, loser in (pair, pair[::-1]):
            if winner in given:
                from_file.pop(loser, None)
    return build(command, from_file | given), values


def _parser(command: Any, options: Options, operands: Sequence[str]) -> _Parser:
    """It only collects strings. `build` checks them, as it does a file's values and Python's."""
    parser = _Parser(
        prog=f"paraspark {command.name.replace('_', '-')}",
        usage=" ".join(["%(prog)s", *operands, "[options]"]),
        description=command.__doc__,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for operand in operands:
        parser.add_argument(operand)
    parser.add_argument("--config", metavar="FILE", help="TOML with these names; options win")
    for name, option in options.items():
        rules = option.metadata
        parsing = {key: rules[key] for key in ("help", "nargs", "const", "action") if key in rules}
        if option.default is False:
            parsing["action"] = "store_true"
        else:
            shown = rules["metavar"] or f"{{{','.join(rules['choices'])}}}"
            parsing["metavar"] = tuple(shown.split()) if " " in shown else shown
        if option.default is not False and option.default not in (None, ()):
            usual = option.default if isinstance(option.default, tuple) else (option.default,)
            parsing["help"] += f" (default: {' '.join(map(str, usual))})"
        parser.add_argument(flag(name), **parsing)
    return parser


def _with_hint(name: str, options: Options) -> str:
    close = difflib.get_close_matches(name.lstrip("-").replace("-", "_"), options, n=1)
    return f"{quoted(name)}. " + (f"Did you mean {flag(close[0])}?" if close else "See --help.")


def _read_config(path: str, options: Options) -> dict[str, Any]:
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"--config {path} can't be read: {error}") from None
    for key in table:
        if key.replace("-", "_") not in options:
            raise UserError(f"{path} has an unknown setting {_with_hint(key, options)}")
    try:
        return checked(options, {key.replace("-", "_"): value for key, value in table.items()})
    except UserError as error:
        raise UserError(f"In {path}: {error}") from None
