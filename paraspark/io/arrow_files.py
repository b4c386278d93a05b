"""Parquet, Arrow and Feather files, and which of their types Spark carries unchanged."""

import json
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather, types

from paraspark.core.errors import UserError

SPARKS_UINT64 = pa.decimal128(20, 0)
SPARKS_DIGITS = 38
UTC_NAMES = (None, "UTC")
TEXTS = (pa.string(), pa.large_string(), pa.string_view())
BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
WIDER = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64()}
AS_THEY_ARE = (pa.bool_(), pa.float32(), pa.float64(), pa.date32(), *WIDER, *TEXTS, *BYTES)

BATCH_ROWS = 1024
READ_BYTES = 1 << 20
ROW_GROUP_BYTES = 16 << 20
# Parquet's INTERVAL, which DuckDB writes and Arrow would give as twelve bytes.
INTERVAL = pa.struct(dict.fromkeys(("months", "days", "milliseconds"), pa.uint32()))


def is_list(kind: pa.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def parts_of(kind: pa.DataType) -> Iterator[pa.DataType]:
    """The type, and every type inside it."""
    yield kind
    if types.is_dictionary(kind):
        yield from parts_of(kind.value_type)
    for place in range(kind.num_fields):
        yield from parts_of(kind.field(place).type)


def with_leaves(
    kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType], *, decode: bool = True
) -> pa.DataType:
    """The same nesting around other types."""

    def changed(field: pa.Field) -> pa.Field:
        return field.with_type(with_leaves(field.type, change, decode=decode))

    if types.is_dictionary(kind):
        values = with_leaves(kind.value_type, change, decode=decode)
        return values if decode else pa.dictionary(kind.index_type, values)
    if types.is_struct(kind):
        return pa.struct(map(changed, kind))
    if types.is_map(kind):
        return pa.map_(changed(kind.key_field), changed(kind.item_field))
    # A list of fixed size that is null can't be read back from Parquet.
    return pa.list_(changed(kind.value_field)) if is_list(kind) else change(kind)


def is_sparks(kind: pa.DataType) -> bool:
    """Whether Spark reads it from Parquet, and writes the same values back."""
    return all(map(_is_sparks_part, parts_of(kind)))


def _is_sparks_part(kind: pa.DataType) -> bool:
    if types.is_struct(kind):
        return 0 < len({name.casefold() for name in kind.names}) == kind.num_fields
    if types.is_timestamp(kind):
        return kind.unit != "ns" and kind.tz in UTC_NAMES
    if types.is_decimal(kind):
        return 0 <= kind.scale <= kind.precision <= SPARKS_DIGITS
    is_around = is_list(kind) or types.is_map(kind) or types.is_dictionary(kind)
    return is_around or types.is_signed_integer(kind) or kind in AS_THEY_ARE


def as_sparks(kind: pa.DataType) -> pa.DataType:
    """What Spark makes of a type that `is_sparks`."""

    def leaf(kind: pa.DataType) -> pa.DataType:
        if types.is_timestamp(kind):
            return pa.timestamp("us", kind.tz and "UTC")
        if types.is_decimal(kind):
            return pa.decimal128(kind.precision, kind.scale)
        return WIDER.get(kind, _usual(kind))

    return with_leaves(kind, leaf)


def in_delta(kind: pa.DataType) -> pa.DataType | None:
    """The type in which Delta Lake holds the same values, if it has one."""
    wider = {pa.uint64(): SPARKS_UINT64, pa.float16(): pa.float32(), pa.null(): pa.string()}

    def leaf(kind: pa.DataType) -> pa.DataType:
        is_instant = types.is_timestamp(kind) and kind.tz
        return pa.timestamp(kind.unit, "UTC") if is_instant else wider.get(kind, kind)

    return as_sparks(nearest) if is_sparks(nearest := with_leaves(kind, leaf)) else None


def storable(kind: pa.DataType, *, decode: bool = True) -> pa.DataType:
    """One type for those that hold the same values in other ways."""
    return with_leaves(kind, _usual, decode=decode)


def _usual(kind: pa.DataType) -> pa.DataType:
    if types.is_timestamp(kind) and kind.tz in ("Etc/UTC", "+00:00"):
        return pa.timestamp(kind.unit, "UTC")
    return pa.string() if kind in TEXTS else pa.binary() if kind in BYTES else kind


def in_microseconds(kind: pa.DataType) -> pa.DataType:
    def leaf(kind: pa.DataType) -> pa.DataType:
        is_finer = types.is_timestamp(kind) and kind.unit == "ns"
        return pa.timestamp("us", kind.tz) if is_finer else kind

    return with_leaves(kind, leaf)


def unstorable_part(kind: pa.DataType) -> pa.DataType | None:
    """Arrow files can hold types that Parquet, and so a result, can't."""
    tests: list[Callable[[pa.DataType], bool]] = [
        *(types.is_union, types.is_interval, types.is_run_end_encoded),
        *(types.is_list_view, types.is_large_list_view, pa.struct([]).equals),
    ]
    return next((part for part in parts_of(kind) if any(test(part) for test in tests)), None)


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
    if any(map(types.is_dictionary, parts_of(values.type))):
        # Arrow can't decode a dictionary of views, which Polars writes.
        values = values.cast(storable(values.type, decode=False))
    return values.cast(kind)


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
