"""What a user should know about how their files were read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypedDict

from paraspark.errors import quoted
from paraspark.formats.quoting import BACKSLASH
from paraspark.formats.records import REPEATED_HEADER, SHOWN_SKIPPED, TITLE, Grid, Record
from paraspark.progress import note
from paraspark.tables.sources import Source

SHOWN_CHARACTERS = 200
SHOWN_FUSED = 3


class SkippedRow(TypedDict):
    file: str
    line: int
    reason: str
    text: str


class Reading(TypedDict):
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
            more = "; …" * (self.fused_rows > SHOWN_FUSED)
            warn(
                f"Quotes join several lines into one row, {self.fused_rows:,} time(s): "
                f"{'; '.join(self.first_fused)}{more}. That is valid CSV. If the quotes are only "
                "text, add --quoting none, or --input-format txt for one text a line and no header."
            )

    def reading(self, source: Source, text_columns: list[str]) -> Reading:
        return Reading(
            format=", ".join(dict.fromkeys(source.formats)),
            files=len(source.files),
            text_columns=text_columns,
            title_rows=self.title_rows,
            repeated_headers=self.repeated_headers,
            skipped=self.first_skipped,
        )
