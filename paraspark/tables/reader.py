"""The one reader. Spark's CSV reader misreads people's files silently, so the driver parses
text formats strictly, in constant memory, and stages their numbered rows as Parquet."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from paraspark.errors import UserError, listed, quoted
from paraspark.formats.delimited import read_delimited, read_lines
from paraspark.formats.header import numbered
from paraspark.formats.json_lines import Keys
from paraspark.formats.records import Grid, Layout, Record, column_key
from paraspark.progress import note
from paraspark.runtime.storage import Storage, literal, shown
from paraspark.tables.parquet import read_parquet
from paraspark.tables.sources import Source, format_of
from paraspark.tables.table import Table

PART_ROWS = 50_000
PART_CHARACTERS = 8_000_000
ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
REJECTED = {"file": str, "line": int, "reason": str, "text": str}

Parser = Callable[[Path, str, Layout], AbstractContextManager[Grid]]


class _Parts:
    """Rows on their way into a folder of Parquet files."""

    def __init__(self, storage: Storage, folder: str, types: dict[str, type]) -> None:
        self._storage = storage
        self._folder = folder
        self._schema = pa.schema({name: ARROW_TYPES[kind] for name, kind in types.items()})
        self._rows: list[Sequence[Any]] = []
        self._characters = 0
        self.count = 0

    def add(self, row: Sequence[Any]) -> None:
        self._rows.append(row)
        self.count += 1
        self._characters += sum(len(cell) for cell in row if type(cell) is str)
        if len(self._rows) == PART_ROWS or self._characters > PART_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        columns = list(zip(*self._rows, strict=True)) or [()] * len(self._schema)
        with self._storage.new_file(f"{self._folder}/part-{self.count:012}.parquet") as path:
            pq.write_table(pa.table(columns, schema=self._schema), path, use_dictionary=False)
        self._rows, self._characters = [], 0

    def close(self, spark: SparkSession) -> DataFrame:
        if self._rows or not self.count:
            self._flush()
        return spark.read.schema(from_arrow_schema(self._schema)).parquet(literal(self._folder))


@dataclass(frozen=True)
class Reader:
    """`staging` is a new folder. With `lines`, a .txt file is one text a line, else a table."""

    spark: SparkSession
    storage: Storage
    staging: str
    layout: Layout
    reject: bool = False
    lines: bool = False

    def read(self, source: Source) -> tuple[Table, DataFrame | None]:
        """The table, and its malformed rows if any were rejected."""
        if format_of(source.files[0]) == "parquet":
            return read_parquet(self.spark, self.storage, source), None
        rejected = _Parts(self.storage, f"{self.staging}/rejected", REJECTED)
        rows: _Parts | None = None
        names: list[str] = []
        unused: set[int] = set()
        keys = self._json_keys(source)
        for file in source.files:
            name = shown(file.path) if len(source.files) > 1 else source.name
            parse = keys.read if keys else self._parser(format_of(file))
            with self.storage.local_copy(file.path) as path, parse(path, name, self.layout) as grid:
                if grid.title_rows:
                    note(f"{file.name}: skipped {grid.title_rows} row(s) above the table")
                if rows is None and grid.names:
                    names, rows = grid.names, self._parts_for(grid)
                    unused = {i for i, title in enumerate(names) if not title.strip()}
                order = _ordering(grid.names, names, name)
                for record in grid.records:
                    if record.fault or rows is None:
                        rejected.add(self._rejection(record, name))
                        continue
                    cells = order(record)
                    unused = unused and {i for i in unused if not cells[i]}
                    rows.add((rows.count, *cells))
        if rows is None:
            raise UserError(f"{source.name} is empty: it has no header and no rows.")
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        kept = {c: title for i, (c, title) in enumerate(numbered(names).items()) if i not in unused}
        staged = rows.close(self.spark).select("row", *kept)
        table = Table(
            source.name, kept, staged, rows.count, rejected.count, may_lack_header=not keys
        )
        return table, rejected.close(self.spark) if rejected.count else None

    def _parser(self, kind: str | None) -> Parser:
        if kind == "workbook":
            from paraspark.formats.workbook import read_workbook  # Slow to import.

            return read_workbook
        one_a_line = kind == "lines" and self.lines and not self.layout.delimiter
        return read_lines if one_a_line else read_delimited

    def _json_keys(self, source: Source) -> Keys | None:
        if format_of(source.files[0]) != "jsonl":
            return None
        keys = Keys()
        for file in source.files:
            with self.storage.local_copy(file.path) as path:
                keys.learn(path, shown(file.path), self.layout)
        return keys

    def _parts_for(self, grid: Grid) -> _Parts:
        types = {c: grid.types.get(name, str) for c, name in numbered(grid.names).items()}
        return _Parts(self.storage, f"{self.staging}/rows", {"row": int, **types})

    def _rejection(self, record: Record, name: str) -> tuple[str, int, str | None, str]:
        raw = record.raw.rstrip("\r\n")
        if not self.reject:
            raise UserError(
                f"{name}, line {record.line}: {record.fault}: {quoted(raw)}. "
                "Mend the row, or set such rows aside with --bad-rows reject."
            )
        return name, record.line, record.fault, raw


def _ordering(titles: list[str], first: list[str], name: str) -> Callable[[Record], Sequence[Any]]:
    """Puts a file's cells in the first file's order. Either may be padded with empty columns."""
    own_keys, first_keys = _keys(titles), _keys(first)
    if not titles or own_keys == first_keys:
        return lambda record: record.cells
    mismatch = UserError(
        f"{name} has the columns {listed(numbered(titles).values())}, but the first file has "
        f"{listed(numbered(first).values())}. Files read together need the same columns."
    )
    if any(key for key, _ in set(own_keys) ^ set(first_keys)) or not any(first):
        raise mismatch
    places = [own_keys.index(key) if key in own_keys else None for key in first_keys]
    spare = [place for place, key in enumerate(own_keys) if key not in first_keys]

    def ordered(record: Record) -> list[Any]:
        if any(record.cells[place] for place in spare):
            raise mismatch
        return ["" if place is None else record.cells[place] for place in places]

    return ordered


def _keys(names: list[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for key in map(column_key, names):
        keys.append((key, seen[key]))
        seen[key] += 1
    return keys
