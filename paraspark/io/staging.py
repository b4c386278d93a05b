"""Rows that the driver has read, on their way to the engine as Parquet files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from paraspark.core.storage import Storage
from paraspark.engine.base import Engine, Rows

PART_ROWS = 50_000
PART_BYTES = 8_000_000
PYTHON_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class Parts:
    """It takes rows, or Arrow batches. The `aside` columns go to Arrow files that no engine sees:
    `asides` has the number of each one's first row, and its path."""

    def __init__(
        self, engine: Engine, folder: str, schema: pa.Schema, aside: pa.Schema | None = None
    ) -> None:
        self._engine, self._folder, self._schema = engine, folder, schema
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
        self._engine.admit(self.count - self._written, self._bytes)
        if self._rows:
            self._batches = [pa.record_batch(list(zip(*self._rows, strict=True)), self._whole)]
        table, name = pa.Table.from_batches(self._batches, self._whole), f"part-{self._written:012}"
        with self._engine.storage.new_file(f"{self._folder}/{name}.parquet") as path:
            pq.write_table(table.select(range(len(self._schema))), path, use_dictionary=False)
        if len(self._aside):
            self.asides.append((self._written, aside := f"{self._folder}-aside/{name}.arrow"))
            with (
                self._engine.storage.new_file(aside) as path,
                pa.ipc.new_stream(path, self._aside) as file,
            ):
                file.write(table.select(range(len(self._schema), len(self._whole))))
        self._rows, self._batches, self._bytes, self._written = [], [], 0, self.count

    def close(self) -> Rows:
        if self.count > self._written or not self.count:
            self._flush()
        return self._engine.read([self._folder], self._schema)


def schema_of(kinds: Mapping[str, type]) -> pa.Schema:
    return pa.schema({name: PYTHON_TYPES[kind] for name, kind in kinds.items()})


@dataclass(frozen=True)
class Originals:
    """`parts` has each file's first row and path. With `as_json`, the values are JSON text, for
    which other formats have nothing better than the text that the engine was given."""

    schema: pa.Schema
    parts: Sequence[tuple[int, str]]
    as_json: bool = False

    def taker(self, storage: Storage) -> Callable[[pa.Array], pa.Table]:
        """From ascending row numbers to those rows. It holds one file at a time."""
        starts = np.array([start for start, _ in self.parts])

        @lru_cache(maxsize=1)
        def part(number: int) -> pa.Table:
            with storage.local_copy(self.parts[number][1]) as path, pa.OSFile(str(path)) as file:
                table = pa.ipc.open_stream(file).read_all().combine_chunks()
            return table if table.schema == self.schema else table.cast(self.schema)

        def take(row_numbers: pa.Array) -> pa.Table:
            rows = row_numbers.to_numpy()
            numbers = np.searchsorted(starts, rows, side="right") - 1
            taken = (part(n).take(rows[numbers == n] - starts[n]) for n in np.unique(numbers))
            return pa.concat_tables([part(0).slice(0, 0)] if not len(rows) else taken)

        return take
