"""What every parser yields, and how a header is found among a file's first rows."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import IO, Any

from paraspark.errors import UserError
from paraspark.frozen.v1.normalise import clean

HEAD_ROWS = 30
# In one column a title looks like data, so only this many rows are taken for one.
ONE_COLUMN_TITLE = 2
MAX_LINE_CHARACTERS = 64_000_000
# UTF-8's byte order mark, as the encodings of Windows read it.
MISREAD_MARKS = tuple("\ufeff".encode().decode(f"windows-{page}") for page in (1252, 1256))


@dataclass(frozen=True)
class Layout:
    """What the user said about a file. `expected` holds names that mark a row as the header, and
    `needed` the columns that the job will ask for."""

    header: bool = True
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    expected: frozenset[str] = frozenset()
    needed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Record:
    """A row of a file. One with a `fault` is malformed, and `raw` is then its text."""

    line: int
    cells: Sequence[Any]
    fault: str | None = None
    raw: str = ""


@dataclass(frozen=True)
class Grid:
    """A file's column names ("" where there is none), and its rows, each as wide as those."""

    names: list[str]
    records: Iterator[Record]
    title_rows: int = 0
    types: dict[str, type] = field(default_factory=dict)


def column_key(name: str) -> str:
    """Names that differ only in case, spaces or `_` and `-` mean the same column."""
    return re.sub(r"[\s_-]+", "", clean(name[:200]).casefold())


def names_in(cells: Iterable[str], layout: Layout) -> int:
    """How many of the expected column names a row holds."""
    return len(layout.expected.intersection(map(column_key, cells)))


@contextmanager
def open_lines(path: Path, name: str, encoding: str | None) -> Iterator[Iterator[str]]:
    """A text file's lines with their endings, unzipped if its name says so."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        file = opener(path, "rt", encoding=encoding or "utf-8", newline="")
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Try windows-1256 or utf-16.") from None
    except OSError as error:
        raise UserError(f"{name} can't be opened: {error.strerror}.") from None
    with file:
        yield _lines(file, name, encoding or "UTF-8")


def _lines(file: IO[str], name: str, encoding: str) -> Iterator[str]:
    wrong_encoding = UserError(
        f"{name} is not {encoding} text. Name its encoding with --encoding: windows-1256 for "
        "Arabic from Windows, windows-1252 for Spanish or English, utf-16 for Excel's Unicode text."
    )
    try:
        line = file.readline(MAX_LINE_CHARACTERS).removeprefix("\ufeff")
        if line.startswith(MISREAD_MARKS) and encoding.lower() not in ("utf-8", "utf8"):
            raise UserError(f"{name} is marked as UTF-8, but the encoding given is {encoding}.")
        if "\0" in line[:4]:
            raise wrong_encoding
        number = 1
        while line:
            if len(line) >= MAX_LINE_CHARACTERS - 1:
                limit = f"{MAX_LINE_CHARACTERS:,} characters"
                raise UserError(f"{name}, line {number}: a line may hold at most {limit}.")
            yield line
            line = file.readline(MAX_LINE_CHARACTERS)
            number += 1
    except UnicodeError:
        raise wrong_encoding from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name} is not a whole gzip file: {error}.") from None


def as_grid(records: Iterable[Record], layout: Layout, *, ragged: bool = False) -> Grid:
    """Drop empty rows and any title, take the header, and check each row's width against it.

    `ragged` rows leave out their trailing empty cells, as a workbook's do.
    """
    filled = (r for r in records if r.fault or any(cell.strip() for cell in r.cells))
    head = list(islice(filled, HEAD_ROWS))
    start = _first_table_row(head, layout)
    if start is None:
        return Grid([], iter(head))
    widest = max(len(record.cells) for record in head[start:])
    if layout.header:
        names, body = list(head[start].cells), head[start + 1 :]
        names += [""] * (widest - len(names) if ragged else 0)
        needed = max(i for i, name in enumerate(names) if name.strip()) + 1
    else:
        names = [""] * (widest if ragged else len(head[start].cells))
        body, needed = [r for r in head[:start] if r.fault] + head[start:], len(names)
    # Spare empty cells are padding only if most rows have them. In one row, they may well be a
    # comma that should have been quoted, which has pushed an empty last cell out.
    usual = median_low([len(record.cells) for record in body] or [0])
    allowed = range(sys.maxsize) if ragged else range(needed, max(len(names), usual) + 1)
    fitted = (_fit(record, len(names), allowed) for record in chain(body, filled))
    return Grid(names, fitted, title_rows=start)


def _first_table_row(head: list[Record], layout: Layout) -> int | None:
    sound = [i for i, record in enumerate(head) if not record.fault]
    if not sound or not layout.header:
        return sound[0] if sound else None
    filled = {i: sum(1 for cell in head[i].cells if cell.strip()) for i in sound}
    # A title fills one cell, and is told from a header only where the table is wider than that.
    # pandas leaves the first cell of a header empty.
    wide = [i for i in sound if filled[i] > 1 or (len(head[i].cells) == 2 and not head[i].cells[0])]
    first = wide[0] if len(wide) > len(sound) / 2 else sound[0]
    sound = sound if wide else sound[: ONE_COLUMN_TITLE + 1]
    scores = {i: names_in(head[i].cells, layout) for i in sound}
    named = max(sound, key=lambda i: (scores[i], i == first, -i))
    # A lone known name further down, in a row no wider than the first, is data: "text", say.
    is_data = scores[named] == 1 and first in wide and named > first
    is_data = is_data and len(head[named].cells) <= len(head[first].cells)
    return named if scores[named] and not is_data else first


def _fit(record: Record, width: int, allowed: range) -> Record:
    cells = record.cells
    if record.fault or len(cells) == width:
        return record
    if len(cells) not in allowed or any(cell.strip() for cell in cells[width:]):
        fault = f"it has {len(cells)} field{'s' * (len(cells) != 1)} where {width} are expected"
        return Record(record.line, (), fault, record.raw)
    return Record(record.line, [*cells[:width], *[""] * (width - len(cells))])
