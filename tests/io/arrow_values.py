"""Seeded columns of Arrow's types, and reading their text back by means other than paraspark's."""

import base64
import re
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
from pyarrow import types

# The oldest pyarrow writes no view to Parquet, and no null struct over a list that has items.
IS_OLDEST = pa.__version__.startswith("19.")
VIEW = pa.large_string() if IS_OLDEST else pa.string_view()
SPARKS = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint32()),
    *(pa.float32(), pa.float64(), pa.decimal128(38, 10), pa.decimal128(9, 0), pa.date32()),
    *(pa.string(), pa.large_string(), pa.binary(), pa.dictionary(pa.int32(), pa.string())),
    *(pa.timestamp("us", "UTC"), pa.timestamp("us"), pa.timestamp("ms")),
]
OTHERS = [
    *(pa.null(), pa.uint64(), pa.float16(), pa.decimal256(60, 20), pa.binary(3), pa.uuid()),
    *(pa.timestamp("ns"), pa.timestamp("ns", "Asia/Amman"), pa.timestamp("us", "-03:30")),
    *(pa.timestamp("ms", "Europe/Madrid"), pa.time32("ms"), pa.time64("ns"), pa.duration("ns")),
    VIEW,
]
TEXTS = ["", " ", "NA", 'a,"b"\r\n\\', "نعم\u2028", "007"]
FLOATS = [0.0, -0.0, 0.1, 1e-7, 65504.0, float("nan"), float("inf"), float("-inf")]
YEAR_SECONDS = 31_556_952
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def table_of(leaves, random, size):
    """A column of each type, and one that nests each in some way. A fifth of all is null."""
    columns = [column_of(kind, random, size) for kind in leaves]
    columns += [_nested(kind, random, size, random.randint(1, 2)) for kind in leaves]
    return pa.table({f"v{number}": column for number, column in enumerate(columns)})


def _gaps(random, size):
    return pa.array([random.random() < 0.2 for _ in range(size)], pa.bool_())


def _nested(kind, random, size, depth):
    if not depth:
        return column_of(kind, random, size)
    shape, gaps = random.choice(["list", "struct", "map"]), _gaps(random, size)
    if shape == "struct":
        fields = [_nested(kind, random, size, depth - 1), column_of(pa.int8(), random, size)]
        return pa.StructArray.from_arrays(
            fields, ["a b", "c.d"], mask=None if IS_OLDEST and depth > 1 else gaps
        )
    sizes = [0 if gap else random.randint(0, 2) for gap in gaps.to_pylist()]
    offsets = pa.array(np.cumsum([0, *sizes]), pa.int32())
    items = _nested(kind, random, sum(sizes), depth - 1)
    if shape == "list":
        return pa.ListArray.from_arrays(offsets, items, mask=gaps)
    keys = pa.array([f"k{number}" for number in range(len(items))], pa.string())
    return pa.MapArray.from_arrays(offsets, keys, items, mask=gaps)


def column_of(kind, random, size):
    values = [None if gap else _value(kind, random) for gap in _gaps(random, size).to_pylist()]
    return (
        pa.array(values, pa.float32()).cast(kind)
        if kind == pa.float16()
        else pa.array(values, kind)
    )


def _value(kind, random):
    def between(low, high):
        return random.choice([low, high, random.randint(low, high), random.randint(low, high)])

    if types.is_integer(kind):
        limits = np.iinfo(kind.to_pandas_dtype())
        return between(int(limits.min), int(limits.max))
    if types.is_timestamp(kind) or types.is_duration(kind):
        most = min(2**63 - 1, 12_000 * YEAR_SECONDS * TICKS[kind.unit])
        return random.choice([between(-most, most), random.randint(0, most // 200)])
    if types.is_time(kind):
        return between(0, 86_400 * TICKS[kind.unit] - 1)
    if types.is_date(kind):
        return between(-4_000_000, 4_000_000)
    if types.is_decimal(kind):
        return Decimal(f"{between(1 - 10**kind.precision, 10**kind.precision - 1)}e-{kind.scale}")
    if types.is_floating(kind):
        return random.choice(FLOATS)
    if kind in (pa.binary(), pa.binary(3), pa.uuid()):
        return random.randbytes(16 if kind == pa.uuid() else 3)
    return {pa.null(): None, pa.bool_(): random.random() < 0.5}.get(kind, random.choice(TEXTS))


def exact(scalar):
    """Comparable whatever its width, and in nanoseconds if it is a time."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if types.is_dictionary(kind):
        return exact(scalar.value)
    if types.is_map(kind):
        return [[exact(entry[0]), exact(entry[1])] for entry in scalar.values]
    if types.is_struct(kind):
        return {name: exact(value) for name, value in scalar.items()}
    if types.is_nested(kind):
        return [exact(item) for item in scalar.values]
    if types.is_temporal(kind):
        ticks = scalar.value * (1 if types.is_date(kind) else 10**9 // TICKS[kind.unit])
        return (ticks, bool(kind.tz)) if types.is_timestamp(kind) else ticks
    return repr(float(scalar.as_py())) if types.is_floating(kind) else scalar.as_py()


def from_text(value, kind):
    """What JSON or a CSV cell holds, as `exact` would give it."""
    if value is None:
        return None
    if types.is_map(kind):
        return [[key, from_text(item, kind.item_type)] for key, item in value]
    if types.is_struct(kind):
        return {field.name: from_text(value[field.name], field.type) for field in kind}
    if types.is_nested(kind):
        return [from_text(item, kind.value_type) for item in value]
    if types.is_temporal(kind):
        return _ticks(value, kind)
    parsers = [
        (types.is_floating, lambda text: repr(float(text))),
        (types.is_decimal, Decimal),
        (types.is_integer, int),
        (types.is_boolean, lambda text: {"true": True, "false": False}.get(text, text)),
        (pa.uuid().equals, uuid.UUID),
        (lambda kind: kind in (pa.binary(), pa.binary(3)), base64.b64decode),
    ]
    return next((parse(value) for fits, parse in parsers if fits(kind)), value)


def _ticks(text, kind):
    if types.is_date(kind):
        return int(np.datetime64(text, "D").astype(int))
    if types.is_duration(kind):
        return int(Decimal(re.fullmatch(r"PT(.*)S", text)[1]) * 10**9)
    text = f"1970-01-01T{text}" if types.is_time(kind) else text
    whole, fraction, sign, hours, minutes = re.fullmatch(
        r"(.*T\d\d:\d\d:\d\d)(\.\d+)?(?:([+-])(\d\d):(\d\d))?", text
    ).groups()
    offset = int(f"{sign}1") * (int(hours) * 3600 + int(minutes) * 60) if sign else 0
    seconds = int(np.datetime64(whole, "s").astype(int)) - offset
    ticks = seconds * 10**9 + int(Decimal(fraction or 0) * 10**9)
    return ticks if types.is_time(kind) else (ticks, bool(sign))
