"""Text files keep their bytes: encoding, byte order mark, compression, quotes and line endings."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import IO, Any

from xopen import xopen

from paraspark.io.delimited import (
    BACKSLASH,
    ESCAPED_CELL,
    EXCEL_HINT,
    NONE,
    ONE_COLUMN,
    WELL_QUOTED,
)
from paraspark.io.json_input import NOT_BY_LINE, open_objects, opening_of, wrapped_in
from paraspark.io.json_output import LINE_BREAKS, to_json
from paraspark.io.reader import parser_of
from paraspark.io.records import Grid, Record, open_lines
from paraspark.io.sources import COMPRESSIONS
from paraspark.io.spreadsheet import as_cell
from paraspark.io.subsets.splitting import ADDED, Split, beside_added

MARKED = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")
LINE_END = re.compile(r"\r\n?|\n")


@contextmanager
def _outputs(split: Split) -> Iterator[tuple[IO[str], IO[str]]]:
    with xopen(split.path, "rb", threads=0) as file:
        start = file.read(4)
    marked = next((name for name in MARKED if start.startswith("\ufeff".encode(name))), None)
    encoding = marked or codecs.lookup(split.layout.encoding or "utf-8").name.removesuffix("-sig")
    ending = COMPRESSIONS.search(split.name.lower())
    options: dict[str, Any] = {"format": ending and ending[1].removesuffix("d"), "threads": 0}
    # Only another corpus's text may have letters that this encoding lacks.
    options |= {"encoding": encoding, "errors": "backslashreplace", "newline": ""}
    with ExitStack() as stack:
        paths = split.kept, split.removed
        kept, removed = (stack.enter_context(xopen(path, "wt", **options)) for path in paths)
        for output in (kept, removed) if marked else ():
            output.write("\ufeff")
        yield kept, removed


def _line_end(opening: str) -> str:
    found = LINE_END.search(opening)
    return found[0] if found else "\n"


class _Cells:
    """A file's cells as they are written, with their quotes."""

    def __init__(self, grid: Grid) -> None:
        self._quoting, self._is_one = grid.quoting, grid.delimiter in (None, ONE_COLUMN)
        self._between = grid.delimiter or ONE_COLUMN
        self._separator = {None: "\t", ONE_COLUMN: ","}.get(grid.delimiter, self._between)
        between = re.escape(self._between)
        quoted = {BACKSLASH: ESCAPED_CELL, NONE: "(?!)", None: "(?!)"}
        pattern = quoted.get(grid.quoting, WELL_QUOTED.pattern)
        self._cell = re.compile(rf"(?s){between}( *{pattern}(?={between}|\Z)|[^{between}]*)")

    def of(self, raw: str) -> list[str]:
        """One that would be a formula is guarded."""
        return [_guarded(cell) for cell in self._cell.findall(self._between + raw.rstrip("\r\n"))]

    def kept(self, raw: str) -> str:
        return self._between.join(self.of(raw)) + raw[len(raw.rstrip("\r\n")) :]

    def removed(self, record: Record, added: list[Any]) -> str:
        width = len(record.cells)
        own = [self.written(record.cells[0])] if self._is_one else self.of(record.raw)
        return self._separator.join([*(own + [""] * width)[:width], *map(self.written, added)])

    def written(self, value: Any) -> str:
        text = "" if value is None else str(as_cell(value))
        if self._separator == "\t" and self._quoting in (NONE, None):
            return _guarded(re.sub(r"[\t\r\n]+", " ", text))
        if re.fullmatch(r"[\w.-]*", text) and self._separator not in text:
            return text
        escaped = re.sub(r'(["\\])', r"\\\1", text)
        return '"' + (escaped if self._quoting == BACKSLASH else text.replace('"', '""')) + '"'


def _guarded(cell: str) -> str:
    quote = len(opening[0]) if (opening := re.match(' *"', cell)) else 0
    value = cell[quote:].removesuffix('"') if quote else cell
    return cell if as_cell(value) == value else f"{cell[:quote]}'{cell[quote:]}"


def split_delimited(split: Split) -> None:
    """A title, an empty row or a repeated header stays. A malformed row is in neither file."""
    path, name, layout = split.path, split.name, split.layout
    end = _line_end(opening := opening_of(path, name, layout))
    with (
        parser_of(split.kind, layout)(path, name, layout) as grid,
        open_lines(path, name, layout) as lines,
        _outputs(split) as (kept, removed),
    ):
        cells, header = _Cells(grid), grid.header
        # No spreadsheet opens plain lines by itself.
        guarded = cells.kept if grid.delimiter or name.lower().endswith(".csv") else str
        if hint := EXCEL_HINT.fullmatch(LINE_END.split(opening, 1)[0]):
            removed.write(hint[0] + end)
        if header:
            names = beside_added(grid.names)
            raw = (
                header.raw
                if names == grid.names
                else str(grid.delimiter).join(map(cells.written, names))
            )
            removed.write(cells.removed(Record(0, names, raw=raw), list(ADDED)) + end)
        line = place = 1
        for record in chain([header] if header else [], grid.records):
            for other in islice(lines, record.line - line):
                kept.write(guarded(other))
            place += record.line - line + 1
            spanned = max(len(LINE_END.split(record.raw.removesuffix("\n").removesuffix("\r"))), 1)
            raw, line = "".join(islice(lines, spanned)), record.line + spanned
            if record.fault:
                continue
            if record is not header and (added := split.removals.of_row(place - 1)):
                removed.write(cells.removed(record, added) + end)
            else:
                kept.write(guarded(raw))
        kept.writelines(map(guarded, lines))


def split_json(split: Split) -> None:
    path, name, layout = split.path, split.name, split.layout
    end = _line_end(opening := opening_of(path, name, layout))
    wrapped = wrapped_in(path, name, layout)
    by_line = not (wrapped or NOT_BY_LINE.match(opening))
    is_array = not by_line and bool(wrapped or opening.lstrip().startswith("["))
    with (
        open_objects(path, name, layout) as objects,
        open_lines(path, name, layout) as lines,
        _outputs(split) as outputs,
    ):
        line, counts, closing = 1, [0, 0], ""
        for output in outputs:
            output.write(wrapped.before if wrapped else "")
        for record, row in objects:
            if by_line:  # The empty lines stay.
                outputs[0].writelines(list(islice(lines, record.line + 1 - line))[:-1])
                line = record.line + 1
            if record.fault:
                continue
            added = split.removals.of_row(record.line)
            raw, side = _with_added(record.raw, row, added) if added else record.raw, bool(added)
            before = ("," if counts[side] else "[") if is_array else ""
            after = end if by_line and added and not LINE_END.search(raw) else ""
            outputs[side].write(before + raw + after)
            counts[side] += 1
            closing = end if LINE_END.match(raw) else ""
        if by_line:
            outputs[0].writelines(lines)
        else:
            last = (wrapped.after.rstrip() if wrapped else "") + end
            for output, count in zip(outputs, counts, strict=True):
                output.write(((f"{closing}]" if count else "[]") if is_array else "") + last)


def _with_added(raw: str, row: dict[str, Any], added: list[Any]) -> str:
    values = dict(zip(ADDED, added, strict=True))
    more = json.dumps(values, ensure_ascii=raw.isascii()).translate(LINE_BREAKS)
    start, _, after = raw.rpartition("}")
    if (names := beside_added(list(row))) != list(row):
        start = raw[: raw.index("{")] + to_json(dict(zip(names, row.values(), strict=True)))[:-1]
    return f"{start.rstrip()}{', ' if row else ''}{more[1:]}{after}"
