"""Writes docs/reference.md from the code: python -m builders.reference"""

import inspect
import re
from collections import defaultdict
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any

import paraspark
from paraspark.api.calls import RareOptions
from paraspark.cli.commands import CompareCommand, FetchCommand
from paraspark.cli.main import JOBS
from paraspark.core.options import EXCLUSIVE, flag, options_of

PAGE = Path(__file__).parent.parent / "docs/reference.md"
COMMANDS: list[Any] = [CompareCommand, FetchCommand, *JOBS.values()]
HEAD = """# Reference

Made from the code by `python -m builders.reference`. Result columns are in the guides to
[scoring](score.md#output), [mining](mine.md#output), [matching](match.md#output),
[topics](topics.md#output), [leaks](leaks.md#output), [training](train.md#output) and
[the papers](papers.md), and files in [Input and output](data.md#output).
"""


def _name(command: Any) -> str:
    return f"`{command.name.replace('_', '-')}`"


def _row(option: Field[Any]) -> str:
    rules, usual = option.metadata, option.default
    value = rules["metavar"] or "\\|".join(rules.get("choices", ()))
    meaning = rules["help"]
    if usual is not False and usual not in (None, ()):
        meaning += (
            f" (default: {' '.join(map(str, usual if isinstance(usual, tuple) else [usual]))})"
        )
    low, high = rules.get("between", (None, None))
    if low is not None:
        meaning += f"; from {low:,}" + (f" to {high:,}" if high else "")
    return f"| `{f'{flag(option.name)} {value}'.strip()}` | {meaning} |"


def _options() -> list[str]:
    takers, by_takers = defaultdict(list), defaultdict(list)
    for command in COMMANDS:
        for option in options_of(command).values():
            takers[_row(option)].append(_name(command))
    for row, names in takers.items():
        by_takers[tuple(names)].append(row)
    lines = ["## Options", "", "Every command also takes `--help` and `--config FILE`.", ""]
    for group, rows in sorted(by_takers.items(), key=lambda item: -len(item[0])):
        lines += [f"### Of {', '.join(group)}", "", "| Option | Meaning |", "|---|---|", *rows, ""]
    pairs = "; ".join(f"`{flag(a)}` and `{flag(b)}`" for a, b in EXCLUSIVE)
    return [*lines, f"These exclude each other: {pairs}.", ""]


def _python() -> list[str]:
    more = ", ".join(f"`{name}`" for name in RareOptions.__annotations__)
    lines = ["## Python", "", "`help()` describes each argument, with an example.", ""]
    lines += [f"`**options` are for a model of the Spanish study: {more}.", ""]
    for name in sorted(set(paraspark.__all__) - {"__version__"}):
        thing, parts = getattr(paraspark, name), ""
        if inspect.isfunction(thing):
            signature = inspect.signature(thing)
            bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
            parts = f"    {name}{inspect.Signature(bare)}"
        elif is_dataclass(thing):
            names = [field.name for field in fields(thing)]
            names += [f"{own}(…)" for own, _ in inspect.getmembers(thing, inspect.isfunction)]
            parts = "    " + ", ".join(f".{own}" for own in names if own[0] != "_")
        summary = (inspect.getdoc(thing) or "").partition("\n\n")[0]
        lines += [f"### `paraspark.{name}`", "", parts, "", summary, ""]
    return [
        *lines,
        "`paraspark.ml.ParaphraseScorer` is [a pipeline's stage](python.md#in-a-pipeline).",
    ]


def page() -> str:
    commands = [f"| {_name(command)} | {command.__doc__} |" for command in COMMANDS]
    lines = [HEAD, "| Command | Does |", "|---|---|", *commands, "", *_options(), *_python(), ""]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
