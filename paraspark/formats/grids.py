"""From a file's rows to a table: its header, and the rows of data under it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low

from paraspark.formats.header_row import HEAD_ROWS, HeaderSearch
from paraspark.formats.records import (
    REPEATED_HEADER,
    TITLE,
    Grid,
    Layout,
    Record,
    Skipped,
    names_in,
)

# Files that were joined end to end keep their byte order marks, which then hide a quote.
AROUND_A_NAME = ' \t"\ufeff'
REORDERED = "it repeats the header with the columns in another order"


def as_grid(records: Iterable[Record], layout: Layout, *, ragged: bool = False) -> Grid:
    """Drop empty rows and any title, take the header, and check each row's width against it.

    `ragged` rows leave out their trailing empty cells, as a workbook's do.
    """
    skipped = Skipped()
    filled = (r for r in records if r.fault or any(cell.strip() for cell in r.cells))
    head = list(islice(_from_line(filled, layout.header_row or 1, skipped), HEAD_ROWS))
    sound = [i for i, record in enumerate(head) if not record.fault]
    if not sound or (layout.header_row and sound[0]):
        return Grid([], chain(head, filled), skipped)
    start, rival = sound[0], None
    if layout.header and not layout.header_row:
        start, rival = HeaderSearch(head, layout).find()
    rivals = None if rival is None else (head[start], head[rival])
    start = rival or start
    widest = max(len(record.cells) for record in head[start:])
    if layout.header:
        for record in head[:start]:
            skipped.add(TITLE, record)
        names, body = list(head[start].cells), head[start + 1 :]
        names += [""] * (widest - len(names) if ragged else 0)
        needed = max(i for i, name in enumerate(names) if name.strip()) + 1
    else:
        names = [""] * (widest if ragged else len(head[start].cells))
        body, needed = head, len(names)
    # Spare empty cells are padding only if most rows have them. In one row, they may well be a
    # comma that should have been quoted, which has pushed an empty last cell out.
    usual = median_low([len(record.cells) for record in body] or [0])
    allowed = range(sys.maxsize) if ragged else range(needed, max(len(names), usual) + 1)
    rows: Iterable[Record] = chain(body, filled)
    if layout.header:
        rows = _without_repeats(rows, names, layout, skipped)
    return Grid(names, (_fit(record, len(names), allowed) for record in rows), skipped, rivals)


def _from_line(records: Iterable[Record], line: int, skipped: Skipped) -> Iterator[Record]:
    for record in records:
        if record.line < line:
            skipped.add(TITLE, record)
        else:
            yield record


def _without_repeats(
    records: Iterable[Record], names: Sequence[str], layout: Layout, skipped: Skipped
) -> Iterator[Record]:
    """Files that were joined end to end repeat their header, and their title just above it."""
    header, titles = _spelling(names), [_spelling(r.cells) for _, r in skipped.first if r.cells]
    if len(header) == 1 and not names_in(header, layout):  # It may be a text, and have copies.
        yield from records
        return
    # In a single column, "Message" under "message" may well be data.
    fold = str.casefold if len(header) > 1 else str
    folded = list(map(fold, header))
    openings = {fold(name) for row in (header, *titles) for name in row} | {""}
    held: list[Record] = []
    for record in records:
        is_other = record.fault or fold(record.cells[0].strip(AROUND_A_NAME)) not in openings
        cells = [] if is_other else _spelling(record.cells)
        if list(map(fold, cells)) == folded:
            for title in held:
                skipped.add(TITLE, title)
            skipped.add(REPEATED_HEADER, record)
        elif cells and cells in titles:
            held.append(record)
            if len(held) > len(titles):
                yield held.pop(0)
            continue
        else:
            yield from held
            is_reordered = cells and sorted(cells) == sorted(header)
            yield Record(record.line, (), REORDERED, record.raw) if is_reordered else record
        held.clear()
    yield from held


def _spelling(cells: Sequence[str]) -> list[str]:
    return [name for cell in cells if (name := cell.strip(AROUND_A_NAME))]


def _fit(record: Record, width: int, allowed: range) -> Record:
    cells = record.cells
    if record.fault or len(cells) == width:
        return record
    if len(cells) not in allowed or any(cell.strip() for cell in cells[width:]):
        fault = f"it has {len(cells)} field{'s' * (len(cells) != 1)} where {width} are expected"
        return Record(record.line, (), fault, record.raw)
    return Record(
        record.line, [*cells[:width], *[""] * (width - len(cells))], None, record.raw, record.fused
    )
