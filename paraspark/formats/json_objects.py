"""The objects of a JSON file, one at a time: one a line, in an array, or one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

from paraspark.errors import UserError
from paraspark.formats.lines import MAX_LINE_CHARACTERS, open_lines
from paraspark.formats.records import Layout, Record

PIECE_CHARACTERS = 1 << 20
# An array of objects, or a value that is spread over lines.
NOT_BY_LINE = re.compile(r"\s*(\[\s*[{\]]|[\[{][ \t]*[\r\n])")
SPACE = re.compile(r"[ \t\r\n\ufeff]*")
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
FLOAT_DIGITS = 17
# The longest token that the end of a piece can cut and leave to look like a mistake: "-Infinity".
CUT_TOKEN = 9

Row = tuple[Record, dict[str, Any]]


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


@contextmanager
def open_objects(path: Path, name: str, layout: Layout) -> Iterator[Iterator[Row]]:
    """Each object with its place in the file. That of a malformed row is empty."""
    with open_lines(path, name, layout, piece=PIECE_CHARACTERS) as pieces:
        by_line = not NOT_BY_LINE.match(next(pieces, ""))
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
    return Record(line, ()), value


class _Stream:
    """Python's own decoder on a moving window. Streaming parsers such as ijson refuse the NaN that
    Python writes for a gap, and don't tell a row's line."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces, self._name = pieces, name
        self._text, self._place, self._line = "", 0, 1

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
        while True:
            self._advance(SPACE.match(self._text, self._place).end())  # type: ignore[union-attr]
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
                row = _as_row(value, self._line, self._text[self._place : end])
                self._advance(end)
                return row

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
