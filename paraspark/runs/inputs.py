"""Reads a job's input, and sets its malformed rows aside."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from paraspark.errors import UserError, listed
from paraspark.formats.columns import USUAL_PAIRS, USUAL_TEXTS
from paraspark.formats.records import Layout, column_key
from paraspark.options.files import (
    InputOptions,
    LabelOptions,
    PairColumns,
    RaterOptions,
    RatingOptions,
)
from paraspark.options.jobs import MineOptions, SuggestJob
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import note
from paraspark.tables.corpus import CorpusTable, against_table, corpus_table
from paraspark.tables.pairs import PairTable
from paraspark.tables.reader import Reader
from paraspark.tables.remarks import Reading, Remarks
from paraspark.tables.sources import Source
from paraspark.tables.table import Table
from paraspark.tables.writer import Writer


@dataclass(frozen=True)
class Inputs:
    """`against` is a job's second source. `readings` is what `run.json` says of reading them."""

    source: Source
    against: Source | None
    options: InputOptions
    writer: Writer
    work: Workspace
    readings: dict[str, Reading] = field(default_factory=dict)

    def pairs(self, columns: PairColumns, labels: LabelOptions) -> PairTable:
        needed = [columns.text1 or "text1", columns.text2 or "text2", columns.id, labels.label]
        if isinstance(labels, RatingOptions):
            needed.append(labels.rating)
        if isinstance(labels, RaterOptions):
            needed += [labels.similar, *map(str.strip, (labels.votes or "").split(","))]
        layout = self._layout(needed, [name for pair in USUAL_PAIRS for name in pair])
        with self.work.progress.stage("read", self.source.name):
            table, remarks = self._read(self.source, layout)
            warn, headless = self.work.progress.warn, self.options.no_header
            given = PairTable.of(table, columns, labels, warn, headless=headless)
        texts = [table.names[given.first], table.names[given.second]]
        self.readings["reading"] = remarks.reading(self.source, texts)
        return given

    def corpora(self, asked: MineOptions) -> tuple[CorpusTable, CorpusTable | None]:
        columns, mining = asked.columns, asked.mining
        needed = columns.text or "text", columns.id, columns.keep_by, mining.label, *mining.keys
        with self.work.progress.stage("read", self.source.name):
            table, remarks = self._read(self.source, self._layout(needed, USUAL_TEXTS), lines=True)
            given = corpus_table(table, columns, mining)
            self.readings["reading"] = remarks.reading(self.source, [table.names[given.column]])
            if self.against is None:
                return given, None
            return given, self._second_corpus(self.against, asked)

    def pairs_or_corpus(self, job: SuggestJob) -> PairTable | CorpusTable:
        """Unless a column is named, it is pairs if two columns have the usual names for that."""
        columns, labels, mining = job.columns, job.labels, job.as_mining()
        if columns.text1 or columns.text2 or labels.label:
            return self.pairs(columns, labels)
        if columns.text:
            return self.corpora(mining)[0]
        usual = [*USUAL_TEXTS, *(name for pair in USUAL_PAIRS for name in pair)]
        with self.work.progress.stage("read", self.source.name):
            table, remarks = self._read(self.source, self._layout([columns.id], usual), lines=True)
            given: PairTable | CorpusTable
            if any(table.find([first]) and table.find([second]) for first, second in USUAL_PAIRS):
                given = PairTable.of(table, columns, labels, self.work.progress.warn)
                texts = [given.first, given.second]
            else:
                try:
                    given = corpus_table(table, mining.columns, mining.mining)
                except UserError as error:
                    raise UserError(f"{error} For pairs, name --text1 and --text2.") from None
                texts = [given.column]
        self.readings["reading"] = remarks.reading(self.source, [table.names[c] for c in texts])
        return given

    def earlier_labels(self) -> PairTable | None:
        """suggest's second source. Options about the input's layout don't apply to it."""
        if self.against is None:
            return None
        apart = replace(self.writer, scratch=f"{self.writer.scratch}/labelled")
        earlier = Inputs(self.against, None, InputOptions(), apart, self.work)
        labels = earlier.pairs(PairColumns(), LabelOptions())
        if not labels.labels.targets:
            raise labels.table.missing("no label column", "--labelled takes what label.html saved.")
        return labels

    def _second_corpus(self, source: Source, asked: MineOptions) -> CorpusTable:
        columns, other, mining = asked.columns, asked.other, asked.mining
        if (encoding := self.options.encoding) and not other.against_encoding:
            note(f"{source.name} is read as {encoding} too. If it differs: --against-encoding.")
        needed = other.against_text or columns.text or "text", other.against_id or columns.id
        layout = replace(
            self._layout([*needed, mining.label, *mining.keys], USUAL_TEXTS),
            encoding=other.against_encoding or encoding,
            encoding_option="--against-encoding",
            header_row=other.against_header_row,
            header_row_option="--against-header-row",
        )
        table, remarks = self._read(source, layout, lines=True, suffix="_against")
        against = against_table(table, columns, other, mining)
        self.readings["reading_against"] = remarks.reading(source, [table.names[against.column]])
        return against

    def _layout(self, columns: Iterable[str | None], usual: Iterable[str]) -> Layout:
        """These `columns`, or the `usual` names, mark a row as the header."""
        needed, given = tuple(name for name in columns if name and not name.isdigit()), self.options
        return Layout(
            header=not given.no_header,
            delimiter=given.delimiter,
            sheet=given.sheet,
            encoding=given.encoding,
            expected=frozenset(map(column_key, [*needed, *usual])),
            needed=needed,
            header_row=given.header_row,
            quoting=given.quoting,
        )

    def _read(
        self, source: Source, layout: Layout, *, lines: bool = False, suffix: str = ""
    ) -> tuple[Table, Remarks]:
        staging, reject = f"{self.writer.scratch}/input{suffix}", self.options.bad_rows == "reject"
        reader = Reader(self.work.spark, self.writer.storage, staging, layout, reject, lines)
        warn = self.work.progress.warn
        if source.skipped:
            warn(f"Not tables, so not read: {listed(source.skipped, 5)}")
        table, rejected = reader.read(source)
        reader.remarks.tell(warn)
        self.writer.check(table)
        if rejected is not None:
            self.writer.write(f"rejected{suffix}", rejected.orderBy("file", "line").coalesce(1))
            warn(f"{table.rejected:,} malformed row(s) were set aside in rejected{suffix}/.")
        return table, reader.remarks
