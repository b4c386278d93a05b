"""Arrow's values as strict JSON, with nothing lost. Python's own dates end at the year 9999 and at
microseconds, so times are spelled from their integers."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from paraspark.io.arrow_files import SPARKS_UINT64, is_list

# JSON allows these as they are, but many readers take them for the end of a line.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
DAY_SECONDS = 86_400
CYCLE_DAYS, CYCLE_YEARS = 146_097, 400  # The calendar repeats itself after these.
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class JsonText:
    """A value that is JSON already."""

    def __init__(self, text: str) -> None:
        self.text = text


def to_json(value: Any) -> str:
    """JSON has no NaN or infinity. They become "NaN", "Infinity" and "-Infinity", which Spark,
    JavaScript and Python's `float` read as those. A Decimal is a number with all of its digits."""
    try:
        return ENCODER.encode(value)
    except (TypeError, ValueError):
        return _by_parts(value)


def as_document(value: object) -> str:
    """For files that people read too, such as `run.json`."""
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _by_parts(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{ENCODER.encode(k)}: {_by_parts(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_by_parts, value))}]"
    if isinstance(value, JsonText):
        return value.text
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, float) and not isfinite(value):
        return f'"{json.dumps(value)}"'
    return ENCODER.encode(value)


def write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            line = to_json(row)
            file.write(f"{line if line.isascii() else line.translate(LINE_BREAKS)}\n")


def plain_values(values: pa.Array) -> list[Any]:
    """Times are ISO 8601, bytes are base64, a decimal is a string of its digits, and a map is a
    list of pairs."""
    kind = values.type
    if isinstance(kind, pa.UuidType):
        return _each(str, values)
    if isinstance(kind, pa.Bool8Type):
        return list(values.to_pylist())
    if getattr(kind, "extension_name", None) == "pandas.period":
        return [None if p is pd.NaT else str(p) for p in values.to_pandas()]
    if isinstance(kind, pa.BaseExtensionType):
        return plain_values(values.storage)
    if types.is_dictionary(kind):
        return plain_values(values.dictionary_decode())
    if types.is_nested(kind):
        return _nested(values)
    if types.is_decimal(kind):
        return _each(int if kind == SPARKS_UINT64 else "{:f}".format, values)
    if spell := _speller(kind):
        return _each(spell, values.view(pa.int64() if kind.bit_width == 64 else pa.int32()))
    wide = values.cast(pa.float32()) if types.is_float16(kind) else values
    return [b64encode(v).decode() if type(v) is bytes else v for v in wide.to_pylist()]


def _each(change: Callable[[Any], Any], values: pa.Array) -> list[Any]:
    return [None if value is None else change(value) for value in values.to_pylist()]


def _nested(values: pa.Array) -> list[Any]:
    kind = values.type
    if types.is_map(kind):
        entries = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        return [row and [list(entry.values()) for entry in row] for row in _nested(entries)]
    if is_list(kind):
        items = iter(plain_values(values.flatten()))
        return _each(lambda size: list(islice(items, size)), pc.list_value_length(values))
    columns = [plain_values(field) for field in values.flatten()]
    rows = zip(values.is_valid().to_pylist(), *columns, strict=True)
    return [dict(zip(kind.names, row, strict=True)) if valid else None for valid, *row in rows]


def _speller(kind: pa.DataType) -> Callable[[int], str] | None:
    if types.is_date(kind):
        return _date if types.is_date32(kind) else lambda ms: _date(ms // 1000 // DAY_SECONDS)
    if types.is_time(kind):
        return partial(_time, second=TICKS[kind.unit])
    if types.is_duration(kind):
        return partial(_duration, second=TICKS[kind.unit])
    if types.is_timestamp(kind):
        return partial(_timestamp, second=TICKS[kind.unit], zone=_zone(kind.tz))
    return None


def _zone(name: str | None) -> Any:
    try:
        return name and pa.lib.string_to_tzinfo(name)
    except pa.ArrowInvalid:  # Unknown here. The instant is still right.
        return UTC


def _date(days: int) -> str:
    cycles, rest = divmod(days, CYCLE_DAYS)
    day = date.fromordinal(EPOCH.toordinal() + rest)
    year = day.year + cycles * CYCLE_YEARS
    return f"{year:{'04' if 0 <= year <= 9999 else '+07'}}-{day.month:02}-{day.day:02}"


def _fraction(ticks: int, second: int) -> str:
    nanoseconds = f".{ticks % second * (TICKS['ns'] // second):09}"
    return nanoseconds.removesuffix(".000000000").removesuffix("000")


def _time(ticks: int, second: int) -> str:
    minutes, seconds = divmod(ticks // second, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{_fraction(ticks, second)}"


def _duration(ticks: int, second: int) -> str:
    return f"PT{'-' * (ticks < 0)}{abs(ticks) // second}{_fraction(abs(ticks), second)}S"


def _timestamp(ticks: int, second: int, zone: Any) -> str:
    minutes = _offset_minutes(ticks // second, zone) if zone else 0
    days, rest = divmod(ticks + minutes * 60 * second, DAY_SECONDS * second)
    offset = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return f"{_date(days)}T{_time(rest, second)}{offset if zone else ''}"


def _offset_minutes(seconds: int, zone: Any) -> int:
    """UTC stands in outside the years 1 to 9999, and for old offsets that have seconds."""
    try:
        offset = (EPOCH + timedelta(seconds=seconds)).astimezone(zone).utcoffset()
    except OverflowError:
        return 0
    minutes, rest = divmod(offset or timedelta(), timedelta(minutes=1))
    return 0 if rest else minutes
