"""Parquet and Arrow input. Spark reads in parallel what it would neither refuse nor change, and
the driver reads the rest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from paraspark.core.errors import UserError
from paraspark.core.storage import Entry, Storage, shown
from paraspark.engine.base import Engine
from paraspark.io.arrow_columns import (
    ArrowColumn,
    Key,
    common_columns,
    keys_of,
    passes_through_spark,
    stand_in,
    with_derived,
    with_indexes,
)
from paraspark.io.arrow_files import (
    Batches,
    as_type,
    in_microseconds,
    is_sparks,
    open_parquet,
    parquet_schema,
    range_indexes,
    read_arrow,
    read_parquet,
    reading,
)
from paraspark.io.columns import DERIVED, numbered
from paraspark.io.records import Layout
from paraspark.io.sources import Source
from paraspark.io.staging import Originals, Parts
from paraspark.io.table import Table

# Spark's own name for where a row came from.
SPARKS_COLUMN = "_metadata"
MARK = b"PAR1"
# A file ends with its footer's length, in four bytes, and the mark.
TAIL_BYTES = 8


@dataclass(frozen=True)
class ColumnarReader:
    engine: Engine
    staging: str
    source: Source

    def read(self, layout: Layout) -> Table:
        """Its rows also have `file`."""
        source = self.source
        schemas, sizes = zip(*map(self._describe, source.files), strict=True)
        by_file = dict(zip(map(source.name_of, source.files), schemas, strict=True))
        # A file without rows may have any columns: pandas knows none for an empty frame.
        filled = {name: s for (name, s), n in zip(by_file.items(), sizes, strict=True) if n != 0}
        stored = common_columns(filled or by_file)
        if not stored:
            raise UserError(f"{source.name} is empty: it has no columns.")
        columns = with_derived(stored, layout, filled)
        if len(columns) > len(stored) or not self._suits_spark(list(filled.values()), columns):
            return self._staged(list(stored), columns)
        from paraspark.io.spark_sources import read_in_parallel

        self.engine.require_shared(source.files[0].path)
        return read_in_parallel(self.engine, source, sizes, {c.name: c.traits for c in columns})

    def _describe(self, file: Entry) -> tuple[pa.Schema, int | None]:
        if self.source.formats[0] == "parquet":
            return footer_of(self.engine.storage, file)
        with self._opened(file) as opened:
            return opened.schema, None

    def _suits_spark(self, schemas: Sequence[pa.Schema], columns: Sequence[ArrowColumn]) -> bool:
        kinds = {column.name: column.kind for column in columns}
        return (
            self.engine.name == "spark"
            and self.source.formats[0] == "parquet"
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
            self.engine.storage.local_copy(file.path) as path,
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
        seen = {name: stand_in(pa.nulls(0, column.kind)).type for name, column in named.items()}
        schema = pa.schema({"row": pa.int64(), "file": pa.int64(), **seen})
        parts = Parts(self.engine, f"{self.staging}/rows", schema, pa.schema(aside))
        # Spark can't open a result that has nanoseconds, so they stay only where a value has some.
        written = {name: in_microseconds(kind) for name, kind in aside.items()}
        for number, file in enumerate(self.source.files):
            for arrays in self._batches(file, keys, columns):
                values, size = dict(zip(names, arrays, strict=True)), len(arrays[0])
                places = np.arange(parts.count, parts.count + size), np.full(size, number)
                parts.add_columns([*places, *map(stand_in, arrays), *map(values.get, aside)])
                written |= {
                    n: aside[n] for n, kind in written.items() if not _fits(values[n], kind)
                }
        rows = parts.close()
        originals = Originals(pa.schema(written), parts.asides) if aside else None
        traits = {name: column.traits for name, column in named.items()}
        return Table(
            self.source.name, names, self.engine, rows, parts.count, 0, originals, traits=traits
        )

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


def footer_of(storage: Storage, file: Entry) -> tuple[pa.Schema, int]:
    """A Parquet file's schema and number of rows, without fetching the rest."""
    tail = storage.last_bytes(file, TAIL_BYTES) if file.size >= TAIL_BYTES else b""
    length = int.from_bytes(tail[: -len(MARK)], "little") + TAIL_BYTES
    if not tail.endswith(MARK) or len(MARK) + length > file.size:
        raise UserError(f"{shown(file.path)} is not a whole Parquet file.")
    with reading(shown(file.path), "Parquet"):
        footer = open_parquet(pa.BufferReader(MARK + storage.last_bytes(file, length)))
    return parquet_schema(footer), footer.metadata.num_rows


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
