"""What every job does around its own work: guard the output, read, and publish."""

import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession

from paraspark import __version__
from paraspark.datasets import with_input
from paraspark.digests import digest_of_folder, digest_of_value
from paraspark.errors import UserError, listed
from paraspark.formats.records import Layout
from paraspark.progress import Progress, log, note
from paraspark.report.page import Section, render
from paraspark.runtime.output import OutputFolder, to_json
from paraspark.runtime.probing import require_shared
from paraspark.runtime.session import job_session
from paraspark.runtime.shipping import ship_code
from paraspark.runtime.storage import Storage, shown
from paraspark.settings import BUILT_IN_MODEL, Settings
from paraspark.steps.texts import OK, as_pairs
from paraspark.tables.columns import expected_names, id_column, needed_names, pair_columns
from paraspark.tables.labels import Labels, read_labels
from paraspark.tables.reader import Reader
from paraspark.tables.sources import Source, find_source, format_of
from paraspark.tables.table import Table
from paraspark.tables.writer import Writer
from paraspark.workflows.workspace import Workspace

FORMAT_VERSION = 1
PACKAGES = ("pyspark", "numpy", "pandas", "scikit-learn", "gensim", "ctranslate2", "tokenizers")
# These can change between two runs that give the same result.
INCIDENTAL = ("output", "overwrite", "skip_finished", "cache", "trust_pickle")


@dataclass(frozen=True)
class Outcome:
    """What a job hands over to be published, besides the tables that it wrote."""

    title: str
    sections: Sequence[Section]
    metrics: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""


