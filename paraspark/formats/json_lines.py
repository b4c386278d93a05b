"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

from paraspark.errors import UserError
from paraspark.formats.records import Grid, Layout, Record, column_key, open_lines

MAX_KEYS = 1000
WHOLE_TABLE = 'it is not one row as an object (in pandas, use orient="records", lines=True)'
# JSON allows these as they are, but many readers take them for the end of a line.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class Keys:
    """The keys of one or more files, in the order met, and the kinds of value under each."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._kinds: dict[str, set[type]] = {}

    def learn(self, path: Path, name: str, layout: Layout) -> None:
        with open_lines(path, name, layout.encoding) as lines:
            for _, row in _objects(lines):
                for key, value in row.items():
                    if key not in self._names:
                        self._add(key, row, name)
                    if value is not None:
                        too_large = type(value) is int and abs(value) >= 2**63
                        self._kinds[self._names[key]].add(str if too_large else type(value))

    def _add(self, key: str, row: dict[str, Any], name: str) -> None:
        if len(self._names) == MAX_KEYS:
            raise UserError(f"{name} has more than {MAX_KEYS:,} different keys.")
        alike = (k for k in self._kinds if column_key(k) == column_key(key) and k not in row)
        self._names[key] = next(alike, key)
        self._kinds.setdefault(self._names[key], set())

    @contextmanager
    def read(self, path: Path, name: str, layout: Layout) -> Iterator[Grid]:
        """Numbers and booleans keep their type where a column has one; the rest is text."""
        types = {key: _common_type(kinds) for key, kinds in self._kinds.items()}
        types = types or dict.fromkeys(layout.needed, str)  # No rows, so no keys either.

        def filled(record: Record, row: dict[str, Any]) -> Record:
            values = {self._names[key]: value for key, value in row.items()}
            cells = [_as_type(values.get(key), kind) for key, kind in types.items()]
            return record if record.fault else Record(record.line, cells)

        with open_lines(path, name, layout.encoding) as lines:
            yield Grid(list(types), (filled(*pair) for pair in _objects(lines)), types=types)


def _objects(lines: Iterable[str]) -> Iterator[tuple[Record, dict[str, Any]]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_constant=lambda _: None)  # pandas writes a gap as NaN.
            if "\\ud" in line.lower():
                json.dumps(row, ensure_ascii=False).encode()  # Raises on half a surrogate pair.
        except (ValueError, RecursionError):
            row = None
        values = row.values() if isinstance(row, dict) else ()
        if isinstance(row, list) or (values and all(isinstance(v, dict | list) for v in values)):
            yield Record(number, (), WHOLE_TABLE, line), {}
        elif isinstance(row, dict):
            yield Record(number, ()), row
        else:
            yield Record(number, (), "it is not one valid JSON object", line), {}


def _common_type(kinds: set[type]) -> type:
    if kinds == {int, float}:
        return float
    return next(iter(kinds)) if kinds in ({int}, {float}, {bool}) else str


def _as_type(value: Any, kind: type) -> Any:
    if value is None or type(value) is kind:
        return value
    return float(value) if kind is float else json.dumps(value, ensure_ascii=False)


def write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            # JSON has no NaN or infinity.
            finite = {k: None if v != v or v in (inf, -inf) else v for k, v in row.items()}
            line = json.dumps(finite, ensure_ascii=False, default=str)
            file.write(line.translate(LINE_BREAKS) + "\n")
