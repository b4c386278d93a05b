"""The columns of Parquet or Arrow files that are read together, and what Spark gets of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from paraspark.errors import UserError, quoted
from paraspark.formats.arrow_files import range_indexes
from paraspark.formats.arrow_types import (
    SPARKS_UINT64,
    as_sparks,
    is_list,
    is_sparks,
    unstorable_part,
)
from paraspark.formats.header import ADDED, DERIVED, OWN, Traits
from paraspark.formats.json_lines import to_json
from paraspark.formats.nested_values import first_step, is_turn, turns_of, users_turns
from paraspark.formats.plain_values import plain_values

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
    keys = {file: keys_of(with_indexes(schema)) for file, schema in schemas.items()}
    for file, schema in schemas.items():
        for key, field in zip(keys[file], with_indexes(schema), strict=True):
            if part := unstorable_part(field.type):
                raise UserError(
                    f"Column {quoted(field.name)} of {file} holds {quoted(part)}, which no result "
                    "can. Save the file without it, or with another type."
                )
            first, first_file = fields.setdefault(key, (field, file))
            fields[key] = _widened(first, field, first_file, file), first_file
    indexes = {name for schema in schemas.values() for name in range_indexes(schema)}
    columns = {}
    for key, (field, _) in fields.items():
        lacking = next((file for file in schemas if key not in keys[file]), None)
        origin = ADDED if field.name in indexes or field.name.startswith(PANDAS_INDEX) else OWN
        columns[key] = _column(field.name, field.type, origin, lacking)
    return columns


def _widened(first: pa.Field, other: pa.Field, first_file: str, file: str) -> pa.Field:
    if first.type == other.type:
        return first
    try:
        both = [pa.schema([first]), pa.schema([other.with_name(first.name)])]
        return pa.unify_schemas(both, promote_options="permissive").field(0)
    except pa.ArrowException:
        raise UserError(
            f"Column {quoted(first.name)} is {quoted(other.type)} in {file}, but "
            f"{quoted(first.type)} in {first_file}. Files read together must agree."
        ) from None


def _column(name: str, kind: pa.DataType, origin: str, lacking: str | None) -> ArrowColumn:
    fields = dict(_fields(kind, name)) if types.is_nested(kind) else {}
    return ArrowColumn(name, kind, Traits(origin, fields, lacking=lacking))


def _fields(kind: pa.DataType, name: str) -> Iterator[tuple[str, bool]]:
    if types.is_struct(kind):
        for field in kind:
            yield from _fields(field.type, f"{name}.{field.name}")
    elif is_list(kind):
        yield from _fields(kind.value_type, f"{name}[]")
    else:
        yield name, kind == pa.string()


def with_derived(columns: Sequence[ArrowColumn], needed: Sequence[str]) -> list[ArrowColumn]:
    """Add the fields that are `needed` by dotted name, and the user's turns of each chat."""
    every, names = list(columns), [column.name for column in columns]
    for name in dict.fromkeys(needed):
        if (step := first_step(names, name)) and step[1]:
            parent = names.index(step[0])
            derive = partial(_field, dotted=step[1])
            with suppress(KeyError):
                kind = derive(pa.nulls(0, columns[parent].kind)).type
                column = _column(name, kind, DERIVED, columns[parent].traits.lacking)
                every.append(replace(column, parent=parent, derive=derive))
    chats = [(place, column) for place, column in enumerate(every) if _is_chats(column.kind)]
    for place, column in chats:
        every.append(
            ArrowColumn(turns_of(column.name), pa.string(), Traits(DERIVED), place, _turns)
        )
    return every


def _field(values: pa.Array, dotted: str) -> pa.Array:
    while dotted:
        kind = values.type
        if types.is_map(kind) and kind.key_type == pa.string():
            return pc.map_lookup(values, pa.scalar(dotted), "first")
        if not (step := types.is_struct(kind) and first_step(kind.names, dotted)):
            raise KeyError(dotted)
        values, dotted = pc.struct_field(values, kind.names.index(step[0])), step[1]
    return values


def _is_chats(kind: pa.DataType) -> bool:
    if is_list(kind):
        return types.is_struct(kind.value_type) and is_turn(kind.value_type.names)
    return types.is_struct(kind) and is_turn(kind.names) and all(is_list(f.type) for f in kind)


def _turns(chats: pa.Array) -> pa.Array:
    return pa.array(map(users_turns, plain_values(chats)), pa.string(), size=len(chats))


def passes_through_spark(kind: pa.DataType) -> bool:
    """Nested values need not: no step reads them."""
    return is_sparks(kind) and not types.is_nested(kind)


def likeness(values: pa.Array) -> pa.Array:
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
