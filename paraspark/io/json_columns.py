"""Columns from JSON objects that need not agree."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from math import isnan
from pathlib import Path
from typing import Any

from paraspark.core.errors import UserError, quoted
from paraspark.io.chats import is_chat, turns_of, users_turns
from paraspark.io.columns import DERIVED, OWN, Traits
from paraspark.io.json_input import SAMPLED_VALUES, open_objects
from paraspark.io.json_output import to_json
from paraspark.io.nested_values import field_of, fields_in
from paraspark.io.records import Grid, Layout, Record, column_key

MAX_KEYS = 1000
SAMPLED_FIELDS = 100


@dataclass
class _Column:
    """`kinds` are the types of its values, but for null and NaN."""

    name: str
    origin: str
    kinds: set[type] = field(default_factory=set)
    has_long_integer: bool = False
    holds_chats: bool = False
    nested: int = 0
    nested_at: str = ""
    fields: dict[str, bool] = field(default_factory=dict)
    last_file: str = ""
    lacking: str | None = None

    def learn(self, value: Any, file: str, line: int) -> None:
        kind = type(value)
        if value is not None and not _is_nan(value):
            self.kinds.add(object if kind is int and abs(value) >= 2**63 else kind)
        self.has_long_integer |= kind is int and abs(value) > 2**53
        if kind in (dict, list):
            self.holds_chats = self.holds_chats or is_chat(value)
            self.nested, self.nested_at = self.nested + 1, self.nested_at or f"{file}, line {line}"
            if self.nested <= SAMPLED_VALUES:
                for name, inner in islice(fields_in(value, self.name), SAMPLED_FIELDS):
                    self.fields[name] = self.fields.get(name) or isinstance(inner, str)
        self.last_file = file

    @property
    def kind(self) -> type:
        """Numbers and booleans keep their type where a column has one; the rest is text."""
        if self.kinds == {int, float} and not self.has_long_integer:
            return float
        return next(iter(self.kinds)) if self.kinds in ({int}, {float}, {bool}) else str

    @property
    def is_recast(self) -> bool:
        """Whether `kind` changes some of its values."""
        return self.origin == OWN and bool(self.kinds - {self.kind})


class JsonColumns:
    """`learn` each file, then `read` each. A row's cells are one for each of `names`, and then the
    JSON text of each that is `recast`."""

    def __init__(self, layout: Layout, *, joins_alike: bool = True) -> None:
        self._layout, self._joins_alike = layout, joins_alike
        self._dotted = [name for name in dict.fromkeys(layout.needed) if "." in name]
        self._by_key: dict[str, _Column] = {}
        self._columns: list[_Column] = []
        self._first_file: str | None = None
        self.objects = 0

    def learn(self, path: Path, name: str) -> bool:
        """False if keys that were taken for one column, such as id and _id, meet in a row. All
        must then be learned anew, without `joins_alike`."""
        before = self.objects
        with open_objects(path, name, self._layout) as objects:
            for record, row in objects:
                self.objects += not record.fault
                for key, value in self._with_fields(row).items():
                    column = self._by_key.get(key) or self._add(key, row, name)
                    column.learn(value, name, record.line)
                    column.origin = OWN if key in row else column.origin
                if len(self._by_key) > len(self._columns) and len(
                    {self._by_key[key].name for key in row}
                ) < len(row):
                    return False
        self._columns.sort(key=lambda column: column.origin != OWN)
        if self.objects > before:
            self._first_file = self._first_file or name
            for column in self._columns:
                column.lacking = column.lacking or (name if column.last_file != name else None)
        return True

    def _with_fields(self, row: dict[str, Any]) -> dict[str, Any]:
        for name in self._dotted:
            if name not in row and not any(key.casefold() == name.casefold() for key in row):
                with suppress(KeyError):
                    row = row | {name: field_of(row, name)}
        return row

    def _add(self, key: str, row: dict[str, Any], file: str) -> _Column:
        if len(self._by_key) == MAX_KEYS:
            raise UserError(
                f"{file} has more than {MAX_KEYS:,} different keys, up to {quoted(key)}."
            )
        alike = (c for c in self._columns if column_key(c.name) == column_key(key))
        column = next((c for c in alike if self._joins_alike and c.name not in row), None)
        if column is None:
            self._columns.append(column := _Column(key, DERIVED, lacking=self._first_file))
        self._by_key[key] = column
        return column

    @property
    def _chats(self) -> list[_Column]:
        return [column for column in self._columns if column.holds_chats]

    @property
    def names(self) -> list[str]:
        names = [c.name for c in self._columns] + [turns_of(c.name) for c in self._chats]
        return names or list(dict.fromkeys(self._layout.needed))  # No rows, so no keys either.

    @property
    def kinds(self) -> list[type]:
        kinds = [column.kind for column in self._columns]
        return kinds + [str] * (len(self.names) - len(kinds))

    @property
    def recast(self) -> list[int]:
        return [place for place, column in enumerate(self._columns) if column.is_recast]

    @property
    def traits(self) -> list[Traits]:
        traits = [
            Traits(c.origin, c.fields, c.nested_at, c.lacking, c.holds_chats) for c in self._columns
        ]
        return traits + [Traits(DERIVED) for _ in self._chats]

    @contextmanager
    def read(self, path: Path, name: str, layout: Layout) -> Iterator[Grid]:
        places = {id(column): place for place, column in enumerate(self._columns)}
        place_of = {key: places[id(column)] for key, column in self._by_key.items()}
        chats = [places[id(column)] for column in self._chats]
        kinds, recast = self.kinds, self.recast

        def filled(record: Record, row: dict[str, Any]) -> Record:
            if record.fault:
                return record
            values: list[Any] = [None] * (len(kinds) - len(chats))
            for key, value in self._with_fields(row).items():
                if value is not None:
                    values[place_of[key]] = value
            values += [users_turns(values[place]) for place in chats]
            cells = list(map(_as_kind, values, kinds))
            for place in recast:
                is_done = cells[place] is None or isinstance(values[place], dict | list)
                cells.append(cells[place] if is_done else to_json(values[place]))
            return Record(record.line, cells)

        with open_objects(path, name, layout) as objects:
            yield Grid(self.names, (filled(*each) for each in objects))


def _is_nan(value: Any) -> bool:
    return type(value) is float and isnan(value)


def _as_kind(value: Any, kind: type) -> Any:
    if value is None or type(value) is kind:
        return value
    if _is_nan(value):
        return None  # pandas writes a gap as NaN.
    return float(value) if kind is float else to_json(value)
