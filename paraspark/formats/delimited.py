"""CSV, TSV and one text a line, read strictly."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from paraspark.errors import UserError, quoted
from paraspark.formats.grids import as_grid
from paraspark.formats.header_row import (
    HEAD_ROWS,
    ONE_COLUMN_TITLE,
    could_be_header,
    looks_like_header,
    two_ways,
)
from paraspark.formats.lines import MAX_LINE_CHARACTERS, open_lines
from paraspark.formats.quoting import NONE, ONE_COLUMN, WELL_QUOTED, find_quoting, records_of
from paraspark.formats.records import Grid, Layout, Record, names_in

DELIMITERS = ("\t", ",", ";", "|")
SAMPLE_LINES = 200
SAMPLE_LINE_CHARACTERS = 20_000
# Rows of which this share has one width are a table.
TABLE_EVENNESS = 0.8
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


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
        yield replace(as_grid(islice(records, 1 if hint else 0, None), layout), quoting=quoting)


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
        records = (Record(n, [line.rstrip("\r\n")]) for n, line in numbered if line.strip())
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
