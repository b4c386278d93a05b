"""Mines a corpus: K-means proposes pairs, and the model decides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from paraspark.core.options import values_of
from paraspark.engine.base import Engine, Rows, Schema
from paraspark.engine.pairs import ROW
from paraspark.engine.texts import on_workers
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import EXPLANATION
from paraspark.model.text.status import MAX_CHARACTERS, OK, TRANSLATION_FAILED
from paraspark.report import mining as report
from paraspark.tasks.job import Facts, Outcome, Run, count_rows, why_unscored
from paraspark.tasks.mine.corpus import Corpus, CorpusTable, read_against, read_corpus
from paraspark.tasks.mine.cuts import cuts, label_metrics
from paraspark.tasks.mine.grouping import Findings, against, within
from paraspark.tasks.mine.matching import Matcher
from paraspark.tasks.mine.nightly import nightly
from paraspark.tasks.mine.options import MineJob, MineOptions
from paraspark.tasks.mine.passages import LONGEST_DOCUMENT, OFFSETS, by_passages
from paraspark.tasks.mine.review import review
from paraspark.tasks.mine.store import Store
from paraspark.tasks.mine.store_options import Asked, remember, with_remembered

PAIR_COLUMNS = (
    *("id1", "id2", "text1", "text2", "similarity"),
    *("probability", "is_paraphrase", "relation", "decided_by"),
)
GROUP_COLUMNS = {"is_representative": "boolean", "status": "string", "group_size": "bigint"}
GROUP_COLUMNS |= {"truncated": "boolean", "similarity": "double", "probability": "double"}


@dataclass(frozen=True)
class Mining:
    """`pairs` and `groups` have `row`, and their `…_columns`. `pairs` is kept."""

    pairs: Rows
    pair_columns: tuple[str, ...]
    groups: Rows
    group_columns: tuple[str, ...]
    found: Findings
    search: dict[str, Any]


def main(job: MineJob, run: Run) -> Outcome:
    """The store changes after the output is drafted, and before that is published."""
    engine, progress, most = run.engine, run.engine.progress, job.target.max_unscored
    with opened(job, engine) as (job, store):
        given = read_corpus(run.input, job)
        other = read_against(run.second_input, job) if run.second_input else None
        miner = Miner(given, other, job, store, seed=job.work.seed)
        facts: Facts = {"models": miner.scorer.about()}
        count_rows(given.table, miner.corpora[0].statuses, most)  # Before the costly work.
        if other:
            statuses = miner.corpora[1].statuses
            facts["against"] = count_rows(other.table, statuses, most, "rows of --against")
            if reasons := why_unscored(facts["against"]):
                progress.warn(f"Some rows of --against can't be matched: {reasons}.")
        mined = miner.mine()

        with progress.stage("write"):
            pairs = engine.sort(mined.pairs, "row", count=len(mined.found.pairs))
            run.writer.write("pairs", engine.select(pairs, *mined.pair_columns))
            groups = run.writer.write_results(
                "groups", mined.groups, given.table, mined.group_columns
            )
        with progress.stage("report"):
            facts["rows"] = count_rows(given.table, engine.tally(groups, "status"), most)
            facts |= {"texts": dict(engine.counts), "search": mined.search}
            facts["mined"], reviewed = review(engine, mined.found, mined.pairs)
            if store:
                settings = values_of(job) | {"min_similarity": job.lowest_similarity}
                facts |= {"store": store.counts(), "settings": settings}
            at = cuts(mined.found, threshold := miner.scorer.threshold, job)
            metrics = label_metrics(at, threshold, job) if job.mining.label else {}
            summary = report.summary(facts, metrics)
            shown = report.Settings(threshold, job.lowest_similarity, job.mining.label)
            sections = report.sections(summary, reviewed, at, shown)
            return Outcome("Mined corpus", facts, sections, metrics, "\n".join(summary))


@contextmanager
def opened(asked: Asked, engine: Engine) -> Iterator[tuple[Asked, Store | None]]:
    """The options with the store's, and the store, which changes if the block ends well."""
    if not asked.mining.store:
        yield asked, None
        return
    with Store(engine, asked.mining.store).writing() as store:
        yield with_remembered(asked, store), store
        store.commit()


