"""The one reader. Spark's and Arrow's CSV and JSON readers misread people's files silently, so the
driver parses text formats strictly, in constant memory, and stages their numbered rows as
Parquet."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from paraspark.core.errors import UserError, listed, quoted
from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows
from paraspark.io.columnar import ColumnarReader
from paraspark.io.columns import numbered
from paraspark.io.delimited import BACKSLASH, read_delimited, read_lines
from paraspark.io.delta import to_parquet
from paraspark.io.header_row import two_ways
from paraspark.io.json_columns import JsonColumns
from paraspark.io.records import (
    REPEATED_HEADER,
    SHOWN_SKIPPED,
    TITLE,
    Grid,
    Layout,
    Record,
    column_key,
)
from paraspark.io.sources import CATALOG, COLUMNAR, DELTA, Source
from paraspark.io.staging import Originals, Parts, schema_of
from paraspark.io.table import Table

SHOWN_CHARACTERS = 200
SHOWN_FUSED = 3

REJECTED = {"file": str, "line": int, "reason": str, "text": str}
PLACE = {"row": int, "file": int}
ROWS_IN_JSON = 'Each row must be an object, such as {"text": "…"}, in an array or one a line.'

Parser = Callable[[Path, str, Layout], AbstractContextManager[Grid]]


class SkippedRow(TypedDict):
    file: str
    line: int
    reason: str
    text: str


class ReadingRecord(TypedDict):
    """For `run.json`. `skipped` has the first few of the rows that are counted before it."""

    format: str
    files: int
    text_columns: list[str]
    title_rows: int
    repeated_headers: int
    skipped: list[SkippedRow]


@dataclass
class Remarks:
    title_rows: int = 0
    repeated_headers: int = 0
    first_skipped: list[SkippedRow] = field(default_factory=list)
    backslash_files: int = 0
    fused_rows: int = 0
    first_fused: list[str] = field(default_factory=list)

    def read(self, file: str, grid: Grid) -> None:
        rows = grid.skipped
        self.backslash_files += grid.quoting == BACKSLASH
        self.title_rows += rows.counts[TITLE]
        self.repeated_headers += rows.counts[REPEATED_HEADER]
        for reason, record in rows.first[: SHOWN_SKIPPED - len(self.first_skipped)]:
            text = record.raw.strip()[:SHOWN_CHARACTERS]
            self.first_skipped.append(
                SkippedRow(file=file, line=record.line, reason=reason, text=text)
            )

    def fused(self, file: str, record: Record) -> None:
        self.fused_rows += 1
        if len(self.first_fused) < SHOWN_FUSED:
            last = record.line + len(re.findall(r"\r\n?|\n", record.raw.rstrip("\r\n")))
            self.first_fused.append(f"{file}, lines {record.line} to {last}")

    def tell(self, warn: Callable[[str], None]) -> None:
        for reason, count in ((TITLE, self.title_rows), (REPEATED_HEADER, self.repeated_headers)):
            rows = (row for row in self.first_skipped if row["reason"] == reason)
            if first := next(rows, None):
                place = f"{first['file']}, line {first['line']}: {quoted(first['text'])}"
                note(f"Skipped {count:,} row(s) as a {reason}, from {place}")
            elif count:
                note(f"Skipped {count:,} row(s) as a {reason}")
        if self.backslash_files:
            note(
                f"A backslash escapes quotes, as Spark writes, in {self.backslash_files:,} file(s)."
            )
        if self.fused_rows:
            more = "; …" if self.fused_rows > SHOWN_FUSED else ""
            warn(
                f"Quotes join several lines into one row, {self.fused_rows:,} time(s): "
                f"{'; '.join(self.first_fused)}{more}. That is valid CSV. If the quotes are only "
                "text, add --quoting none, or --input-format txt for one text a line and no header."
            )

    def reading(self, source: Source) -> ReadingRecord:
        return ReadingRecord(
            format=", ".join(dict.fromkeys(source.formats)),
            files=len(source.files),
            text_columns=[],
            title_rows=self.title_rows,
            repeated_headers=self.repeated_headers,
            skipped=self.first_skipped,
        )


@dataclass(frozen=True)
class Reader:
    """`staging` is a new folder."""

    engine: Engine
    staging: str
    layout: Layout
    reject: bool = False
    remarks: Remarks = field(default_factory=Remarks)

    def read(self, source: Source) -> tuple[Table, Rows]:
        """The table, and its malformed rows if any were rejected, or else None."""
        rejected = Parts(self.engine, f"{self.staging}/rejected", schema_of(REJECTED))
        if source.formats[0] in (CATALOG, DELTA):
            source = self._as_parquet(source)
        if source.formats[0] in COLUMNAR:
            # By whole paths, as Spark's names for them are sorted.
            source = replace(source, files=sorted(source.files, key=lambda file: file.path))
            columnar = ColumnarReader(self.engine, self.staging, source)
            table = columnar.read(self.layout)
        elif source.formats[0] == "json":
            table = self._read_json(source, rejected)
        else:
            table = self._read_sheets(source, rejected)
        table = replace(table.with_partitions(source.partitions()), rejected=rejected.count)
        table = replace(table, read_from=(source, self.layout))
        return table, rejected.close() if rejected.count else None

    def _as_parquet(self, source: Source) -> Source:
        """Written once, so that the rows keep their order, and are not changed under the job."""
        folder = f"{self.staging}/table"
        if source.formats[0] == DELTA:
            to_parquet(self.engine, source.path, folder)
        else:
            from paraspark.io.spark_sources import write_table

            write_table(self.engine, source.name, folder)
        files = self.engine.storage.parts(folder)
        return Source(source.name, folder, files, ["parquet"] * len(files), [])

    def _read_sheets(self, source: Source, rejected: Parts) -> Table:
        rows: Parts | None = None
        names: list[str] = []
        unused: set[int] = set()
        for number, name, grid in self._grids(source, partial(parser_of, layout=self.layout)):
            if rows is None and grid.names:
                names, kinds = grid.names, PLACE | dict.fromkeys(numbered(grid.names), str)
                rows = Parts(self.engine, f"{self.staging}/rows", schema_of(kinds))
                unused = {i for i, title in enumerate(names) if not title.strip()}
            order = _ordering(grid.names, names, name)
            for record in grid.records:
                if record.fault or rows is None:
                    rejected.add(self._rejection(record, name))
                    continue
                if record.fused:
                    self.remarks.fused(name, record)
                cells = order(record)
                unused = unused and {i for i in unused if not cells[i]}
                rows.add((rows.count, number, *cells))
        layout = self.layout
        if rows is None:
            where = f" from line {layout.header_row} on" if layout.header_row else ""
            raise UserError(f"{source.name} is empty{where}: it has no header and no rows.")
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        kept = {c: title for i, (c, title) in enumerate(numbered(names).items()) if i not in unused}
        staged = rows.close()
        guessed = layout.header and not layout.header_row
        is_unsplit = layout.delimiter and len(kept) == 1
        hint = f"Is --delimiter {quoted(layout.delimiter)} right?" if is_unsplit else ""
        return Table(
            source.name, kept, self.engine, staged, rows.count, may_lack_header=guessed, hint=hint
        )

    def _read_json(self, source: Source, rejected: Parts) -> Table:
        columns = JsonColumns(self.layout)
        if not self._learn(columns, source):
            self._learn(columns := JsonColumns(self.layout, joins_alike=False), source)
        names = numbered(columns.names)
        kinds = PLACE | dict(zip(names, columns.kinds, strict=True))
        aside = schema_of({list(names)[place]: str for place in columns.recast})
        rows = Parts(self.engine, f"{self.staging}/rows", schema_of(kinds), aside)
        for number, name, grid in self._grids(source, lambda _: columns.read):
            for record in grid.records:
                if record.fault and not columns.objects:
                    raise UserError(
                        f"{name} has no JSON objects: it starts {quoted(record.raw.strip())}. "
                        f"{ROWS_IN_JSON} For another format, use --input-format."
                    )
                if record.fault:
                    rejected.add(self._rejection(record, name))
                else:
                    rows.add((rows.count, number, *record.cells))
        staged, traits = rows.close(), dict(zip(names, columns.traits, strict=False))
        originals = Originals(aside, rows.asides, as_json=True) if len(aside) else None
        whole = f'It is one object, and so one row. {ROWS_IN_JSON} In pandas: orient="records".'
        hint = whole if rows.count == 1 and originals else ""
        return Table(
            source.name,
            names,
            self.engine,
            staged,
            rows.count,
            0,
            originals,
            traits=traits,
            hint=hint,
        )

    def _learn(self, columns: JsonColumns, source: Source) -> bool:
        for file in source.files:
            with self.engine.storage.local_copy(file.path) as path:
                if not columns.learn(path, source.name_of(file)):
                    return False
        return True

    def _grids(
        self, source: Source, parser: Callable[[str], Parser]
    ) -> Iterator[tuple[int, str, Grid]]:
        for number, (file, kind) in enumerate(zip(source.files, source.formats, strict=True)):
            name, parse = source.name_of(file), parser(kind)
            with (
                self.engine.storage.local_copy(file.path) as path,
                parse(path, name, self.layout) as grid,
            ):
                if grid.possible_headers:
                    raise two_ways(name, *grid.possible_headers, self.layout)
                yield number, name, grid
                self.remarks.read(name, grid)

    def _rejection(self, record: Record, name: str) -> tuple[str, int, str | None, str]:
        raw = record.raw.rstrip("\r\n")
        if not self.reject:
            is_quoting = "a quote " in str(record.fault)
            other_way = " If its quotes are only text, use --quoting none." if is_quoting else ""
            raise UserError(
                f"{name}, line {record.line}: {record.fault}: {quoted(raw)}. "
                f"Mend the row, or set such rows aside with --bad-rows reject.{other_way}"
            )
        return name, record.line, record.fault, raw


def parser_of(kind: str, layout: Layout) -> Parser:
    if kind == "xlsx":
        from paraspark.io.workbook import read_workbook  # Slow to import.

        return read_workbook
    if kind == "txt" and layout.whole_rows and not layout.delimiter:
        return read_lines
    return partial(read_delimited, tsv=kind == "tsv")


def _ordering(titles: list[str], first: list[str], name: str) -> Callable[[Record], Sequence[Any]]:
    """Puts a file's cells in the first file's order. Either may be padded with empty columns."""
    own_keys, first_keys = _keys(titles), _keys(first)
    if not titles or own_keys == first_keys:
        return lambda record: record.cells
    mismatch = UserError(
        f"{name} has the columns {listed(numbered(titles).values())}, but the first file has "
        f"{listed(numbered(first).values())}. Files read together need the same columns."
    )
    if any(key for key, _ in set(own_keys) ^ set(first_keys)) or not any(first):
        raise mismatch
    places = [own_keys.index(key) if key in own_keys else None for key in first_keys]
    spare = [place for place, key in enumerate(own_keys) if key not in first_keys]

    def ordered(record: Record) -> list[Any]:
        if any(record.cells[place] for place in spare):
            raise mismatch
        return ["" if place is None else record.cells[place] for place in places]

    return ordered


def _keys(names: list[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for key in map(column_key, names):
        keys.append((key, seen[key]))
        seen[key] += 1
    return keys
