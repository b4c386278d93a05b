"""CSV, TSV and one text a line, read strictly."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from paraspark.errors import UserError, quoted
from paraspark.formats.records import (
    HEAD_ROWS,
    MAX_LINE_CHARACTERS,
    ONE_COLUMN_TITLE,
    Grid,
    Layout,
    Record,
    as_grid,
    names_in,
    open_lines,
)

DELIMITERS = ("\t", ",", ";", "|")
# Under a header of one known name, a comma is text: programs that separate by ";" don't quote it.
ONE_COLUMN = "\x1f"
SAMPLE_LINES = 200
SAMPLE_LINE_CHARACTERS = 20_000
# What an unclosed quote swallows is read again. Without a limit, that takes quadratic time.
RUNAWAY_LINES = 1_000
MAX_RUNAWAYS = 20
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
WELL_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')

Lines = Callable[[], AbstractContextManager[Iterator[str]]]


@contextmanager
def read_delimited(path: Path, name: str, layout: Layout) -> Iterator[Grid]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    opened = partial(open_lines, path, name, layout.encoding)
    with opened() as lines:
        sample = [line[:SAMPLE_LINE_CHARACTERS] for line in islice(lines, SAMPLE_LINES)]
    hint = EXCEL_HINT.fullmatch(sample[0]) if sample else None
    delimiter = _given(layout.delimiter) or (hint[1] if hint else _find(sample, name, layout))
    plain = delimiter == "\t" and _is_plain(opened, layout)
    parse = (
        _plain_records if plain else partial(_quoted_records, spaced=_is_spaced(sample, delimiter))
    )
    with opened() as lines:
        yield as_grid(islice(parse(lines, delimiter), 1 if hint else 0, None), layout)


@contextmanager
def read_lines(path: Path, name: str, layout: Layout) -> Iterator[Grid]:
    """One text a line, unless it has a header with tabs: Excel saves tables as .txt too."""
    with open_lines(path, name, layout.encoding) as lines:
        head = [line.split("\t") for line in islice(lines, HEAD_ROWS) if line.strip()]
    if any(len(row) > 1 and names_in(row, layout) for row in head[: ONE_COLUMN_TITLE + 1]):
        with read_delimited(path, name, layout) as grid:
            yield grid
        return
    with open_lines(path, name, layout.encoding) as lines:
        numbered = enumerate(lines, start=1)
        records = (Record(n, [line.rstrip("\r\n")]) for n, line in numbered if line.strip())
        yield Grid(["text"], records)


def _given(delimiter: str | None) -> str | None:
    if delimiter in ("tab", "\\t"):
        return "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UserError(f"--delimiter takes one character or 'tab', not {quoted(delimiter)}.")
    return delimiter


def _find(sample: list[str], name: str, layout: Layout) -> str:
    """The delimiter that shows the expected names or, failing that, gives rows of one width."""
    is_tsv = re.search(r"\.tsv(\.gz)?$", name.lower())
    if layout.header and _is_one_column(sample, layout):
        return "\t" if is_tsv else ONE_COLUMN
    named, even = {}, {}
    for delimiter in DELIMITERS:
        rows = _rows(sample, delimiter)
        headers = rows[:HEAD_ROWS] if layout.header else []
        named[delimiter] = max(((names_in(r, layout), len(r)) for r in headers), default=(0, 0))
        even[delimiter] = _evenness(rows)
    by_name = max(DELIMITERS, key=named.__getitem__)
    if named[by_name][0] and named[by_name][1] > 1:
        return by_name
    if even["\t"] > 0.5 or (is_tsv and not any(even.values())):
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


def _is_one_column(sample: list[str], layout: Layout) -> bool:
    """Whether the header is one known name, with no table under it whose title it could be."""
    lines = [line for line in sample if line.strip()]
    for number, line in enumerate(lines[: ONE_COLUMN_TITLE + 1]):
        if names_in([line.strip().strip('"')], layout):
            return all(_evenness(_rows(lines[number + 1 :], d)) < 0.8 for d in DELIMITERS)
        if any(names_in(row, layout) for d in DELIMITERS for row in _rows([line], d)):
            break
    return False


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    """Whether a space follows every separator, as people type it. It is then no part of a cell."""
    later = [cell for row in csv.reader(sample, delimiter=delimiter) for cell in row[1:] if cell]
    return all(cell.startswith(" ") for cell in later)


def _is_plain(opened: Lines, layout: Layout) -> bool:
    """Whether the quotes in a TSV file are part of its text. Spreadsheets quote cells; most
    programs do not. The whole file is read, since one stray quote anywhere decides it."""
    with opened() as lines:
        if not any('"' in line for line in lines):
            return True
    faults = stray = 0
    with opened() as lines:
        for record in as_grid(_plain_records(lines, "\t"), layout).records:
            faults += bool(record.fault)
            stray += any('"' in cell and not WELL_QUOTED.fullmatch(cell) for cell in record.cells)
    if not faults:
        return stray > 0
    with opened() as lines:
        records = as_grid(_quoted_records(lines, "\t"), layout).records
        return faults < sum(1 for record in records if record.fault or _joins_whole_rows(record))


def _joins_whole_rows(record: Record) -> bool:
    lines = record.raw.rstrip("\r\n").split("\n")
    return len(lines) > 1 and all(line.count("\t") == len(record.cells) - 1 for line in lines)


def _plain_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        yield Record(number, line.rstrip("\r\n").split(delimiter), raw=line)


def _quoted_records(
    lines: Iterator[str], delimiter: str, *, spaced: bool = False
) -> Iterator[Record]:
    """After a quoting fault only the row's first line is given up, and the next is read afresh."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            size = len(line) + (size if taken else 0)
            taken.append(line)
            if size > MAX_LINE_CHARACTERS:
                raise csv.Error
            yield line

    number, runaways = 1, 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced
            ):
                yield Record(number, cells, raw="".join(taken))
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            misplaced = "expected after" in str(error) and len(taken) == 1
            fault = "a quote inside a quoted cell is not doubled" if misplaced else None
            yield Record(number, (), fault or "a quote is opened and never closed", taken[0])
            runaways += len(taken) > RUNAWAY_LINES
            if runaways > MAX_RUNAWAYS:
                raise UserError(
                    f"Up to line {number}, {runaways} quotes are opened and never closed. "
                    "The file's quoting is broken throughout: save it again as CSV."
                ) from None
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            number += 1
