"""A workbook keeps its sheets, values, cells' styles, columns' widths and direction.

Rows move, so a formula becomes its value. Charts, pictures and comments are left out.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from copy import copy
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.worksheet.dimensions import ColumnDimension

from paraspark.io.subsets.splitting import ADDED, Split, beside_added
from paraspark.io.workbook import read_workbook

STYLE = ("font", "fill", "border", "alignment", "number_format")


def split_workbook(split: Split) -> None:
    kept, removed = openpyxl.Workbook(write_only=True), openpyxl.Workbook(write_only=True)
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        grid = stack.enter_context(read_workbook(split.path, split.name, split.layout))
        values, formulas = (
            openpyxl.load_workbook(stack.enter_context(split.path.open("rb")), True, data_only=only)
            for only in (True, False)
        )
        kept.epoch = removed.epoch = values.epoch
        for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
            own, rows = _Sheet(kept, sheet), _rows(sheet, written)
            if sheet.title != grid.sheet:
                for row in rows:
                    own.add(row)
                continue
            gone, width = _Sheet(removed, sheet), len(grid.names)
            record = next(grid.records, None)
            for place, row in enumerate(rows, start=1):
                if grid.header and place == grid.header.line:
                    names = zip(row, beside_added(grid.names), strict=False)
                    gone.add([(cell, name) for (cell, _), name in names], width, ADDED)
                if not record or record.line != place:
                    own.add(row)
                    continue
                if not record.fault and (added := split.removals.of_row(place)):
                    gone.add(row[:width], width, added)
                elif not record.fault:
                    own.add(row)
                record = next(grid.records, None)
    kept.save(split.kept)
    removed.save(split.removed)


def _rows(values: Any, formulas: Any) -> Iterator[list[tuple[Any, Any]]]:
    """Each cell, with its value. That of a formula which was never worked out is its text."""
    values.reset_dimensions()
    formulas.reset_dimensions()
    for cells, written in zip(
        values.iter_rows(), formulas.iter_rows(values_only=True), strict=True
    ):
        yield [
            (cell, getattr(text, "text", text) if _is_pending(cell) else cell.value)
            for cell, text in zip(cells, written, strict=True)
        ]


def _is_pending(cell: Any) -> bool:
    return cell.value is None and cell.data_type != "str"  # That one came to an empty text.


class _Sheet:
    """A new one, which looks like the `model`."""

    def __init__(self, book: Any, model: Any) -> None:
        self._sheet = sheet = book.create_sheet(model.title)
        self._styles: dict[int, Any] = {}
        sheet.sheet_state = model.sheet_state
        with model._get_source() as source:  # openpyxl gives these only for a workbook read whole.
            parser = WorkSheetParser(source, model._shared_strings)
            next(parser.parse(), None)
        sheet.views = getattr(parser, "views", sheet.views)
        for letter, column in parser.column_dimensions.items():
            column.pop("style", None)
            sheet.column_dimensions[letter] = ColumnDimension(sheet, **column)

    def add(self, row: list[tuple[Any, Any]], width: int = 0, added: Iterable[Any] = ()) -> None:
        more = [*[None] * (width - len(row)), *added]
        self._sheet.append(
            [*(self._cell(*each) for each in row), *(self._cell(None, v) for v in more)]
        )

    def _cell(self, model: Any, value: Any) -> Any:
        is_text = isinstance(value, str)
        cell = WriteOnlyCell(
            self._sheet, ILLEGAL_CHARACTERS_RE.sub("", value) if is_text else value
        )
        if is_text and getattr(model, "data_type", None) != "e":
            cell.data_type = "s"  # Or one that starts with "=" would be a formula.
        if style := getattr(model, "_style_id", None):
            if style not in self._styles:
                for name in STYLE:
                    setattr(cell, name, copy(getattr(model, name)))
                self._styles[style] = cell._style
            cell._style = self._styles[style]
        return cell
