"""Reads a job's input, and sets its malformed rows aside."""

from collections.abc import Iterable
from dataclasses import dataclass

from paraspark.errors import listed
from paraspark.formats.columns import USUAL_PAIRS, USUAL_TEXTS
from paraspark.formats.records import Layout, column_key
from paraspark.options.files import (
    AgainstOptions,
    CorpusColumns,
    InputOptions,
    LabelOptions,
    PairColumns,
    RatingOptions,
)
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import note
from paraspark.tables.corpus import CorpusTable, against_table, corpus_table
from paraspark.tables.pairs import PairTable
from paraspark.tables.reader import Reader
from paraspark.tables.sources import Source
from paraspark.tables.table import Table
from paraspark.tables.writer import Writer


@dataclass(frozen=True)
class Inputs:
    """`against` is mine's second corpus."""

    source: Source
    against: Source | None
    options: InputOptions
    writer: Writer
    work: Workspace

    def pairs(self, columns: PairColumns, labels: LabelOptions) -> PairTable:
        rating = labels.rating if isinstance(labels, RatingOptions) else None
        needed = (
            columns.text1 or "text1",
            columns.text2 or "text2",
            columns.id,
            labels.label,
            rating,
        )
        usual = [name for pair in USUAL_PAIRS for name in pair]
        with self.work.progress.stage("read", self.source.name):
            table = self._read(self.source, self._layout(needed, usual, self.options.encoding))
            warn, headless = self.work.progress.warn, self.options.no_header
            return PairTable.of(table, columns, labels, warn, headless=headless)

    def corpora(
        self, columns: CorpusColumns, other: AgainstOptions
    ) -> tuple[CorpusTable, CorpusTable | None]:
        needed = (
            columns.text or "text",
            columns.id,
            columns.keep_by,
            other.against_text,
            other.against_id,
        )
        encoding, headless = self.options.encoding, self.options.no_header
        with self.work.progress.stage("read", self.source.name):
            table = self._read(self.source, self._layout(needed, USUAL_TEXTS, encoding), lines=True)
            given = corpus_table(table, columns, headless=headless)
            if self.against is None:
                return given, None
            if encoding and not other.against_encoding:
                note(
                    f"{self.against.name} is read as {encoding} too. "
                    "If it differs: --against-encoding."
                )
            layout = self._layout(needed, USUAL_TEXTS, other.against_encoding or encoding)
            table = self._read(self.against, layout, lines=True, suffix="_against")
            return given, against_table(table, columns, other, headless=headless)

    def _layout(
        self, columns: Iterable[str | None], usual: Iterable[str], encoding: str | None
    ) -> Layout:
        """These `columns`, or the `usual` names, mark a row as the header."""
        needed = tuple(name for name in columns if name and not name.isdigit())
        expected = frozenset(map(column_key, [*needed, *usual]))
        given = self.options
        return Layout(not given.no_header, given.delimiter, given.sheet, encoding, expected, needed)

    def _read(
        self, source: Source, layout: Layout, *, lines: bool = False, suffix: str = ""
    ) -> Table:
        staging, reject = f"{self.writer.scratch}/input{suffix}", self.options.bad_rows == "reject"
        reader = Reader(self.work.spark, self.writer.storage, staging, layout, reject, lines)
        if source.skipped:
            self.work.progress.warn(f"Not tables, so not read: {listed(source.skipped, 5)}")
        table, rejected = reader.read(source)
        if rejected is not None:
            self.writer.write(f"rejected{suffix}", rejected.orderBy("file", "line").coalesce(1))
            self.work.progress.warn(
                f"{table.rejected:,} malformed row(s) were set aside in rejected{suffix}/."
            )
        return table
