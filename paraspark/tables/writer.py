"""The one writer. Every table is first written as Parquet, so its UDFs run once."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError, quoted
from paraspark.formats.arrow_files import read_parquet, write_parquet
from paraspark.formats.arrow_types import in_delta
from paraspark.formats.header import DERIVED
from paraspark.formats.json_lines import JsonText, write_json_lines
from paraspark.formats.plain_values import plain_values
from paraspark.formats.spreadsheet import CELL_CHARACTERS, write_spreadsheet
from paraspark.progress import note
from paraspark.runtime.portable import in_partitions
from paraspark.runtime.scratch import write_and_reopen
from paraspark.runtime.storage import Entry, Storage
from paraspark.tables.delta import from_parquet, require_delta
from paraspark.tables.originals import Originals
from paraspark.tables.table import Table

ROWS_PER_PART = 200_000
SHEET_ROWS = 1_000_000  # Excel shows 1,048,576 and drops the rest.
BATCH_ROWS = 256


def in_row_order(rows: DataFrame, total: int, *, by: str = "row") -> DataFrame:
    """Sort by a row number below `total`. `orderBy` would run the UDFs twice, once to sample."""
    parts = max(1, math.ceil(total / ROWS_PER_PART))
    part = F.floor(F.col(by) / ROWS_PER_PART)
    return in_partitions(rows, parts, part).sortWithinPartitions(by)


def _in_deltas_types(table: pa.Table) -> pa.Table:
    return table.cast(pa.schema((field.name, in_delta(field.type)) for field in table.schema))


@dataclass(frozen=True)
class _Staged:
    """A table as Spark wrote it. `names` has the columns to publish, and their names there."""

    storage: Storage
    folder: str
    names: Mapping[str, str]
    originals: Originals | None = None

    def parts(self) -> list[Entry]:
        return [
            file for file in self.storage.children(self.folder) if file.name.endswith(".parquet")
        ]

    def tables(self, part: Entry) -> Iterator[pa.Table]:
        """A few rows at a time, with the input's own values. The first has no rows."""
        take = self.originals.taker(self.storage) if self.originals else None
        with (
            self.storage.local_copy(part.path) as path,
            read_parquet(path, part.name, rows=BATCH_ROWS) as stored,
        ):
            for batch in chain([pa.RecordBatch.from_pylist([], stored.schema)], stored.batches):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                if take:
                    taken = take(batch["row"])
                    columns |= zip(taken.schema.names, taken.columns, strict=True)
                yield pa.table({name: columns[column] for column, name in self.names.items()})

    def to_parquet(self, folder: str, change: Callable[[pa.Table], pa.Table] | None = None) -> None:
        for number, part in enumerate(self.parts()):
            with self.storage.new_file(f"{folder}/part-{number:05}.parquet") as path:
                write_parquet(path, map(change, self.tables(part)) if change else self.tables(part))

    def rows(self) -> Iterator[Sequence[Any]]:
        as_json = self.originals.schema.names if self.originals and self.originals.as_json else ()
        for table in chain.from_iterable(map(self.tables, self.parts())):
            columns = [
                [v for chunk in c.chunks for v in plain_values(chunk)] for c in table.columns
            ]
            for place, column in enumerate(self.names):
                if column in as_json:
                    columns[place] = [text and JsonText(text) for text in columns[place]]
            yield from zip(*columns, strict=True)


@dataclass(frozen=True)
class Writer:
    storage: Storage
    folder: str
    scratch: str
    format: str
    warn: Callable[[str], None] = note

    def check(self, table: Table) -> None:
        """Before the costly work: whether the format can hold the input's values."""
        if self.format != "delta":
            return
        require_delta(table.rows.sparkSession)
        for field in table.originals.schema if table.originals else ():
            if in_delta(field.type) is None:
                raise UserError(
                    f"Delta Lake can't hold the {field.type} values of "
                    f"{quoted(table.names[field.name])}. Use --output-format parquet."
                )

    def write_results(
        self, name: str, rows: DataFrame, table: Table, results: Sequence[str], *then_by: str
    ) -> DataFrame:
        """Write the input's columns, `row` and `results`. Return those, and the derived ones."""
        names, derived = table.output_names(["row", *results]), table.of_origin(DERIVED)
        ordered = in_row_order(rows.select(*names, *derived), table.count)
        ordered = ordered.sortWithinPartitions("row", *then_by)
        originals = table.originals
        if originals and originals.as_json and self.format != "jsonl":
            originals = None
        if not (originals or derived):
            return self.write(name, ordered.toDF(*names.values())).toDF(*names)
        return self._write_on_driver(name, ordered, names, originals)

    def write(self, name: str, rows: DataFrame) -> DataFrame:
        """Write a table as it stands, and return it as read back."""
        if self.format == "parquet":
            return write_and_reopen(rows, f"{self.folder}/{name}")
        return self._write_on_driver(name, rows, {column: column for column in rows.columns})

    def _write_on_driver(
        self, name: str, rows: DataFrame, names: dict[str, str], originals: Originals | None = None
    ) -> DataFrame:
        staged = _Staged(self.storage, f"{self.scratch}/table-{name}", names, originals)
        written, target = write_and_reopen(rows, staged.folder), f"{self.folder}/{name}"
        if self.format == "parquet":
            staged.to_parquet(target)
        elif self.format == "delta":
            staged.to_parquet(plain := f"{staged.folder}-plain", _in_deltas_types)
            from_parquet(rows.sparkSession, self.storage, plain, target)
        elif self.format == "jsonl":
            with self.storage.new_file(f"{target}/part-00000.jsonl") as path:
                titles = list(names.values())
                write_json_lines(path, (dict(zip(titles, r, strict=True)) for r in staged.rows()))
        elif long := self._write_sheets(staged.rows(), target, list(names.values())):
            self.warn(
                f"{name}/ has {long:,} cell(s) past Excel's {CELL_CHARACTERS:,} characters. "
                "They are written whole, and Excel will break up their rows."
            )
        return written

    def _write_sheets(self, rows: Iterator[Sequence[Any]], target: str, names: list[str]) -> int:
        """Returns the number of cells that are too long for Excel."""
        overlong = 0
        for number in count():
            first = list(islice(rows, 1))
            if number and not first:
                break
            with self.storage.new_file(f"{target}/part-{number:05}.csv") as path:
                overlong += write_spreadsheet(
                    path, names, chain(first, islice(rows, SHEET_ROWS - 1))
                )
        return overlong
