"""CSV that opens correctly in Excel, and in which no cell is a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from paraspark.io.json_output import to_json

CELL_CHARACTERS = 32_767
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
# An amount, in any locale's spelling, or the dash that stands for none.
NUMBER = re.compile(r"[+-]?[$€£]?[.,]?[0-9]+([.,][0-9]+)*([eE][+-]?[0-9]+| ?[%$€£])?|-")

CHOSEN_BY = "chosen_by"
RANDOM, DOUBT = "random", "doubt"

# The apostrophe that `cells` has put before a text.
GUARD = re.compile(f"^'(?='*(?:{FORMULA.pattern}))")


class _Gap(float):
    """csv quotes all but numbers. Unquoted, a missing value differs from an empty text."""

    def __repr__(self) -> str:
        return ""


def as_cell(value: object) -> object:
    """A leading apostrophe keeps text that looks like a formula as text."""
    if isinstance(value, dict | list):
        return to_json(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def guarded(text: str) -> str:
    """To be read back. A text that starts as if it had been guarded gets an apostrophe too."""
    return f"'{text}" if GUARD.match(text) else str(as_cell(text))


def write_spreadsheet(path: Path, names: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Returns the number of cells that are too long for Excel."""
    overlong = 0
    # Without the byte order mark, Excel reads UTF-8 in the machine's legacy code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, or a locale that splits at ";" could find a formula inside a text.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(as_cell, names))
        for row in rows:
            writer.writerow(cells := [_Gap() if v is None else as_cell(v) for v in row])
            overlong += sum(type(cell) is str and len(cell) > CELL_CHARACTERS for cell in cells)
    return overlong


class Suggestion(NamedTuple):
    """Its fields are the spreadsheet's columns. A pair of an input of pairs has one id, twice."""

    text1: str
    text2: str
    label: None
    chosen_by: str
    id1: str | None
    id2: str | None

    def cells(self) -> list[object]:
        return [value and guarded(value) for value in self]
