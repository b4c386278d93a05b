"""Reads a job's input, and sets its malformed rows aside."""

from collections.abc import Iterable
from dataclasses import dataclass

from paraspark.core.errors import listed
from paraspark.io.columns import USUAL_PAIRS
from paraspark.io.options import (
    InputOptions,
    LabelOptions,
    PairColumns,
    RaterOptions,
    RatingOptions,
)
from paraspark.io.pairs import PairTable
from paraspark.io.reader import Reader, ReadingRecord
from paraspark.io.records import Layout, column_key
from paraspark.io.sources import Source
from paraspark.io.table import Table
from paraspark.io.writer import Writer

USUAL_PAIR_NAMES = tuple(name for pair in USUAL_PAIRS for name in pair)


@dataclass(frozen=True)
class Input:
    """`readings` is what `run.json` says of reading it. A job's second input has a `suffix`, for
    its names there and in the output."""

    source: Source
    options: InputOptions
    writer: Writer
    readings: dict[str, ReadingRecord]
    suffix: str = ""

    def pairs(self, columns: PairColumns, labels: LabelOptions) -> PairTable:
        needed = [columns.text1 or "text1", columns.text2 or "text2", columns.id, labels.label]
        if isinstance(labels, RatingOptions):
            needed.append(labels.rating)
        if isinstance(labels, RaterOptions):
            needed += [labels.similar, *map(str.strip, (labels.votes or "").split(","))]
        table = self.read(needed, USUAL_PAIR_NAMES)
        given = PairTable.of(table, columns, labels, headless=self.options.no_header)
        self.record_texts(table.names[given.first], table.names[given.second])
        return given

    def read(
        self, columns: Iterable[str | None], usual: Iterable[str], *, whole_rows: bool = False
    ) -> Table:
        """These `columns`, or the `usual` names, mark a row as the header."""
        source, given, engine = self.source, self.options, self.writer.engine
        needed = tuple(name for name in columns if name and not name.isdigit())
        prefix = "--against-" if self.suffix == "_against" else "--"
        layout = Layout(
            header=not given.no_header,
            delimiter=given.delimiter,
            sheet=given.sheet,
            encoding=given.encoding,
            expected=frozenset(map(column_key, [*needed, *usual])),
            needed=needed,
            header_row=given.header_row,
            quoting=given.quoting,
            whole_rows=whole_rows,
            encoding_option=f"{prefix}encoding",
            header_row_option=f"{prefix}header-row",
        )
        staging, warn = f"{self.writer.scratch}/input{self.suffix}", engine.progress.warn
        reader = Reader(engine, staging, layout, given.bad_rows == "reject")
        with engine.progress.stage("read", source.name):
            if source.skipped:
                warn(f"Not tables, so not read: {listed(source.skipped, 5)}")
            table, rejected = reader.read(source)
            reader.remarks.tell(warn)
            self.writer.check(table)
            if rejected is not None:
                name = f"rejected{self.suffix}"
                self.writer.write(name, engine.sort(rejected, "file", "line", count=1))
                warn(f"{table.rejected:,} malformed row(s) were set aside in {name}/.")
        self.readings[f"reading{self.suffix}"] = reader.remarks.reading(source)
        return table

    def record_texts(self, *names: str) -> None:
        self.readings[f"reading{self.suffix}"]["text_columns"] = list(names)
