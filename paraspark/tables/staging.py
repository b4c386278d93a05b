"""Rows that the driver has read, on their way to Spark as a folder of Parquet files."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from paraspark.runtime.storage import Storage, literal

PART_ROWS = 50_000
PART_BYTES = 8_000_000
ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class Parts:
    """It takes rows, or Arrow batches. The `aside` columns go to Arrow files that Spark never sees:
    `asides` has the number of each one's first row, and its path."""

    def __init__(
        self, storage: Storage, folder: str, schema: pa.Schema, aside: pa.Schema | None = None
    ) -> None:
        self._storage, self._folder, self._schema = storage, folder, schema
        self._aside = aside or pa.schema([])
        self._whole = pa.schema([*schema, *self._aside])
        self._rows: list[Sequence[Any]] = []
        self._batches: list[pa.RecordBatch] = []
        self._bytes = self._written = self.count = 0
        self.asides: list[tuple[int, str]] = []

    def add(self, row: Sequence[Any]) -> None:
        self._rows.append(row)
        self._grow(1, sum(len(cell) if type(cell) is str else 8 for cell in row))

    def add_columns(self, columns: Sequence[pa.Array]) -> None:
        self._batches.append(batch := pa.record_batch(list(columns), schema=self._whole))
        self._grow(len(batch), batch.nbytes)

    def _grow(self, rows: int, size: int) -> None:
        self.count, self._bytes = self.count + rows, self._bytes + size
        if self.count - self._written >= PART_ROWS or self._bytes > PART_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._batches = [pa.record_batch(list(zip(*self._rows, strict=True)), self._whole)]
        table, name = pa.Table.from_batches(self._batches, self._whole), f"part-{self._written:012}"
        with self._storage.new_file(f"{self._folder}/{name}.parquet") as path:
            pq.write_table(table.select(range(len(self._schema))), path, use_dictionary=False)
        if len(self._aside):
            self.asides.append((self._written, aside := f"{self._folder}-aside/{name}.arrow"))
            with (
                self._storage.new_file(aside) as path,
                pa.ipc.new_stream(path, self._aside) as file,
            ):
                file.write(table.select(range(len(self._schema), len(self._whole))))
        self._rows, self._batches, self._bytes, self._written = [], [], 0, self.count

    def close(self, spark: SparkSession) -> DataFrame:
        if self.count > self._written or not self.count:
            self._flush()
        schema = from_arrow_schema(self._schema, prefer_timestamp_ntz=True)
        return spark.read.schema(schema).parquet(literal(self._folder))


def schema_of(kinds: Mapping[str, type]) -> pa.Schema:
    return pa.schema({name: ARROW_TYPES[kind] for name, kind in kinds.items()})
