"""Excel workbooks, one row at a time."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.utils.escape import unescape

from paraspark.core.errors import UserError, listed, quoted
from paraspark.io.header_row import as_grid
from paraspark.io.records import Grid, Layout, Record, column_key, names_in


@contextmanager
def read_workbook(path: Path, name: str, layout: Layout) -> Iterator[Grid]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))  # Given a path, openpyxl checks its ending.
            with warnings.catch_warnings(action="ignore"):  # Of styles, which are not read.
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError, OSError, ParseError, TypeError, ValueError) as error:
            raise UserError(f"{name} can't be opened as an .xlsx workbook: {error}.") from None
        grids = {s.title: as_grid(_records(s, name), layout, ragged=True) for s in book.worksheets}
        title = _choose_sheet(grids, name, layout)
        yield replace(grids[title], sheet=title)


def _choose_sheet(grids: dict[str, Grid], name: str, layout: Layout) -> str:
    titles = list(grids)
    if layout.sheet is None:
        filled = [title for title in titles if grids[title].names] or titles[:1]
        chosen = [title for title in filled if names_in(grids[title].names, layout)] or filled
        problem = "has several sheets that could hold the texts"
    else:
        chosen = [title for title in titles if column_key(title) == column_key(layout.sheet)]
        chosen = chosen or [t for n, t in enumerate(titles, start=1) if str(n) == layout.sheet]
        problem = f"has no sheet {quoted(layout.sheet)}"
    if len(chosen) != 1:
        raise UserError(f"{name} {problem}. Name one with --sheet: {listed(titles)}.")
    return chosen[0]


def _records(sheet: Any, name: str) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
    try:
        for number, row in enumerate(sheet.iter_rows(), start=1):
            cells = [_as_text(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            yield Record(number, cells, raw="\t".join(cells))
    except (zipfile.BadZipFile, ParseError) as error:
        raise UserError(f"{name} is damaged: {error}.") from None


def _as_text(cell: Any) -> str:
    value = None if cell.data_type == "e" else cell.value  # An error such as #N/A is no text.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and set(cell.number_format) == {"0"}:  # An id shown as 00042.
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else unescape(str(value))
