"""Decides which test rows are in the training data. A miss is the worse mistake."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from paraspark.engine.base import Rows
from paraspark.engine.pairs import ROW
from paraspark.engine.texts import on_workers
from paraspark.io.subsets import write_subsets
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import DUPLICATE_SIMILARITY, Scorer
from paraspark.model.text.status import EMPTY, HAS_VISIBLE, OK
from paraspark.report import leaks as report
from paraspark.tasks.corpus import (
    NO_LABEL,
    Corpus,
    CorpusTable,
    read_both,
)
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.leaks.candidates import SHORT_TEXT, Searcher, item_units
from paraspark.tasks.leaks.evidence import Evidence
from paraspark.tasks.leaks.wording import KINDS
from paraspark.tasks.options import LeaksJob, TwoCorporaOptions

MOST_TEST_ROWS = 200_000
THRESHOLD = 0.5
COLUMNS = ("is_leak", "leak_kind", "source_id", "source_text", "probability", "status")


def main(job: LeaksJob, run: Run) -> Outcome:
    engine, (given, other) = run.engine, read_both(run, job, answers=True, most=MOST_TEST_ROWS)
    found = find_leaks(given, other, job, job.work.seed, job.target.max_unscored)
    with engine.progress.stage("write"):
        run.writer.write_results("leaks", found.rows, given.table, COLUMNS)
        named = {"duplicate_of": "source_id", "duplicate_text": "source_text"}
        files = write_subsets(
            run.writer, given.table, engine.select(found.leaks, "row", "probability", **named)
        )
    chosen = report.to_show(found.placed)
    shown = engine.cast(engine.where(found.leaks, "row", chosen), source_id="string")
    shown = engine.collect(shown).join(given.shown(found.corpus, chosen), on="row")
    summary = report.summary(found.facts, found.metrics)
    sections = report.sections(summary, found.facts, shown, files)
    return Outcome("Leaks", found.facts, sections, found.metrics, "\n".join(summary))


@dataclass(frozen=True)
class Found:
    """`rows` has `row` and COLUMNS, and `leaks` is those that leak. `placed` has these rows'
    `row`, `leak_kind`, `probability` and `source`."""

    rows: Rows
    leaks: Rows
    placed: pd.DataFrame
    corpus: Corpus
    metrics: dict[str, Any]
    facts: Facts


def find_leaks(
    given: CorpusTable,
    other: CorpusTable,
    asked: TwoCorporaOptions,
    seed: int,
    max_unscored: float = 1,
) -> Found:
    engine, threshold = given.table.engine, asked.scoring.threshold
    scorer = on_workers(engine, open_scorer(asked.scoring, engine.progress, engine.storage))
    if threshold is None:
        threshold = DUPLICATE_SIMILARITY if scorer.threshold is None else THRESHOLD
    with engine.progress.stage("split into sentences"):
        corpus = Corpus.of(engine, given.numbered(longest=None), scorer)
        facts: Facts = {"rows": count_rows(given.table, corpus.statuses, max_unscored)}
        sources, count, characters = _sources(other, scorer)
        statuses_there = {OK: count, EMPTY: other.table.count - count}
        facts["against"] = count_rows(
            other.table, statuses_there, max_unscored, "rows of --against"
        )
        units = item_units(engine, corpus, seed)
    near, worded = Searcher(engine, scorer, seed).candidates(units, sources, count, characters)
    best, passages = Evidence(engine, scorer, units, sources, threshold).best(near, worded)

    placed = corpus.placed[["row", "node", "label"]].merge(best, left_on="node", right_on="item")
    schema = (
        ROW
        | dict.fromkeys(("source", "found"), "bigint")
        | {"leak_kind": "string", "probability": "double"}
    )
    leaks = engine.join(engine.upload(placed, schema), passages, "found")
    leaks = engine.join(
        leaks, engine.select(other.table.rows, source="row", source_id=other.ids), "source"
    )
    leaks = engine.join(
        leaks, engine.select(sources, "source", "written", theirs="label"), "source"
    )
    leaks = engine.assign(
        leaks,
        lambda b: b.assign(source_text=b["written"].fillna(b["passage"])),
        source_text="string",
    )
    leaks = engine.keep(engine.select(leaks, "row", "theirs", *COLUMNS[1:-1]))
    every = corpus.rows.assign(is_leak=corpus.rows["row"].isin(placed["row"]))
    every = engine.upload(every, ROW | {"is_leak": "boolean", "status": "string"})
    rows = engine.join(every, engine.select(leaks, "row", *COLUMNS[1:-1]), "row", "left")

    metrics = {}
    if asked.marks.label:
        both = engine.collect(engine.select(leaks, "row", "theirs")).merge(placed, on="row")
        both = both[(both["label"] != NO_LABEL) & (both["theirs"] != NO_LABEL)]
        metrics = {
            "labelled": len(both),
            "same_label": int((both["label"] == both["theirs"]).sum()),
        }
    facts |= {"models": scorer.about(), "texts": dict(engine.counts), "threshold": threshold}
    facts["leaks"] = {kind: int((placed["leak_kind"] == kind).sum()) for kind in KINDS}
    return Found(rows, leaks, placed, corpus, metrics, facts)


def _sources(other: CorpusTable, scorer: Scorer) -> tuple[Rows, int, int]:
    """The training rows that have a `text`, how many they are, and their characters. They may be
    of any length, and only a short one stays as it was `written`."""
    engine, clean = other.table.engine, scorer.rewrite or str

    def cleaned(batch: pd.DataFrame) -> pd.DataFrame:
        batch = batch[batch["written"].map(lambda text: bool(HAS_VISIBLE(text)))]
        written, texts = batch["written"], batch["written"].map(clean)
        short = written.where(written.map(len) <= SHORT_TEXT)
        return batch.assign(
            source=batch["row"], text=texts, written=short, size=texts.map(len), all=0
        )

    schema = dict.fromkeys(("source", "scope", "label", "size", "all"), "bigint")
    schema |= {"text": "string", "written": "string"}
    rows = engine.keep(engine.map(other.numbered(longest=None), cleaned, schema))
    total = engine.collect(engine.group(rows, "all", count="count", size="sum")).sum()
    return rows, int(total["count"]), int(total["size"])
