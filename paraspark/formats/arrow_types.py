"""Which of Arrow's types Spark carries unchanged, and which Parquet can store."""

from collections.abc import Callable, Iterator

import pyarrow as pa
from pyarrow import types

SPARKS_UINT64 = pa.decimal128(20, 0)
SPARKS_DIGITS = 38
UTC_NAMES = (None, "UTC")
TEXTS = (pa.string(), pa.large_string(), pa.string_view())
BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
WIDER = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64()}
AS_THEY_ARE = (pa.bool_(), pa.float32(), pa.float64(), pa.date32(), *WIDER, *TEXTS, *BYTES)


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
