"""From a file's rows to a table: which row is its header, and the data under it."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low

from paraspark.core.errors import UserError, quoted
from paraspark.io.columns import USUAL_PAIRS
from paraspark.io.records import (
    REPEATED_HEADER,
    TITLE,
    Grid,
    Layout,
    Record,
    Skipped,
    column_key,
    names_in,
)

HEAD_ROWS = 30
# In one column a title looks like data, so only this many rows are taken for one.
ONE_COLUMN_TITLE = 2
# More rows than this, each as wide as the table, are no title.
MOST_WIDE_TITLE_ROWS = 5
MOST_NAME_WORDS = 4
NUMBER_OR_DATE = re.compile(r"[-+$€]?\d[\d\s.,:/TZ+%-]*")
REMARK = re.compile(r"#|[^:]+: \S")
SURVEY_IDS = re.compile(r"""\{["']ImportId["']:""")  # Qualtrics writes these.

# Files that were joined end to end keep their byte order marks, which then hide a quote.
AROUND_A_NAME = ' \t"\ufeff'
REORDERED = "it repeats the header with the columns in another order"


def could_be_header(cells: Sequence[str]) -> bool:
    """No cell is a number or a date. A lone cell is a single word, or it is more like a title."""
    names = [cell.strip() for cell in cells if cell.strip()]
    is_title = len(cells) == 1 and len(cells[0].split()) > 1
    return not is_title and not any(map(NUMBER_OR_DATE.fullmatch, names))


def looks_like_header(cells: Sequence[str]) -> bool:
    """No cell is a number, a date or a sentence."""
    return not any(
        NUMBER_OR_DATE.fullmatch(cell)
        or len(cell.split(maxsplit=MOST_NAME_WORDS)) > MOST_NAME_WORDS
        or cell.endswith(tuple(".?!؟"))
        for cell in map(str.strip, cells)
    )


def two_ways(name: str, upper: Record, lower: Record, layout: Layout) -> UserError:
    option = layout.header_row_option
    first, second = (f"line {r.line} ({quoted(r.raw.strip(), 40)})" for r in (upper, lower))
    return UserError(
        f"The header of {name} could be {first} or, under a title, {second}. "
        f"Say which with {option} {upper.line} or {option} {lower.line}."
    )


class HeaderSearch:
    """Rows go by their places in `head`, which has no empty ones, and at least one sound one."""

    def __init__(self, head: Sequence[Record], layout: Layout) -> None:
        self._head, self._layout = head, layout
        sound = [i for i, record in enumerate(head) if not record.fault]
        self._wide = [i for i in sound if self._is_wide(head[i].cells) and not self._is_sentence(i)]
        # A title fills one cell, and is told from a header only where the table is wider than that.
        self._first = self._wide[0] if len(self._wide) > len(sound) / 2 else sound[0]
        self._rows = sound if self._wide else sound[: ONE_COLUMN_TITLE + 1]
        self._known = {i: names_in(head[i].cells, layout) for i in self._rows}

    def find(self) -> tuple[int, int | None]:
        """The header, and a row below it that could as well be the header, if there is one."""
        best = max(self._rows, key=lambda i: (self._known[i], i == self._first, -i))
        if not self._known[best]:
            return self._without_known_names()
        earlier = (i for i in self._wide if i < best and self._known[i])
        best_is_data = not could_be_header(self._cells(best))
        named = next((i for i in earlier if best_is_data or self._spans(i, best)), best)
        if above := [i for i in self._rows if i < named and self._spans(i, named)]:
            return self._title_or_header(above, named)
        if looks_like_header(self._cells(named)):
            return named, None
        near = (i for i in self._wide if named < i <= named + ONE_COLUMN_TITLE and self._known[i])
        return named, next((i for i in near if looks_like_header(self._cells(i))), None)

    def _without_known_names(self) -> tuple[int, int | None]:
        if not looks_like_header(self._cells(self._first)):
            for i, record in enumerate(self._head[: self._first]):
                if record.fault or could_be_header([c for c in record.cells if c.strip()]):
                    return i, self._first
        return self._first, None

    def _title_or_header(self, above: list[int], named: int) -> tuple[int, int | None]:
        """`above` are as wide as the table and have no known name. `named` has one."""
        is_complete = self._is_complete(named)
        if not looks_like_header(self._cells(named)):
            return above[0], named if is_complete else None
        is_set_apart = self._follows_gap(named) and not self._follows_gap(named + 1)
        has_alternative = any(could_be_header(self._cells(i)) for i in above)
        is_phrase = not self._wide and len(self._cells(above[0])[0].split()) > 1
        if is_complete:
            is_title = len(above) == 1 or is_set_apart or not has_alternative
        elif self._wide:
            is_title = is_set_apart and not has_alternative
        else:
            is_remark = bool(REMARK.match(self._cells(above[0])[0]))
            is_title = is_set_apart or is_remark or (is_phrase and len(above) == 1)
        if is_title and len(above) <= MOST_WIDE_TITLE_ROWS:
            return named, None
        if self._known[named] == 1 and len(above) > 1 and not (is_set_apart or is_phrase):
            return above[0], None  # One known word far down is data: "text", say.
        return above[0], named

    def _is_complete(self, row: int) -> bool:
        """Whether it names two columns that the job needs, which data hardly does by chance."""
        keys = self._layout.expected.intersection(map(column_key, self._cells(row)))
        groups = (self._layout.needed, *USUAL_PAIRS)
        return any(len(keys.intersection(map(column_key, names))) > 1 for names in groups)

    def _spans(self, upper: int, lower: int) -> bool:
        """Whether `upper` is as wide as the table that `lower` is part of."""
        usual = median_low(self._reach(i) for i in self._rows if i >= lower)
        is_title = lower in self._wide and upper not in self._wide
        return not is_title and self._reach(upper) >= min(self._reach(lower), usual)

    def _reach(self, row: int) -> int:
        return max(place for place, cell in enumerate(self._cells(row), 1) if cell.strip())

    def _is_sentence(self, row: int) -> bool:
        """A title that its own comma has split, with an empty line under it."""
        is_split = all(cell.startswith(" ") for cell in self._cells(row)[1:] if cell)
        return is_split and self._follows_gap(row + 1) and not self._follows_gap(row + 2)

    def _follows_gap(self, row: int) -> bool:
        if row >= len(self._head):
            return False
        before = self._head[row - 1]
        return self._head[row].line > before.line + 1 + before.raw.rstrip("\r\n").count("\n")

    def _cells(self, row: int) -> Sequence[str]:
        return self._head[row].cells

    @staticmethod
    def _is_wide(cells: Sequence[str]) -> bool:
        """pandas leaves the first cell of a header empty."""
        return sum(1 for cell in cells if cell.strip()) > 1 or (len(cells) == 2 and not cells[0])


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
    start, alternative = sound[0], None
    if layout.header and not layout.header_row:
        start, alternative = HeaderSearch(head, layout).find()
    alternatives = None if alternative is None else (head[start], head[alternative])
    start = alternative or start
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
        below = _under_header(names, body)
        rows = _without_repeats(_without(rows, below, skipped), names, layout, skipped)
    fitted = (_fit(record, len(names), allowed) for record in rows)
    return Grid(names, fitted, skipped, alternatives, head[start] if layout.header else None)


def _under_header(names: Sequence[str], body: Sequence[Record]) -> list[Sequence[str]]:
    """A survey tool's further header rows: the questions in full, and its own ids for them."""

    def is_one(cells: Sequence[str]) -> bool:
        keys = [(column_key(a), column_key(b)) for a, b in zip(names, cells, strict=False)]
        is_qualtrics = ("startdate", "startdate") in keys or ("responseid", "responseid") in keys
        is_monkey = ("respondentid", "") in keys and "Open-Ended Response" in cells
        return is_qualtrics or is_monkey or any(map(SURVEY_IDS.match, cells))

    rows = [record.cells for record in body[:2]]
    return (
        rows if rows[1:] and any(map(SURVEY_IDS.match, rows[1])) else list(filter(is_one, rows[:1]))
    )


def _without(
    records: Iterable[Record], rows: Sequence[Sequence[str]], skipped: Skipped
) -> Iterator[Record]:
    for record in records:
        if record.cells in rows and not record.fault:
            skipped.add(REPEATED_HEADER, record)
        else:
            yield record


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
        fault = (
            f"it has {len(cells)} field{'' if len(cells) == 1 else 's'} where {width} are expected"
        )
        return Record(record.line, (), fault, record.raw)
    return Record(
        record.line, [*cells[:width], *[""] * (width - len(cells))], None, record.raw, record.fused
    )
