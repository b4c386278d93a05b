"""Parquet, Arrow and Feather files, a batch of rows at a time."""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from paraspark.errors import UserError
from paraspark.formats.arrow_types import storable, with_leaves

BATCH_ROWS = 1024
READ_BYTES = 1 << 20
ROW_GROUP_BYTES = 16 << 20
# Parquet's INTERVAL, which DuckDB writes and Arrow would give as twelve bytes.
INTERVAL = pa.struct(dict.fromkeys(("months", "days", "milliseconds"), pa.uint32()))


@dataclass(frozen=True)
class Batches:
    """A file's rows. Their types are `storable`."""

    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise UserError(f"{name} is not a whole {kind} file: {reason}.") from None


def open_parquet(file: Any) -> pq.ParquetFile:
    """Spark's INT96 timestamps hold any year, and would overflow as nanoseconds."""
    return pq.ParquetFile(
        file, coerce_int96_timestamp_unit="us", buffer_size=READ_BYTES, pre_buffer=False
    )


def parquet_schema(file: pq.ParquetFile) -> pa.Schema:
    """With the meaning that Arrow leaves out: an INT96 is an instant, and an INTERVAL has parts."""
    leaves = list(file.schema)
    timestamps = (
        x for x in leaves if x.physical_type == "INT96" or x.logical_type.type == "TIMESTAMP"
    )
    intervals = {leaf.path for leaf in leaves if leaf.converted_type == "INTERVAL"}

    def meant(kind: pa.DataType) -> pa.DataType:
        is_int96 = pa.types.is_timestamp(kind) and next(timestamps).physical_type == "INT96"
        return pa.timestamp(kind.unit, kind.tz or "UTC") if is_int96 else kind

    stored = file.schema_arrow
    # Another program may have changed the rows, and left pandas' note on its index as it was.
    is_stale = any(len(index) != file.metadata.num_rows for index in range_indexes(stored).values())
    kinds = (INTERVAL if f.name in intervals else with_leaves(f.type, meant) for f in stored)
    return pa.schema(
        zip(stored.names, map(storable, kinds), strict=True), None if is_stale else stored.metadata
    )


@contextmanager
def read_parquet(path: Path, name: str, *, rows: int = BATCH_ROWS) -> Iterator[Batches]:
    with reading(name, "Parquet"):
        file = open_parquet(path)
    with file:
        schema = parquet_schema(file)
        yield Batches(schema, _typed(file.iter_batches(rows), schema, name, "Parquet"))


@contextmanager
def read_arrow(path: Path, name: str) -> Iterator[Batches]:
    """Arrow's file format, which is Feather's second; its stream format; or Feather's first."""
    with pa.OSFile(str(path)) as file:
        with reading(name, "Arrow"):
            start = file.read_at(6, 0)
            file.seek(0)
            if start == b"ARROW1":
                reader = pa.ipc.open_file(file)
                batches = _batches_in(reader)
            elif start.startswith(b"FEA1"):
                batches = reader = feather.read_table(path, memory_map=True).to_reader()
            else:
                batches = reader = pa.ipc.open_stream(file)
        fields = [(field.name, storable(field.type)) for field in reader.schema]
        schema = pa.schema(fields, reader.schema.metadata)
        if indexes := range_indexes(schema).values():
            with reading(name, "Arrow"):
                rows = sum(map(len, _batches_in(reader))) if start == b"ARROW1" else None
            schema = schema if all(len(i) == rows for i in indexes) else schema.remove_metadata()
        yield Batches(schema, _typed(batches, schema, name, "Arrow"))


def _batches_in(reader: pa.RecordBatchFileReader) -> Iterator[pa.RecordBatch]:
    return map(reader.get_batch, range(reader.num_record_batches))


def _typed(
    batches: Iterator[pa.RecordBatch], schema: pa.Schema, name: str, kind: str
) -> Iterator[pa.RecordBatch]:
    with reading(name, kind):
        for whole in batches:
            for start in range(0, len(whole), BATCH_ROWS):
                columns = whole.slice(start, BATCH_ROWS).columns
                yield pa.record_batch(list(map(as_type, columns, schema.types)), schema=schema)


def as_type(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if kind == INTERVAL and values.type == pa.binary(12):
        return pa.array([v and struct.unpack("<3I", v) for v in values.to_pylist()], INTERVAL)
    if values.type == kind:
        return values
    # Arrow can't decode a dictionary of views, which Polars writes.
    return values.cast(storable(values.type, decode=False)).cast(kind)


def write_parquet(path: Path, tables: Iterator[pa.Table]) -> None:
    """There must be a first table, whose schema all have."""
    group, size = [next(tables)], 0
    with pq.ParquetWriter(path, group[0].schema) as file:
        for table in tables:
            if size > ROW_GROUP_BYTES:
                file.write_table(pa.concat_tables(group))
                group, size = [], 0
            group.append(table)
            size += table.nbytes
        file.write_table(pa.concat_tables(group))


def range_indexes(schema: pa.Schema) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers only as a note. These have a name."""
    with suppress(KeyError, TypeError, ValueError):
        indexes = json.loads((schema.metadata or {})[b"pandas"])["index_columns"]
        return {
            str(index["name"]): range(index["start"], index["stop"], index["step"])
            for index in indexes
            if isinstance(index, dict) and index["name"] not in (None, *schema.names)
        }
    return {}
