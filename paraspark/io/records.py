"""A text file's lines, and what every parser of them is told and yields."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from paraspark.core.errors import UserError
from paraspark.model.text.normalise import clean

TITLE, REPEATED_HEADER = "title", "repeated header"
SHOWN_SKIPPED = 20

MAX_LINE_CHARACTERS = 64_000_000
# UTF-8's byte order mark, as the encodings of Windows read it.
MISREAD_MARKS = tuple("\ufeff".encode().decode(f"windows-{page}") for page in (1252, 1256))
SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff" * 4: "arrow", b"PK\3\4": "xlsx"}


@dataclass(frozen=True)
class Layout:
    """What the user said about a file. `expected` holds names that mark a row as the header, and
    `needed` the columns that the job will ask for. If it compares `whole_rows`, a .txt file is one
    text a line, and else a table."""

    header: bool = True
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    expected: frozenset[str] = frozenset()
    needed: tuple[str, ...] = ()
    header_row: int | None = None
    quoting: str | None = None
    whole_rows: bool = False
    encoding_option: str = "--encoding"
    header_row_option: str = "--header-row"


@dataclass(frozen=True)
class Record:
    """A row of a file. One with a `fault` is malformed, and `raw` is then its text.
    One that is `fused` may be several rows, which stray quotes hold together."""

    line: int
    cells: Sequence[Any]
    fault: str | None = None
    raw: str = ""
    fused: bool = False


@dataclass
class Skipped:
    """Rows that hold something, but no data: how many for each reason, and the first few."""

    counts: Counter[str] = field(default_factory=Counter)
    first: list[tuple[str, Record]] = field(default_factory=list)

    def add(self, reason: str, record: Record) -> None:
        self.counts[reason] += 1
        if len(self.first) < SHOWN_SKIPPED:
            self.first.append((reason, record))


@dataclass(frozen=True)
class Grid:
    """A file's column names ("" where there is none), and its rows, each as wide as those.

    `skipped` is whole once the rows are read. With `possible_headers`, the file could be read from
    either of those two rows. A file of lines, or a workbook, has no `delimiter`.
    """

    names: list[str]
    records: Iterator[Record]
    skipped: Skipped = field(default_factory=Skipped)
    possible_headers: tuple[Record, Record] | None = None
    header: Record | None = None
    delimiter: str | None = None
    quoting: str | None = None
    sheet: str | None = None


def column_key(name: str) -> str:
    """Names that differ only in case, spaces or `_` and `-` mean the same column."""
    return re.sub(r"[\s_-]+", "", clean(name[:200]).casefold())


def names_in(cells: Iterable[str], layout: Layout) -> int:
    """How many of the expected column names a row holds."""
    return len(layout.expected.intersection(map(column_key, cells)))


@contextmanager
def open_lines(
    path: Path, name: str, layout: Layout, *, piece: int | None = None
) -> Iterator[Iterator[str]]:
    """The lines with their endings or, for a file that need have none, pieces of that length."""
    try:
        file = xopen(path, "rt", threads=0, encoding=layout.encoding or "utf-8", newline="")
    except LookupError:
        option = f"{layout.encoding_option} {layout.encoding}"
        raise UserError(f"{option} is unknown. Try windows-1256 or utf-16.") from None
    except OSError as error:
        raise UserError(f"{name} can't be opened: {error.strerror}.") from None
    with file:
        yield _lines(file, path, name, layout, piece)


def _lines(
    file: IO[str], path: Path, name: str, layout: Layout, piece: int | None
) -> Iterator[str]:
    read, limit = (file.read, piece) if piece else (file.readline, MAX_LINE_CHARACTERS)
    encoding = layout.encoding or "UTF-8"
    try:
        line = read(limit).removeprefix("\ufeff")
        if line.startswith(MISREAD_MARKS) and encoding.lower() not in ("utf-8", "utf8"):
            raise UserError(f"{name} is marked as UTF-8, but the encoding given is {encoding}.")
        if "\0" in line[:4]:
            raise _not_text(path, name, layout)
        number = 1
        while line:
            if len(line) >= MAX_LINE_CHARACTERS - 1:
                most = f"{MAX_LINE_CHARACTERS:,} characters"
                raise UserError(f"{name}, line {number}: a line may hold at most {most}.")
            yield line
            line = read(limit)
            number += 1
    except UnicodeError:
        raise _not_text(path, name, layout) from None
    except (UserError, MemoryError):
        raise
    except Exception as error:  # Each of xopen's decompressors has errors of its own.
        raise UserError(f"{name} is cut short or damaged: {error}.") from None


def _not_text(path: Path, name: str, layout: Layout) -> UserError:
    with path.open("rb") as file:
        start = file.read(8)
    if kind := next((k for mark, k in SIGNATURES.items() if start.startswith(mark)), None):
        return UserError(f"{name} is not text, and looks like {kind}. Try --input-format {kind}.")
    return UserError(
        f"{name} is not {layout.encoding or 'UTF-8'} text. Name its encoding with "
        f"{layout.encoding_option}: windows-1256 for Arabic from Windows, windows-1252 for Spanish "
        "or English, utf-16 for Excel's Unicode text."
    )
