"""What every parser of text is told, and what it yields."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from paraspark.model.text.normalise import clean

TITLE, REPEATED_HEADER = "title", "repeated header"
SHOWN_SKIPPED = 20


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
    header_row: int | None = None
    quoting: str | None = None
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

    `skipped` is whole once the rows are read. With `rival_headers`, the file could be read from
    either of those two rows.
    """

    names: list[str]
    records: Iterator[Record]
    skipped: Skipped = field(default_factory=Skipped)
    rival_headers: tuple[Record, Record] | None = None
    quoting: str | None = None


def column_key(name: str) -> str:
    """Names that differ only in case, spaces or `_` and `-` mean the same column."""
    return re.sub(r"[\s_-]+", "", clean(name[:200]).casefold())


def names_in(cells: Iterable[str], layout: Layout) -> int:
    """How many of the expected column names a row holds."""
    return len(layout.expected.intersection(map(column_key, cells)))
