"""CSV that opens correctly in Excel, and in which no cell is a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")


def as_cell(value: object) -> object:
    """A leading apostrophe keeps text that looks like a formula as text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def write_spreadsheet(path: Path, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte order mark, Excel reads UTF-8 in the machine's legacy code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, or a locale that splits at ";" could find a formula inside a text.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(as_cell, names))
        writer.writerows(map(as_cell, row) for row in rows)
