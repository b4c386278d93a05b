"""Parquet and Arrow input. What Spark would refuse or change goes through the driver."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from paraspark.errors import UserError
from paraspark.formats.arrow_columns import (
    ArrowColumn,
    Key,
    common_columns,
    keys_of,
    likeness,
    passes_through_spark,
    with_derived,
    with_indexes,
)
from paraspark.formats.arrow_files import Batches, as_type, range_indexes, read_arrow, read_parquet
from paraspark.formats.arrow_types import in_microseconds, is_sparks
from paraspark.formats.header import DERIVED, numbered
from paraspark.runtime.probing import require_shared
from paraspark.runtime.storage import Entry, Storage
from paraspark.tables.originals import Originals
from paraspark.tables.parquet import footer_of, read_in_parallel
from paraspark.tables.sources import Source
from paraspark.tables.staging import Parts
from paraspark.tables.table import Table

# Spark's own name for where a row came from.
SPARKS_COLUMN = "_metadata"


@dataclass(frozen=True)
class ColumnarReader:
    spark: SparkSession
    storage: Storage
    staging: str
    source: Source

    def read(self, needed: Sequence[str]) -> Table:
        """Its rows also have `file`."""
        source = self.source
        schemas, sizes = zip(*map(self._describe, source.files), strict=True)
        by_file = dict(zip(map(source.name_of, source.files), schemas, strict=True))
        # A file without rows may have any columns: pandas knows none for an empty frame.
        filled = {name: s for (name, s), n in zip(by_file.items(), sizes, strict=True) if n != 0}
        stored = common_columns(filled or by_file)
        if not stored:
            raise UserError(f"{source.name} is empty: it has no columns.")
        columns = with_derived(stored, needed, filled)
        if len(columns) > len(stored) or not self._suits_spark(list(filled.values()), columns):
            return self._staged(list(stored), columns)
        require_shared(self.spark, [source.files[0].path])
        return read_in_parallel(self.spark, source, sizes, {c.name: c.traits for c in columns})

    def _describe(self, file: Entry) -> tuple[pa.Schema, int | None]:
        if self.source.formats[0] == "parquet":
            return footer_of(self.storage, file)
        with self._opened(file) as opened:
            return opened.schema, None

    def _suits_spark(self, schemas: Sequence[pa.Schema], columns: Sequence[ArrowColumn]) -> bool:
        kinds = {column.name: column.kind for column in columns}
        return (
            self.source.formats[0] == "parquet"
            and bool(schemas)
            # Spark would skip these silently.
            and not any(file.name.startswith(("_", ".")) for file in self.source.files)
            and len({SPARKS_COLUMN, "", *map(str.casefold, kinds)}) == len(columns) + 2
            and all(map(is_sparks, kinds.values()))
            and all(kinds.get(field.name) == field.type for s in schemas for field in s)
            and not any(map(range_indexes, schemas))
        )

    @contextmanager
    def _opened(self, file: Entry) -> Iterator[Batches]:
        read = read_parquet if self.source.formats[0] == "parquet" else read_arrow
        with (
            self.storage.local_copy(file.path) as path,
            read(path, self.source.name_of(file)) as rows,
        ):
            yield rows

    def _staged(self, keys: Sequence[Key], columns: Sequence[ArrowColumn]) -> Table:
        names = numbered(column.name for column in columns)
        named = dict(zip(names, columns, strict=True))
        aside = {
            name: column.kind
            for name, column in named.items()
            if column.traits.origin != DERIVED and not passes_through_spark(column.kind)
        }
        seen = {name: likeness(pa.nulls(0, column.kind)).type for name, column in named.items()}
        schema = pa.schema({"row": pa.int64(), "file": pa.int32(), **seen})
        parts = Parts(self.storage, f"{self.staging}/rows", schema, pa.schema(aside))
        # Spark can't open a result that has nanoseconds, so they stay only where a value has some.
        written = {name: in_microseconds(kind) for name, kind in aside.items()}
        for number, file in enumerate(self.source.files):
            for arrays in self._batches(file, keys, columns):
                values, size = dict(zip(names, arrays, strict=True)), len(arrays[0])
                places = np.arange(parts.count, parts.count + size), np.full(size, number, np.int32)
                parts.add_columns([*places, *map(likeness, arrays), *map(values.get, aside)])
                written |= {
                    n: aside[n] for n, kind in written.items() if not _fits(values[n], kind)
                }
        rows = parts.close(self.spark)
        originals = Originals(pa.schema(written), parts.asides) if aside else None
        traits = {name: column.traits for name, column in named.items()}
        return Table(self.source.name, names, rows, parts.count, 0, originals, traits=traits)

    def _batches(
        self, file: Entry, keys: Sequence[Key], columns: Sequence[ArrowColumn]
    ) -> Iterator[list[pa.Array]]:
        with self._opened(file) as opened:
            own_keys, start = keys_of(with_indexes(opened.schema)), 0
            indexes = range_indexes(opened.schema).values()
            for batch in opened.batches:
                end = start + len(batch)
                counted = (pa.array(index[start:end], pa.int64()) for index in indexes)
                stored = dict(zip(own_keys, [*batch.columns, *counted], strict=True))
                try:
                    yield _arranged(stored, keys, columns, len(batch))
                except pa.ArrowException as error:
                    raise UserError(
                        f"{self.source.name_of(file)} has a value that the other files' types "
                        f"can't hold: {error}. Files read together must agree."
                    ) from None
                start = end


def _arranged(
    stored: Mapping[Key, pa.Array], keys: Sequence[Key], columns: Sequence[ArrowColumn], size: int
) -> list[pa.Array]:
    arrays = [
        as_type(stored[key], column.kind) if key in stored else pa.nulls(size, column.kind)
        for key, column in zip(keys, columns, strict=False)
    ]
    for column in columns[len(keys) :]:
        if column.derive and column.parent is not None:
            arrays.append(column.derive(arrays[column.parent]))
    return arrays


def _fits(values: pa.Array, kind: pa.DataType) -> bool:
    try:
        as_type(values, kind)
    except pa.ArrowInvalid:
        return False
    return True
