"""The columns of Parquet or Arrow files that are read together, and what Spark gets of each."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from paraspark.core.errors import UserError, quoted
from paraspark.io.arrow_files import (
    SPARKS_UINT64,
    as_sparks,
    is_list,
    is_sparks,
    parts_of,
    range_indexes,
    unstorable_part,
)
from paraspark.io.chats import is_turn, turns_of, users_turns
from paraspark.io.columns import ADDED, DERIVED, OWN, USUAL_CHATS, Traits, is_content
from paraspark.io.json_output import plain_values, to_json
from paraspark.io.nested_values import field_of, first_step, json_of
from paraspark.io.records import Layout

PANDAS_INDEX = "__index_level_"

Key = tuple[str, int]
Derive = Callable[[pa.Array], pa.Array]


@dataclass(frozen=True)
class ArrowColumn:
    """A derived one is made by `derive` from the column at the place `parent`."""

    name: str
    kind: pa.DataType
    traits: Traits
    parent: int | None = None
    derive: Derive | None = None


def with_indexes(schema: pa.Schema) -> pa.Schema:
    return pa.schema([*schema, *(pa.field(name, pa.int64()) for name in range_indexes(schema))])


def keys_of(schema: pa.Schema) -> list[Key]:
    """What makes two files' columns the same: their names, but for letter case."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(str.casefold, schema.names):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def common_columns(schemas: Mapping[str, pa.Schema]) -> dict[Key, ArrowColumn]:
    """Every column of these files, in a type that holds each file's values."""
    fields: dict[Key, tuple[pa.Field, str]] = {}
    by_file = {file: _by_key(schema) for file, schema in schemas.items()}
    for file, own in by_file.items():
        for key, field in own.items():
            if (part := unstorable_part(field.type)) is not None:
                raise UserError(
                    f"Column {quoted(field.name)} of {file} holds {quoted(part)}, which no result "
                    "can. Save the file without it, or with another type."
                )
            first, first_file = fields.setdefault(key, (field, file))
            fields[key] = _widened(first, field, first_file, file), first_file
    indexes = {name for schema in schemas.values() for name in range_indexes(schema)}
    columns = {}
    for key, (field, _) in fields.items():
        lacking = next((file for file in schemas if key not in by_file[file]), None)
        origin = ADDED if field.name in indexes or field.name.startswith(PANDAS_INDEX) else OWN
        columns[key] = _column(field.name, field.type, origin, lacking)
    return columns


def _by_key(schema: pa.Schema) -> dict[Key, pa.Field]:
    whole = with_indexes(schema)
    return dict(zip(keys_of(whole), whole, strict=True))


def _widened(first: pa.Field, other: pa.Field, first_file: str, file: str) -> pa.Field:
    if first.type == other.type:
        return first
    with suppress(pa.ArrowException):
        both = [pa.schema([first]), pa.schema([other.with_name(first.name)])]
        wide = pa.unify_schemas(both, promote_options="permissive").field(0)
        # Arrow would also make floats of decimals, and bytes of texts.
        if all(
            sum(map(test, parts_of(wide.type))) >= sum(map(test, parts_of(field.type)))
            for test in (types.is_decimal, types.is_string)
            for field in (first, other)
        ):
            return wide
    raise UserError(
        f"Column {quoted(first.name)} is {quoted(other.type)} in {file}, but "
        f"{quoted(first.type)} in {first_file}. Files read together must agree."
    )


def _column(name: str, kind: pa.DataType, origin: str, lacking: str | None) -> ArrowColumn:
    is_nested = types.is_nested(kind) or isinstance(kind, pa.JsonType)
    fields = dict(_fields(kind, name)) if is_nested else {}
    return ArrowColumn(name, kind, Traits(origin, fields, lacking=lacking))


def _fields(kind: pa.DataType, name: str) -> Iterator[tuple[str, bool]]:
    if types.is_struct(kind):
        for field in kind:
            yield from _fields(field.type, f"{name}.{field.name}")
    elif is_list(kind):
        yield from _fields(kind.value_type, f"{name}[]")
    else:
        yield name, kind == pa.string()


