"""JSON files: their objects, one at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from paraspark.core.errors import UserError, listed
from paraspark.io.chats import is_chat
from paraspark.io.columns import is_content
from paraspark.io.records import MAX_LINE_CHARACTERS, Layout, Record, column_key, open_lines

PIECE_CHARACTERS = 1 << 20
# An array of objects, or a value that is spread over lines.
NOT_BY_LINE = re.compile(r"\s*(\[\s*[{\]]|[\[{][ \t]*[\r\n])")
SPACE = re.compile(r"[ \t\r\n\ufeff]*")
PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
LINES = re.compile(r"(?i)\.(jsonl|ndjson)\b")
DEEPEST_WRAPPER = 3
USUAL_LISTS = ("data", "results", "records", "items", "rows", "tickets", "issues")  # Even if empty.
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
FLOAT_DIGITS = 17
# The longest token that the end of a piece can cut and leave to look like a mistake: "-Infinity".
CUT_TOKEN = 9

Row = tuple[Record, dict[str, Any]]

# The fields of a nested column, or of a list of records, are learned from this many values.
SAMPLED_VALUES = 20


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
    if wrapped := wrapped_in(path, name, layout):
        yield _Stream(iter([wrapped.array]), name, 1 + wrapped.before.count("\n")).rows()
        return
    with _top_objects(path, name, layout) as objects:
        yield objects


@contextmanager
def _top_objects(path: Path, name: str, layout: Layout) -> Iterator[Iterator[Row]]:
    by_line = not NOT_BY_LINE.match(opening_of(path, name, layout))
    with open_lines(path, name, layout, piece=None if by_line else PIECE_CHARACTERS) as text:
        yield _by_line(text) if by_line else _Stream(text, name).rows()


class Wrapped(NamedTuple):
    """A file's text around its `array` of rows."""

    before: str
    array: str
    after: str


def wrapped_in(path: Path, name: str, layout: Layout) -> Wrapped | None:
    """For a file that is one object with a list of records in it, as a web API gives them. An
    object with a text of its own is one row, in JSON Lines or if its lists have no text."""
    with _top_objects(path, name, layout) as objects:
        first = list(islice(objects, 2))
    if len(first) != 1 or first[0][0].fault or opening_of(path, name, layout).lstrip()[:1] == "[":
        return None

    (record, whole), wanted = first[0], {column_key(own.partition(".")[0]) for own in layout.needed}

    def has_text(names: set[str]) -> bool:
        return any(map(is_content, names)) or bool(names & (layout.expected - wanted))

    lists = {
        keys: {column_key(name) for row in rows[:SAMPLED_VALUES] for name in row}
        for keys, rows in _lists_in(whole)
    }
    chosen = [keys for keys, names in lists.items() if wanted and wanted <= names]
    chosen = chosen or [keys for keys, names in lists.items() if has_text(names) or not names]
    chosen = [keys for keys in chosen if lists[keys]] or chosen
    own = {
        column_key(key) for key, value in whole.items() if isinstance(value, str) or is_chat(value)
    }
    if (has_text(own) or own & wanted) and (not chosen or LINES.search(name)):
        return None
    if len(chosen := chosen or list(lists)) > 1:
        raise UserError(
            f"{name} has several lists of records: {listed(map('.'.join, chosen))}. Save the one "
            "that you mean as an array, or name a column that only that one has."
        )
    if not chosen:
        return None
    start = record.raw.index("{")
    for key in chosen[0]:
        start = _start_of(record.raw, start, key)
    end = DECODER.raw_decode(record.raw, start)[1]
    return Wrapped(record.raw[:start], record.raw[start:end], record.raw[end:])


def _lists_in(value: dict[str, Any], *keys: str) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The keys that lead to each list of objects."""
    for key, inner in value.items():
        if isinstance(inner, dict) and len(keys) < DEEPEST_WRAPPER:
            yield from _lists_in(inner, *keys, key)
        elif isinstance(inner, list) and not is_chat(inner):
            rows = [row for row in inner if isinstance(row, dict)]
            if rows or (not inner and key in USUAL_LISTS):
                yield (*keys, key), rows


def _start_of(text: str, place: int, wanted: str) -> int:
    """Of a key's value, in the valid object that starts at this place."""

    def next_token(end: int) -> int:
        return PUNCTUATION.match(text, end).end()  # type: ignore[union-attr]

    place = next_token(place + 1)
    while True:
        key, end = DECODER.raw_decode(text, place)
        if key == wanted:
            return next_token(end)
        place = next_token(DECODER.raw_decode(text, next_token(end))[1])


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

    def __init__(self, pieces: Iterator[str], name: str, line: int = 1) -> None:
        self._pieces, self._name = pieces, name
        self._text, self._place, self._line, self._gap = "", 0, line, ""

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
