"""Settings from the command line and from a TOML file."""

import argparse
import difflib
import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from paraspark.errors import UserError, quoted
from paraspark.settings import Settings

# Settings that exclude each other. One on the command line displaces its rival in a file.
RIVALS = (
    ("input", "dataset"),
    ("similar", "votes"),
    ("target_precision", "target_recall"),
    ("no_classifier", "model"),
    ("no_classifier", "threshold"),
    ("no_classifier", "explain"),
    ("no_classifier", "submission"),
    ("against", "keep_by"),
    ("no_labels", "label"),
    ("no_labels", "similar"),
    ("no_labels", "votes"),
    ("no_labels", "rating"),
)
ONE_INPUT = "For several files, name their folder or a glob such as 'data/*.csv'."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See --help.")


def parse_settings(job: str, arguments: Sequence[str], *, description: str = "") -> Settings:
    options = {f.name: f for f in fields(Settings) if job in f.metadata.get("jobs", ())}
    parser = _parser(job, description, options)
    parsed, unknown = parser.parse_known_args(arguments)
    if unknown:
        raise UserError(f"{job} has no option {_with_hint(unknown[0].split('=')[0], options)}")
    for flag in ("--input", "--against"):
        if sum(argument.split("=")[0] == flag for argument in arguments) > 1:
            raise UserError(f"{flag} is given twice. {ONE_INPUT}")
    given = vars(parsed)
    from_file = _read_config(given.pop("config"), parser, options) if "config" in given else {}
    for rivals in RIVALS:
        for winner, loser in (rivals, rivals[::-1]):
            if winner in given:
                from_file.pop(loser, None)
    values: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in (from_file | given).items()
    }
    _check(values, options)
    return Settings(job=job, **values)


def settings_from(job: str, values: Mapping[str, object]) -> Settings:
    """Settings from Python values, checked like a command line's. None leaves one out."""
    options = {f.name: f for f in fields(Settings)}
    given = (_as_arguments(options[name], v) for name, v in values.items() if v is not None)
    return parse_settings(job, [argument for arguments in given for argument in arguments])


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parser(job: str, description: str, options: dict[str, Field[Any]]) -> _Parser:
    parser = _Parser(
        prog=f"paraspark {job.replace('_', '-')}",
        usage="%(prog)s [options]",
        description=description,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("--config", metavar="FILE", help="TOML with these names; options win")
    for name, option in options.items():
        parsing = {k: v for k, v in option.metadata.items() if k not in ("jobs", "between")}
        if option.default is False:
            parsing["action"] = "store_true"
        elif option.default not in (None, ()):
            shown = option.default if isinstance(option.default, tuple) else (option.default,)
            parsing["help"] += f" (default: {' '.join(map(str, shown))})"
        parser.add_argument(_flag(name), **parsing)
    return parser


def _with_hint(name: str, options: dict[str, Field[Any]]) -> str:
    close = difflib.get_close_matches(name.lstrip("-").replace("-", "_"), options, n=1)
    return f"{quoted(name)}. " + (f"Did you mean {_flag(close[0])}?" if close else "See --help.")


def _read_config(path: str, parser: _Parser, options: dict[str, Field[Any]]) -> dict[str, Any]:
    """The file's settings, put through the command line's parser so that the same checks hold."""
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"--config {path} can't be read: {error}") from None
    arguments = []
    for key, value in table.items():
        option = options.get(key.replace("-", "_"))
        if option is None:
            raise UserError(f"{path} has an unknown setting {_with_hint(key, options)}")
        arguments += _as_arguments(option, value)
    try:
        return vars(parser.parse_args(arguments))
    except UserError as error:
        raise UserError(f"In {path}: {error}") from None


def _as_arguments(option: Field[Any], value: object) -> list[str]:
    flag = _flag(option.name)
    if isinstance(value, bool) and (option.default is False or "const" in option.metadata):
        return [flag] if value else []
    items = [str(item) for item in (value if isinstance(value, list) else [value])]
    if option.metadata.get("action") == "append":
        return [f"{flag}={item}" for item in items]
    if isinstance(option.metadata.get("nargs"), int):
        return [flag, *items]
    if len(items) != 1 and "," not in option.metadata.get("metavar", ""):
        raise UserError(f"{option.name} takes one value, not a list.")
    return [f"{flag}={','.join(items)}"]


def _check(values: dict[str, Any], options: dict[str, Field[Any]]) -> None:
    for first, second in RIVALS:
        if first in values and second in values:
            raise UserError(f"Give {_flag(first)} or {_flag(second)}, not both.")
    for name, value in values.items():
        for item in value if isinstance(value, tuple) else (value,):
            if item == "":
                raise UserError(f"{_flag(name)} is empty. Is a variable unset?")
            if isinstance(item, float) and not math.isfinite(item):
                raise UserError(f"{_flag(name)} must be a number, not {item}.")
            low, high = options[name].metadata.get("between", (None, None))
            if low is not None and (item < low or (high is not None and item > high)):
                allowed = f"at least {low}" if high is None else f"between {low} and {high}"
                raise UserError(f"{_flag(name)} must be {allowed}, not {item}.")
    if "scale" in values and values["scale"][0] >= values["scale"][1]:
        raise UserError("--scale takes the lowest rating and then the highest, as in --scale 0 4.")
    if "against" not in values and any(name.startswith("against_") for name in values):
        raise UserError("The --against-… options need --against, the second corpus.")
    if "output" in values and not {"input", "dataset"} & set(values):
        raise UserError("With --output, name the input too: --input PATH, or --dataset sample.")