def with_derived(
    stored: Mapping[Key, ArrowColumn], layout: Layout, schemas: Mapping[str, pa.Schema]
) -> list[ArrowColumn]:
    """Add the fields that are needed by dotted name, the user's turns of each chat, and the JSON
    of the nested values that may be part of a row's text."""
    every, names = list(stored.values()), [column.name for column in stored.values()]
    for name in dict.fromkeys(layout.needed):
        if (step := first_step(names, name)) and step[1]:
            key = list(stored)[parent := names.index(step[0])]
            derive = partial(_field, dotted=step[1])
            if (kind := _derived_kind(every[parent].kind, derive)) is not None:
                parents = {file: _by_key(schema).get(key) for file, schema in schemas.items()}
                lacking = (
                    f
                    for f, p in parents.items()
                    if p is None or _derived_kind(p.type, derive) is None
                )
                column = _column(name, kind, DERIVED, next(lacking, None))
                every.append(replace(column, parent=parent, derive=derive))
    for place, column in enumerate(every[:]):
        made: dict[str, Derive] = {}
        if _is_chats(column):
            every[place] = replace(column, traits=replace(column.traits, chats=True))
            made[turns_of(column.name)] = _turns
        if layout.whole_rows and (made or (column.traits.fields and is_content(column.name))):
            made[json_of(column.name)] = _as_json
        every += (ArrowColumn(n, pa.string(), Traits(DERIVED), place, f) for n, f in made.items())
    return every


def _derived_kind(parent: pa.DataType, derive: Derive) -> pa.DataType | None:
    try:
        return derive(pa.nulls(0, parent)).type
    except KeyError:
        return None


def _field(values: pa.Array, dotted: str) -> pa.Array:
    while dotted:
        kind = values.type
        if isinstance(kind, pa.JsonType):
            return pa.array([_json_field(v, dotted) for v in _decoded(values)], pa.string())
        if types.is_map(kind) and kind.key_type == pa.string():
            return pc.map_lookup(values, pa.scalar(dotted), "first")
        if not (step := types.is_struct(kind) and first_step(kind.names, dotted)):
            raise KeyError(dotted)
        values, dotted = pc.struct_field(values, kind.names.index(step[0])), step[1]
    return values


def _is_chats(column: ArrowColumn) -> bool:
    kind = column.kind
    if isinstance(kind.value_type if is_list(kind) else kind, pa.JsonType):
        return column.name.casefold() in USUAL_CHATS
    if is_list(kind):
        return types.is_struct(kind.value_type) and is_turn(kind.value_type.names)
    return types.is_struct(kind) and is_turn(kind.names) and all(is_list(f.type) for f in kind)


def _turns(chats: pa.Array) -> pa.Array:
    return pa.array(map(users_turns, _decoded(chats)), pa.string(), size=len(chats))


def _as_json(values: pa.Array) -> pa.Array:
    return pa.array([v if v is None else to_json(v) for v in _decoded(values)], pa.string())


def _decoded(values: pa.Array) -> list[Any]:
    plain, kind = plain_values(values), values.type
    has_json = any(isinstance(part, pa.JsonType) for part in parts_of(kind))
    return [_parsed(value, kind) for value in plain] if has_json else plain


def _parsed(value: Any, kind: pa.DataType) -> Any:
    """Hugging Face saves whatever varies in shape as JSON, at any depth."""
    if value and isinstance(kind, pa.JsonType):
        with suppress(ValueError):
            return json.loads(value)
    elif value and is_list(kind):
        return [_parsed(item, kind.value_type) for item in value]
    elif value and types.is_struct(kind):
        return {field.name: _parsed(value[field.name], field.type) for field in kind}
    return value


def _json_field(value: Any, dotted: str) -> str | None:
    with suppress(KeyError):
        if isinstance(inner := field_of(value, dotted), dict | list):
            raise UserError(f"The field {quoted(dotted)} holds nested values, not one a row.")
        return inner if inner is None or type(inner) is str else to_json(inner)
    return None


def passes_through_spark(kind: pa.DataType) -> bool:
    """Nested values need not: no step reads them."""
    return is_sparks(kind) and not types.is_nested(kind)


def stand_in(values: pa.Array) -> pa.Array:
    """As near as Spark can hold: enough to serve as a text, an id, a label or a date."""
    kind = values.type
    if types.is_nested(kind):
        return pa.nulls(len(values), pa.list_(pa.string()))
    if is_sparks(kind):
        return values.cast(as_sparks(kind))
    if types.is_timestamp(kind):
        instants = values.cast(pa.timestamp(kind.unit, kind.tz and "UTC"))
        return instants.cast(pa.string() if kind.unit == "ns" else as_sparks(kind))
    wider = {pa.uint64(): SPARKS_UINT64, pa.float16(): pa.float32()}
    if kind in wider or types.is_duration(kind):
        return values.cast(wider.get(kind, pa.int64()))
    texts = (v if v is None or type(v) is str else to_json(v) for v in plain_values(values))
    return pa.array(list(texts), pa.string())
