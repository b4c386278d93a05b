"""The three ways in which a delimited file treats quotes, and how to tell which it uses."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from math import inf

from paraspark.errors import UserError
from paraspark.formats.grids import as_grid
from paraspark.formats.lines import MAX_LINE_CHARACTERS
from paraspark.formats.records import Layout, Record

DOUBLED, BACKSLASH, NONE = "doubled", "backslash", "none"
# Under a header of one known name, a comma is text: programs that separate by ";" don't quote it.
ONE_COLUMN = "\x1f"
# What an unclosed quote swallows is read again. Without a limit, that takes quadratic time.
RUNAWAY_LINES = 1_000
MAX_RUNAWAYS = 20
WELL_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
ESCAPED_CELL = r'"(?:[^"\\]++|\\.)*+(?:"|\Z)'
SPARKS_FILE = re.compile(r"part-\d{5}-[0-9a-f-]{36}[-.]c\d{3}")

Lines = Callable[[], AbstractContextManager[Iterator[str]]]


def find_quoting(opened: Lines, delimiter: str, name: str, layout: Layout) -> str:
    """The whole file is read, since one quote anywhere may decide it."""
    with opened() as lines:
        signs = {
            sign for line in lines if '"' in line for sign in ('"', '\\"', "\\\\") if sign in line
        }
    if not signs:
        return NONE

    @cache
    def faults(quoting: str, doubtful: Callable[[Record], bool] = lambda _: False) -> float:
        try:
            with opened() as lines:
                records = as_grid(records_of(lines, delimiter, quoting), layout).records
                return sum(1 for record in records if record.fault or doubtful(record))
        except RunawayQuotesError:
            return inf

    is_sparks = bool(SPARKS_FILE.search(name))
    if '\\"' in signs or (is_sparks and "\\\\" in signs):
        # In a TSV file, quotes that are text could pass for escaped ones.
        is_tsv = delimiter == "\t"
        escaped = faults(BACKSLASH, lambda record: is_tsv and _has_bare_quote(record.raw))
        if is_sparks and not escaped:
            return BACKSLASH
        if not (is_tsv and escaped):
            ways = (DOUBLED, BACKSLASH)
            if min(ways, key=lambda way: (faults(way), faults(way, _is_fused))) == BACKSLASH:
                return BACKSLASH
    if delimiter != "\t":
        return DOUBLED
    # Spreadsheets quote a TSV file's cells; most programs do not.
    if plain := faults(NONE):
        return NONE if plain < faults(DOUBLED, _is_fused) else DOUBLED
    return NONE if faults(NONE, _has_stray_quote) else DOUBLED


def _is_fused(record: Record) -> bool:
    return record.fused


def _has_stray_quote(record: Record) -> bool:
    return any('"' in cell and not WELL_QUOTED.fullmatch(cell) for cell in record.cells)


def _has_bare_quote(row: str) -> bool:
    return '"' in re.sub(rf"(?<![^\t]){ESCAPED_CELL}", "", row, flags=re.DOTALL)


class RunawayQuotesError(UserError):
    """So many quotes never close that reading on would take too long."""


def records_of(
    lines: Iterator[str], delimiter: str, quoting: str, *, spaced: bool = False
) -> Iterator[Record]:
    """If `spaced`, the space after a separator is no part of a cell."""
    if quoting == NONE:
        return _plain_records(lines, delimiter, spaced)
    return _quoted_records(lines, delimiter, quoting, spaced)


def _plain_records(lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        cells = line.rstrip("\r\n").split(delimiter)
        yield Record(number, [cell.lstrip(" ") for cell in cells] if spaced else cells, raw=line)


def _quoted_records(
    lines: Iterator[str], delimiter: str, quoting: str, spaced: bool
) -> Iterator[Record]:
    """After a quoting fault only the row's first line is given up, and the next is read afresh."""
    again: deque[str] = deque()
    taken: list[str] = []
    escaped = re.compile(rf"(?<![^{re.escape(delimiter)}]){ESCAPED_CELL}", re.DOTALL)

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            is_inside_quotes = bool(taken)
            size = len(line) + size * is_inside_quotes
            taken.append(line)
            if size > MAX_LINE_CHARACTERS:
                raise csv.Error
            if quoting == BACKSLASH:
                line = escaped.sub(_as_doubled, '"' * is_inside_quotes + line)[is_inside_quotes:]
            yield line

    number, runaways = 1, 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced
            ):
                fused = len(taken) > 1 and all(
                    line.count(delimiter) == len(cells) - 1 or len(cells) == 1 for line in taken
                )
                yield Record(number, cells, None, "".join(taken), fused)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            misplaced = "expected after" in str(error) and len(taken) == 1
            way = "escaped" if quoting == BACKSLASH else "doubled"
            fault = f"a quote inside a quoted cell is not {way}" if misplaced else None
            yield Record(number, (), fault or "a quote is opened and never closed", taken[0])
            runaways += len(taken) > RUNAWAY_LINES
            if runaways > MAX_RUNAWAYS:
                raise RunawayQuotesError(
                    f"Up to line {number}, {runaways} quotes are opened and never closed. The "
                    "file's quoting is broken throughout: save it again as CSV or, if its quotes "
                    "are only text, use --quoting none."
                ) from None
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            number += 1


def _as_doubled(cell: re.Match[str]) -> str:
    """Spark escapes only in quoted cells. csv's `escapechar` would also eat C:\\dir's backslash."""
    return re.sub(r'\\(["\\])', lambda mark: '""' if mark[1] == '"' else "\\", cell[0])
