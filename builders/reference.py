"""Writes docs/reference.md from the code: python -m builders.reference"""

import re
from collections import defaultdict
from dataclasses import Field
from pathlib import Path
from typing import Any

from paraspark.cli.commands import CompareCommand, FetchCommand
from paraspark.cli.main import JOBS
from paraspark.core.options import EXCLUSIVE, flag, options_of

PAGE = Path(__file__).parent.parent / "docs/reference.md"
COMMANDS: list[Any] = [CompareCommand, FetchCommand, *JOBS.values()]
HEAD = """# Reference

Every option, made from the code. Each task's page has its columns, and
[Files and edge cases](data.md) the formats. For Python, see `help(paraspark.score)`.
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


def _heading(takers: tuple[str, ...]) -> str:
    others = [name for name in map(_name, COMMANDS) if name not in takers]
    return (
        f"### Of all but {', '.join(others)}"
        if len(others) < len(takers)
        else f"### Of {', '.join(takers)}"
    )


def _options() -> list[str]:
    takers, by_takers = defaultdict(list), defaultdict(list)
    for command in COMMANDS:
        for option in options_of(command).values():
            takers[_row(option)].append(_name(command))
    for row, names in takers.items():
        by_takers[tuple(names)].append(row)
    lines = ["## Options", "", "Every command also takes `--help` and `--config FILE`.", ""]
    for group, rows in sorted(by_takers.items(), key=lambda item: -len(item[0])):
        lines += [_heading(group), "", "| Option | Meaning |", "|---|---|", *rows, ""]
    pairs = "; ".join(f"`{flag(a)}` and `{flag(b)}`" for a, b in EXCLUSIVE)
    return [*lines, f"These exclude each other: {pairs}.", ""]


def page() -> str:
    commands = [f"| {_name(command)} | {command.__doc__} |" for command in COMMANDS]
    lines = [HEAD, "| Command | Does |", "|---|---|", *commands, "", *_options()]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