class Run(Workspace):
    """A workspace with an input and an output."""

    def __init__(self, spark: SparkSession, settings: Settings, progress: Progress) -> None:
        storage = Storage(spark)
        storage.omit_checksum_files()
        self.source = find_source(storage, str(settings.input))
        if settings.dataset:
            self.source = replace(self.source, name=f"--dataset {settings.dataset}")
        self.against = find_source(storage, settings.against) if settings.against else None
        self.output = OutputFolder(storage, str(settings.output))
        self.writer = Writer(
            storage, self.output.draft, self.output.scratch, settings.output_format, progress.warn
        )
        super().__init__(spark, settings, progress, self.output.scratch)

    def read(self, source: Source, *, name: str = "input", lines: bool = False) -> Table:
        s = self.settings
        encoding = s.encoding if name == "input" else s.against_encoding or s.encoding
        if name != "input" and s.encoding and not s.against_encoding:
            note(f"{source.name} is read as {encoding} too. If it differs: --against-encoding.")
        layout = Layout(
            not s.no_header, s.delimiter, s.sheet, encoding, expected_names(s), needed_names(s)
        )
        staging = f"{self.output.scratch}/{name}"
        reader = Reader(self.spark, self.storage, staging, layout, s.bad_rows == "reject", lines)
        if source.skipped:
            self.progress.warn(f"Not tables, so not read: {listed(source.skipped, 5)}")
        table, rejected = reader.read(source)
        if rejected is not None:
            folder = "rejected" if name == "input" else f"rejected_{name}"
            self.writer.write(folder, rejected.orderBy("file", "line").coalesce(1))
            self.progress.warn(f"{table.rejected:,} malformed row(s) were set aside in {folder}/.")
        if name == "input":
            self.facts["rows"] = {"in": table.count, "rejected": table.rejected}
        return table

    def read_pairs(self) -> "PairInput":
        s = self.settings
        with self.progress.stage("read", self.source.name):
            table = self.read(self.source)
            first, second = pair_columns(table, s.text1, s.text2, headless=s.no_header)
            ids = id_column(table, s.id)
            labels = read_labels(table, s, self.progress.warn, texts=(first, second))
            names = f'"{table.names[first]}" and "{table.names[second]}"'
            known = ", ".join([*labels.targets, *["rating"] * (labels.rating is not None)])
            note(f"{table.count:,} pairs in {names}; labels: {known or 'none'}")
        return PairInput(table, first, second, ids, labels)

    def count_statuses(self, counts: Mapping[str, int], *, quietly: bool = False) -> None:
        """Record the rows by status, and fail if too many have no score."""
        self.facts["rows"] |= {"out": sum(counts.values()), "status": dict(sorted(counts.items()))}
        reasons = self._unscored({**counts, "rejected": self.facts["rows"]["rejected"]}, "rows")
        if reasons and not quietly:
            note(f"Without a score: {reasons}")

    def count_against(self, rejected: int, counts: Mapping[str, int]) -> None:
        """The same for the rows of --against."""
        by_status = dict(sorted(counts.items()))
        self.facts["against"] = {
            "in": sum(counts.values()),
            "rejected": rejected,
            "status": by_status,
        }
        if reasons := self._unscored({**counts, "rejected": rejected}, "rows of --against"):
            self.progress.warn(f"Some rows of --against can't be matched: {reasons}.")

    def _unscored(self, counts: Mapping[str, int], what: str) -> str:
        total = sum(counts.values())
        unscored = {status: n for status, n in sorted(counts.items()) if n and status != OK}
        reasons = ", ".join(f"{count:,} {status}" for status, count in unscored.items())
        if sum(unscored.values()) > self.settings.max_unscored * total:
            raise UserError(
                f"{sum(unscored.values()):,} of {total:,} {what} got no score ({reasons}), "
                f"more than --max-unscored {self.settings.max_unscored:g} allows. "
                "Nothing was published."
            )
        return reasons

    @property
    def _sources(self) -> list[Source]:
        return [self.source, self.against] if self.against else [self.source]

    def _needed_paths(self) -> list[str]:
        """Files and folders, besides the input, that the result depends on."""
        model = [self.settings.model] if self.settings.model not in (None, BUILT_IN_MODEL) else []
        return [self.storage.qualify(str(path)) for path in (*self.settings.vectors, *model)]

    def _fingerprint(self) -> str:
        files = [file for source in self._sources for file in source.files]
        for path in self._needed_paths():
            found = self.storage.entry(path)
            files += [found] if found and not found.is_folder else self.storage.files(path)
        # Only those that were set, so that a release with a new option still knows the run.
        usual = Settings(self.settings.job).as_dict()
        chosen = {k: v for k, v in self.settings.as_dict().items() if v != usual[k]}
        settings = {k: v for k, v in chosen.items() if k not in INCIDENTAL}
        contents = [self.storage.fingerprint(file) for file in files]
        if self.settings.encoder and Path(self.settings.encoder).is_dir():
            contents.append(digest_of_folder(Path(self.settings.encoder)))
        return digest_of_value([self.settings.job, settings, contents])

    def _is_done(self, fingerprint: str) -> bool:
        earlier = self.output.finished_run()
        if earlier and self.settings.skip_finished and earlier.get("fingerprint") == fingerprint:
            return True
        if earlier and not self.settings.overwrite:
            differing = ", from other input or settings" if self.settings.skip_finished else ""
            raise UserError(
                f"{shown(self.output.path)} holds a finished run{differing}. "
                "Replace it with --overwrite, or name another --output."
            )
        return False

    def execute(self, work: Callable[["Run"], Outcome]) -> None:
        inputs = [path for s in self._sources for path in (s.path, *(f.path for f in s.files))]
        cache = [self.cache.root] if self.cache.root else []
        self.output.refuse_to_hold([*inputs, *self._needed_paths(), *cache])
        fingerprint = self._fingerprint()
        if not self._is_done(fingerprint):
            with self.output.writing():
                if not self._is_done(fingerprint):  # Another run may have finished meanwhile.
                    self._prepare()
                    return self._publish(work(self), fingerprint)
        log.info("%s is finished already. Nothing to do.", shown(self.output.path))

    def _prepare(self) -> None:
        ship_code(self.spark)
        self.storage.make_folder(self.output.scratch)
        firsts = (source.files[0] for source in self._sources)
        parquet = [file.path for file in firsts if format_of(file) == "parquet"]
        require_shared(self.spark, [self.output.scratch, *parquet])
        if self.cache.root:
            self.cache.check_writable(self.spark)

    def _publish(self, outcome: Outcome, fingerprint: str) -> None:
        if (rows := self.facts["rows"])["in"] != rows["out"]:
            raise RuntimeError(
                f"{rows['in']:,} rows were read but {rows['out']:,} written, so nothing was "
                "published. Do all nodes see the same --output?"
            )
        record = {
            "format_version": FORMAT_VERSION,
            "paraspark": __version__,
            "job": self.settings.job,
            "source": self.source.name,
            "settings": self.settings.as_dict(),
            "fingerprint": fingerprint,
            "versions": _versions(),
            **self.facts,
            "warnings": self.progress.warnings,
            "seconds": self.progress.seconds,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        page = render(outcome.title, outcome.sections, record)
        self.storage.write_text(f"{self.output.draft}/report.html", page)
        if outcome.metrics:
            self.storage.write_text(f"{self.output.draft}/metrics.json", to_json(outcome.metrics))
        self.output.publish(record)
        if outcome.summary:
            print(f"\n{outcome.summary}\n", flush=True)
        log.info("Done. The report is %s/report.html", shown(self.output.path))


@dataclass(frozen=True)
class PairInput:
    table: Table
    first: str
    second: str
    ids: Column
    labels: Labels

    def with_texts(self, rows: DataFrame) -> DataFrame:
        """Add `text1` and `text2` to rows that have the input's columns."""
        texts = {"text1": self.table.text(self.first), "text2": self.table.text(self.second)}
        return rows.withColumns(texts)

    def pairs(self, *, mask: bool = False) -> DataFrame:
        texts = self.table.text(self.first), self.table.text(self.second)
        return as_pairs(self.table.rows, *texts, mask=mask)


def execute(settings: Settings, work: Callable[[Run], Outcome], *, sample: str) -> None:
    """Run a job's `work`. `sample` names its bundled input."""
    progress = Progress()
    if settings.output is None:
        stamp = datetime.now().astimezone().strftime("%Y%m%d-%H%M%S")
        settings = replace(settings, output=f"output/{settings.job}-{stamp}")
    with ExitStack() as stack:
        with progress.stage("start", f"paraspark {__version__}, {settings.job}"):
            settings = with_input(settings, sample=sample)
            run = Run(stack.enter_context(job_session(settings.job)), settings, progress)
        run.execute(work)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
