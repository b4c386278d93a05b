"""JSON files: their objects one at a time, and columns from rows that need not agree."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice
from math import isfinite, isnan
from pathlib import Path
from typing import Any

from paraspark.core.errors import UserError, quoted
from paraspark.io.chats import is_chat, turns_of, users_turns
from paraspark.io.columns import DERIVED, OWN, Traits
from paraspark.io.json_output import to_json
from paraspark.io.nested_values import field_of, fields_in
from paraspark.io.records import MAX_LINE_CHARACTERS, Grid, Layout, Record, column_key, open_lines

PIECE_CHARACTERS = 1 << 20
# An array of objects, or a value that is spread over lines.
NOT_BY_LINE = re.compile(r"\s*(\[\s*[{\]]|[\[{][ \t]*[\r\n])")
SPACE = re.compile(r"[ \t\r\n\ufeff]*")
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
FLOAT_DIGITS = 17
# The longest token that the end of a piece can cut and leave to look like a mistake: "-Infinity".
CUT_TOKEN = 9

Row = tuple[Record, dict[str, Any]]

MAX_KEYS = 1000
# The fields of a nested column are learned from this many of its values.
SAMPLED_VALUES = 20
SAMPLED_FIELDS = 100


def _number(literal: str) -> float | Decimal:
    """A Decimal where a float would lose digits."""
    number = float(literal)
    if len(literal) <= FLOAT_DIGITS + 1 and number and isfinite(number):
        return number
    exact = Decimal(literal)
    digits = len("".join(map(str, exact.as_tuple().digits)).strip("0"))
    fits = digits <= FLOAT_DIGITS and isfinite(number) and bool(number) == bool(exact)
    return number if fits else exact


DECODER = json.JSONDecoder(parse_float=_number)


def opening_of(path: Path, name: str, layout: Layout) -> str:
    with open_lines(path, name, layout, piece=PIECE_CHARACTERS) as pieces:
        return next(pieces, "")


@contextmanager
def open_objects(path: Path, name: str, layout: Layout) -> Iterator[Iterator[Row]]:
    """Each object with its place and its text in the file. That of a malformed row is empty."""
    by_line = not NOT_BY_LINE.match(opening_of(path, name, layout))
    with open_lines(path, name, layout, piece=None if by_line else PIECE_CHARACTERS) as text:
        yield _by_line(text) if by_line else _Stream(text, name).rows()


def _by_line(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield _as_row(DECODER.decode(line.removeprefix("\ufeff")), number, line)
            except (ValueError, ArithmeticError, RecursionError):
                yield Record(number, (), "it is not one valid JSON object", line), {}


def _as_row(value: Any, line: int, raw: str) -> Row:
    if not isinstance(value, dict):
        fault = 'it is not one valid JSON object, such as {"text": "…"}'
        return Record(line, (), fault, raw), {}
    if SURROGATE.search(raw):
        try:
            json.dumps(value, ensure_ascii=False, default=str).encode()
        except UnicodeError:
            return Record(line, (), "it holds half of a character's surrogate pair", raw), {}
    return Record(line, (), raw=raw), value


class _Stream:
    """Python's own decoder on a moving window. Streaming parsers such as ijson refuse the NaN that
    Python writes for a gap, and don't tell a row's line."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces, self._name = pieces, name
        self._text, self._place, self._line, self._gap = "", 0, 1, ""

    def rows(self) -> Iterator[Row]:
        while mark := self._peek():
            if mark == "[":
                yield from self._array()
            else:
                yield self._row()

    def _array(self) -> Iterator[Row]:
        self._place += 1
        while (mark := self._peek()) != "]":
            if not mark:
                raise self._broken("the array is never closed, so the file is cut short")
            yield self._row()
            if (mark := self._peek()) == ",":
                self._place += 1
            elif mark not in ("]", ""):
                raise self._broken('a "," or a "]" is missing')
        self._place += 1

    def _peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        self._gap = ""
        while True:
            space = SPACE.match(self._text, self._place)[0]  # type: ignore[index]
            self._gap += space
            self._advance(self._place + len(space))
            if self._place < len(self._text) or not self._extend():
                return self._text[self._place : self._place + 1]

    def _row(self) -> Row:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._place)
            except json.JSONDecodeError as error:
                is_cut = error.pos >= len(self._text) - CUT_TOKEN or "Unterminated" in error.msg
                if is_cut and self._extend():
                    continue
                self._advance(error.pos)
                cause = "the file is cut short" if is_cut else error.msg.removesuffix(" at")
                raise self._broken(cause) from None
            except (ValueError, ArithmeticError, RecursionError):
                raise self._broken("a value is too long or too deep") from None
            # A number may go on in the next piece.
            if isinstance(value, dict) or end < len(self._text) - CUT_TOKEN or not self._extend():
                record, row = _as_row(value, self._line, self._text[self._place : end])
                self._advance(end)
                return record if record.fault else replace(record, raw=self._gap + record.raw), row

    def _advance(self, place: int) -> None:
        self._line += self._text.count("\n", self._place, place)
        self._place = place

    def _extend(self) -> bool:
        """Doubles what is unread, so that a long row is not decoded over and over."""
        unread = self._text[self._place :]
        if len(unread) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{self._name}, line {self._line}: a row may hold at most "
                f"{MAX_LINE_CHARACTERS:,} characters. If this one holds the whole table, save its "
                "rows as an array of objects, or one a line."
            )
        more = "".join(islice(self._pieces, 1 + len(unread) // PIECE_CHARACTERS))
        if more:
            self._text, self._place = unread + more, 0
        return bool(more)

    def _broken(self, cause: str) -> UserError:
        return UserError(
            f"{self._name}, line {self._line}: it is not valid JSON ({cause}), and the rows after "
            "that can't be told apart. Mend it, or save it again."
        )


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