class Miner:
    """Finds the groups of paraphrases in a corpus, or its matches in another or in a store.

    It folds the `corpora` at once, so that a caller can check their statuses before the costly
    work.
    """

    def __init__(
        self,
        given: CorpusTable,
        other: CorpusTable | None,
        asked: MineOptions,
        store: Store | None,
        *,
        seed: int,
    ) -> None:
        engine = self._engine = given.table.engine
        self._tables, self._asked, self._store = [given, *filter(None, [other])], asked, store
        scorer = open_scorer(
            asked.scoring, engine.progress, engine.storage, mining=not asked.seeks_leaks
        )
        if store:
            remember(store, asked, scorer, engine.storage)
        self.scorer = on_workers(engine, scorer)
        self._matcher = Matcher(engine, self.scorer, asked, seed)
        folding = (None, LONGEST_DOCUMENT) if asked.mining.passages else (scorer, MAX_CHARACTERS)
        with engine.progress.stage("fold copies"):
            starts = zip(self._tables, (0, given.table.count), strict=False)
            self.corpora = [Corpus.of(engine, table.numbered(n), *folding) for table, n in starts]
        if other and not other.table.count:
            engine.progress.warn(f"{other.table.source} has no rows, so nothing can match it.")

    def mine(self) -> Mining:
        """What it adds to the store is left for the caller to commit."""
        progress, mining, found = self._engine.progress, self._asked.mining, self._find()
        for stage in ("encode", "search", "judge"):  # run.json has them, even with nothing to do.
            progress.seconds.setdefault(stage, 0.0)
        if not mining.passages and (count := found.placed["truncated"].sum()):
            progress.warn(
                f"{count:,} text(s) are truncated: longer than the encoder reads. They were "
                "compared whole, by what differs. To match the sentences inside them: --passages."
            )
        offsets = OFFSETS if mining.passages else ()
        ordered = found.pairs.sort_values(["number1", "number2", *offsets], ignore_index=True)
        found = replace(found, pairs=ordered)
        explained = EXPLANATION if mining.explain else ()
        pair_columns = *PAIR_COLUMNS, *offsets, *explained, "request_probability"
        schema = GROUP_COLUMNS | ({"matched_share": "double"} if mining.passages else {})
        with progress.stage("group"):
            pairs, groups = self._pairs(found, offsets), self._groups(found, schema)
        columns = "representative", *schema
        return Mining(pairs, pair_columns, groups, columns, found, self._matcher.summary())

    def _find(self) -> Findings:
        matcher, corpora, asked = self._matcher, self.corpora, self._asked
        if self._store:
            return nightly(matcher, self._tables[0], corpora[0], self._store, asked.mining.label)
        known = [table.known(corpus) for table, corpus in zip(self._tables, corpora, strict=True)]
        if asked.mining.passages:
            return by_passages(matcher, corpora, known, asked.scoring.reading.language)
        if len(corpora) > 1:
            return against(matcher, corpora[0], corpora[1], known)
        return within(matcher, corpora[0], known[0])

    def _pairs(self, found: Findings, offsets: Sequence[str]) -> Rows:
        """With their rows' ids, and those rows' texts or passages."""
        engine, places = self._engine, ("at1", "at2") if offsets else ()
        schema = dict.fromkeys(("row", "number1", "number2", "pair", *places, *offsets), "bigint")
        pairs = engine.upload(
            found.pairs.assign(row=found.pairs.index), schema | {"similarity": "double"}
        )
        pairs = engine.join(pairs, found.details, "pair")
        for side, known in (("1", found.first), ("2", found.second)):
            named = {f"number{side}": "number", f"id{side}": "id"}
            if offsets:
                passages = {f"at{side}": "number", f"text{side}": "written"}
                pairs = engine.join(pairs, engine.select(found.sentences, **passages), f"at{side}")
            else:
                named[f"text{side}"] = "written"
            pairs = engine.join(pairs, engine.select(known, **named), f"number{side}")
        return engine.keep(pairs)

    def _groups(self, found: Findings, schema: Schema) -> Rows:
        """A row that could not be read represents itself."""
        engine, given = self._engine, self._tables[0]
        placed = found.placed.drop(columns="status", errors="ignore")
        placed = placed.assign(is_representative=placed["leader"] == placed["number"], status=OK)
        rows = self.corpora[0].rows
        rest = rows[~rows["row"].isin(placed["row"])][["row", "status"]]
        rest = rest.replace({"status": {OK: TRANSLATION_FAILED}}).assign(
            is_representative=True, group_size=1
        )
        if self._asked.other.against:  # Only the other corpus's rows are among the leaders.
            rest = pd.concat([placed[placed["is_representative"]], rest])
            placed = placed[~placed["is_representative"]]
        leaders = engine.select(found.second, leader="number", representative="id")
        own = engine.select(given.table.rows, "row", representative=given.ids)
        if engine.types(leaders)["representative"] != engine.types(own)["representative"]:
            leaders, own = (engine.cast(ids, representative="string") for ids in (leaders, own))
        led = engine.join(
            engine.upload(placed, {**ROW, **schema, "leader": "bigint"}), leaders, "leader"
        )
        alone = engine.join(engine.upload(rest, {**ROW, **schema}), own, "row")
        return engine.concat(alone, engine.select(led, *engine.types(alone)))
