"""CSV, TSV and one text a line, read strictly, with their separator and way of quoting."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import islice, pairwise
from math import inf
from pathlib import Path

from paraspark.core.errors import UserError, quoted
from paraspark.io.header_row import (
    HEAD_ROWS,
    ONE_COLUMN_TITLE,
    as_grid,
    could_be_header,
    looks_like_header,
    two_ways,
)
from paraspark.io.records import MAX_LINE_CHARACTERS, Grid, Layout, Record, names_in, open_lines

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

DELIMITERS = ("\t", ",", ";", "|")
SAMPLE_LINES = 200
SAMPLE_LINE_CHARACTERS = 20_000
# Rows of which this share has one width are a table.
TABLE_EVENNESS = 0.8
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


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


@contextmanager
def read_delimited(path: Path, name: str, layout: Layout, *, tsv: bool = False) -> Iterator[Grid]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    opened = partial(open_lines, path, name, layout)
    above = (layout.header_row or 1) - 1
    with opened() as lines:
        sample = [x[:SAMPLE_LINE_CHARACTERS] for x in islice(lines, above, above + SAMPLE_LINES)]
    hint = EXCEL_HINT.fullmatch(sample[0]) if sample else None
    delimiter = _given(layout.delimiter) or (hint[1] if hint else _find(sample, name, layout, tsv))
    quoting = layout.quoting or find_quoting(opened, delimiter, name, layout)
    spaced = _is_spaced(sample, delimiter) and (delimiter, quoting) != ("\t", NONE)
    with opened() as lines:
        records = records_of(lines, delimiter, quoting, spaced=spaced)
        grid = as_grid(islice(records, 1 if hint else 0, None), layout)
        yield replace(grid, delimiter=delimiter, quoting=quoting)


@contextmanager
def read_lines(path: Path, name: str, layout: Layout) -> Iterator[Grid]:
    """One text a line, unless it has a header with tabs: Excel saves tables as .txt too."""
    with open_lines(path, name, layout) as lines:
        head = [line.split("\t") for line in islice(lines, HEAD_ROWS) if line.strip()]
    titled = head[: ONE_COLUMN_TITLE + 1]
    if layout.header_row or any(len(row) > 1 and names_in(row, layout) for row in titled):
        with read_delimited(path, name, layout) as grid:
            yield grid
        return
    with open_lines(path, name, layout) as lines:
        numbered = enumerate(lines, start=1)
        records = (Record(n, [x.rstrip("\r\n")], raw=x) for n, x in numbered if x.strip())
        yield Grid(["text"], records)


def _given(delimiter: str | None) -> str | None:
    if delimiter in ("tab", "\\t"):
        return "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UserError(f"--delimiter takes one character or 'tab', not {quoted(delimiter)}.")
    return delimiter


def _find(sample: list[str], name: str, layout: Layout, tsv: bool) -> str:
    """The delimiter that shows the expected names or, failing that, gives rows of one width."""
    if layout.header and _is_one_column(sample, name, layout):
        return "\t" if tsv else ONE_COLUMN
    named, even = {}, {}
    for delimiter in DELIMITERS:
        rows = _rows(sample, delimiter)
        headers = rows[: 1 if layout.header_row else HEAD_ROWS] if layout.header else []
        even[delimiter] = _evenness(rows)
        # "Question, where is it?" in a text is no header, where commas make no table.
        fitting = (r for r in headers if even[delimiter] or r is rows[0] or not _is_prose([r]))
        named[delimiter] = max(((names_in(r, layout), len(r)) for r in fitting), default=(0, 0))
    by_name = max(DELIMITERS, key=named.__getitem__)
    if named[by_name][0] and named[by_name][1] > 1:
        return by_name
    if even["\t"] > 0.5 or (tsv and not any(even.values())):
        return "\t"  # Texts hold commas and semicolons, but hardly ever tabs.
    best = [d for d in DELIMITERS if even[d] == max(even.values()) > 0]
    if len(best) > 1:
        raise UserError(
            f"The columns of {name} could be separated by {quoted(best[0])} or by "
            f"{quoted(best[1])}. Say which with --delimiter."
        )
    return best[0] if best else ","


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    return [row for row in csv.reader(lines, delimiter=delimiter) if "".join(row).strip()]


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that have the usual width, if that is more than one cell."""
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    return count / len(rows) if width > 1 else 0


def _is_one_column(sample: list[str], name: str, layout: Layout) -> bool:
    """Whether the header is one name, with no table under it whose title it could be."""
    lines = [Record(n, [x.strip().strip('"')], raw=x) for n, x in enumerate(sample, 1) if x.strip()]
    if not lines:
        return False
    is_lone = all(len(row) == 1 for d in DELIMITERS for row in _rows([lines[0].raw], d))
    if layout.header_row:
        return is_lone
    for place, line in enumerate(lines[: ONE_COLUMN_TITLE + 1]):
        if names_in(line.cells, layout):
            return not _has_columns_below(line, lines[place + 1 :], name, layout)
        if _names_a_column(line, layout):
            return False
    # An unknown name, over sentences that have commas.
    below = [line.raw for line in lines[1:]]
    is_table = any(_evenness(_rows(below, d)) for d in DELIMITERS if d != ",")
    rows = _rows(below, ",")
    is_prose = _is_prose(rows) and any(" " in cell.strip() for cell in rows[0])
    has_header = any(_names_a_column(x, layout) for x in lines[:HEAD_ROWS] if "," in x.raw)
    if not (is_lone and is_prose) or is_table or has_header:
        return False
    if not could_be_header(lines[0].cells):
        raise two_ways(name, lines[0], lines[1], layout)
    return True


def _names_a_column(line: Record, layout: Layout) -> bool:
    named = (row for d in DELIMITERS for row in _rows([line.raw], d) if names_in(row, layout))
    return any(looks_like_header(row) or not _is_prose([row]) for row in named)


def _has_columns_below(line: Record, below: list[Record], name: str, layout: Layout) -> bool:
    for delimiter in DELIMITERS:
        rows = _rows([record.raw for record in below], delimiter)
        if _evenness(rows) < TABLE_EVENNESS:
            continue
        if not any(cell.strip() for row in rows for cell in row[1:]):  # They are only padding.
            return True
        is_named = looks_like_header(rows[0]) and names_in(rows[0], layout) > 0
        if is_named == _is_prose(rows):
            raise two_ways(name, line, below[0], layout)
        return is_named
    return False


def _is_prose(rows: list[list[str]]) -> bool:
    """Whether most of the separators are punctuation: before a space, or inside a number."""
    breaks = [(a, b) for row in rows for a, b in pairwise(row)]
    in_text = sum(b[:1] == " " or (" " in a and (a[-1] + b[:1]).isdigit()) for a, b in breaks)
    return in_text > len(breaks) / 2


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    """Whether a space follows every separator, as people type it. It is then no part of a cell."""
    unquoted = WELL_QUOTED.sub("", "".join(sample)).splitlines()
    later = [cell for line in unquoted for cell in line.split(delimiter)[1:] if cell]
    return len(later) > 1 and all(cell.startswith(" ") for cell in later)
