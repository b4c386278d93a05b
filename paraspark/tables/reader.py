"""The one reader. Spark's CSV and JSON readers misread people's files silently, so the driver
parses text formats strictly, in constant memory, and stages their numbered rows as Parquet."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from paraspark.errors import UserError, listed, quoted
from paraspark.formats.delimited import read_delimited, read_lines
from paraspark.formats.header import numbered
from paraspark.formats.header_row import two_ways
from paraspark.formats.json_columns import JsonColumns
from paraspark.formats.records import Grid, Layout, Record, column_key
from paraspark.runtime.storage import Storage
from paraspark.tables.catalog import write_table
from paraspark.tables.columnar import ColumnarReader
from paraspark.tables.delta import to_parquet
from paraspark.tables.originals import Originals
from paraspark.tables.remarks import Remarks
from paraspark.tables.sources import CATALOG, COLUMNAR, DELTA, Source
from paraspark.tables.staging import Parts, schema_of
from paraspark.tables.table import Table

REJECTED = {"file": str, "line": int, "reason": str, "text": str}
PLACE = {"row": int, "file": int}
ROWS_IN_JSON = 'Each row must be an object, such as {"text": "…"}, in an array or one a line.'

Parser = Callable[[Path, str, Layout], AbstractContextManager[Grid]]


@dataclass(frozen=True)
class Reader:
    """`staging` is a new folder. With `lines`, a .txt file is one text a line, else a table."""

    spark: SparkSession
    storage: Storage
    staging: str
    layout: Layout
    reject: bool = False
    lines: bool = False
    remarks: Remarks = field(default_factory=Remarks)

    def read(self, source: Source) -> tuple[Table, DataFrame | None]:
        """The table, and its malformed rows if any were rejected."""
        rejected = Parts(self.storage, f"{self.staging}/rejected", schema_of(REJECTED))
        if source.formats[0] in (CATALOG, DELTA):
            source = self._as_parquet(source)
        if source.formats[0] in COLUMNAR:
            # By whole paths, as Spark's names for them are sorted.
            source = replace(source, files=sorted(source.files, key=lambda file: file.path))
            columnar = ColumnarReader(self.spark, self.storage, self.staging, source)
            table = columnar.read(self.layout.needed)
        elif source.formats[0] == "json":
            table = self._read_json(source, rejected)
        else:
            table = self._read_sheets(source, rejected)
        table = replace(table.with_partitions(source.partitions()), rejected=rejected.count)
        return table, rejected.close(self.spark) if rejected.count else None

    def _as_parquet(self, source: Source) -> Source:
        """Written once, so that the rows keep their order, and are not changed under the job."""
        folder = f"{self.staging}/table"
        if source.formats[0] == DELTA:
            to_parquet(self.spark, self.storage, source.path, folder)
        else:
            write_table(self.spark, source.name, folder)
        files = [file for file in self.storage.children(folder) if file.name.endswith(".parquet")]
        return Source(source.name, folder, files, ["parquet"] * len(files), [])

    def _read_sheets(self, source: Source, rejected: Parts) -> Table:
        rows: Parts | None = None
        names: list[str] = []
        unused: set[int] = set()
        for number, name, grid in self._grids(source, self._parser):
            if rows is None and grid.names:
                names, kinds = grid.names, PLACE | dict.fromkeys(numbered(grid.names), str)
                rows = Parts(self.storage, f"{self.staging}/rows", schema_of(kinds))
                unused = {i for i, title in enumerate(names) if not title.strip()}
            order = _ordering(grid.names, names, name)
            for record in grid.records:
                if record.fault or rows is None:
                    rejected.add(self._rejection(record, name))
                    continue
                if record.fused:
                    self.remarks.fused(name, record)
                cells = order(record)
                unused = unused and {i for i in unused if not cells[i]}
                rows.add((rows.count, number, *cells))
        layout = self.layout
        if rows is None:
            where = f" from line {layout.header_row} on" if layout.header_row else ""
            raise UserError(f"{source.name} is empty{where}: it has no header and no rows.")
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        kept = {c: title for i, (c, title) in enumerate(numbered(names).items()) if i not in unused}
        staged = rows.close(self.spark).select(*PLACE, *kept)
        guessed = layout.header and not layout.header_row
        is_unsplit = layout.delimiter and len(kept) == 1
        hint = f"Is --delimiter {quoted(layout.delimiter)} right?" if is_unsplit else ""
        return Table(source.name, kept, staged, rows.count, may_lack_header=guessed, hint=hint)

    def _read_json(self, source: Source, rejected: Parts) -> Table:
        columns = JsonColumns(self.layout)
        if not self._learn(columns, source):
            self._learn(columns := JsonColumns(self.layout, joins_alike=False), source)
        names = numbered(columns.names)
        kinds = PLACE | dict(zip(names, columns.kinds, strict=True))
        aside = schema_of({list(names)[place]: str for place in columns.recast})
        rows = Parts(self.storage, f"{self.staging}/rows", schema_of(kinds), aside)
        for number, name, grid in self._grids(source, lambda _: columns.read):
            for record in grid.records:
                if record.fault and not columns.objects:
                    raise UserError(
                        f"{name} has no JSON objects: it starts {quoted(record.raw.strip())}. "
                        f"{ROWS_IN_JSON} For another format, use --input-format."
                    )
                if record.fault:
                    rejected.add(self._rejection(record, name))
                else:
                    rows.add((rows.count, number, *record.cells))
        staged, traits = rows.close(self.spark), dict(zip(names, columns.traits, strict=False))
        originals = Originals(aside, rows.asides, as_json=True) if len(aside) else None
        whole = f'It is one object, and so one row. {ROWS_IN_JSON} In pandas: orient="records".'
        hint = whole if rows.count == 1 and originals else ""
        return Table(source.name, names, staged, rows.count, 0, originals, traits=traits, hint=hint)

    def _learn(self, columns: JsonColumns, source: Source) -> bool:
        for file in source.files:
            with self.storage.local_copy(file.path) as path:
                if not columns.learn(path, source.name_of(file)):
                    return False
        return True

    def _grids(
        self, source: Source, parser: Callable[[str], Parser]
    ) -> Iterator[tuple[int, str, Grid]]:
        for number, (file, kind) in enumerate(zip(source.files, source.formats, strict=True)):
            name, parse = source.name_of(file), parser(kind)
            with self.storage.local_copy(file.path) as path, parse(path, name, self.layout) as grid:
                if grid.rival_headers:
                    raise two_ways(name, *grid.rival_headers, self.layout)
                yield number, name, grid
                self.remarks.read(name, grid)

    def _parser(self, kind: str) -> Parser:
        if kind == "xlsx":
            from paraspark.formats.workbook import read_workbook  # Slow to import.

            return read_workbook
        if kind == "txt" and self.lines and not self.layout.delimiter:
            return read_lines
        return partial(read_delimited, tsv=kind == "tsv")

    def _rejection(self, record: Record, name: str) -> tuple[str, int, str | None, str]:
        raw = record.raw.rstrip("\r\n")
        if not self.reject:
            is_quoting = "a quote " in str(record.fault)
            other_way = " If its quotes are only text, use --quoting none." * is_quoting
            raise UserError(
                f"{name}, line {record.line}: {record.fault}: {quoted(raw)}. "
                f"Mend the row, or set such rows aside with --bad-rows reject.{other_way}"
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
