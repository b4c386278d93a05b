"""Mines a corpus: K-means proposes pairs, and the model decides."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic

from paraspark.core.errors import UserError, listed
from paraspark.core.options import values_of
from paraspark.engine.base import Engine
from paraspark.engine.texts import on_workers
from paraspark.io.subsets import write_subsets
from paraspark.model.fields import readable
from paraspark.model.opening import open_scorer
from paraspark.model.text.status import MAX_CHARACTERS
from paraspark.report import mining as report
from paraspark.report.page import why_unscored
from paraspark.tasks.corpus import Corpus, CorpusTable
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.mine.against import against
from paraspark.tasks.mine.cuts import cuts, label_metrics
from paraspark.tasks.mine.grouping import Findings, Policy, with_group_size, within
from paraspark.tasks.mine.inputs import read_against, read_corpus
from paraspark.tasks.mine.keeping import read_ids, released, with_ids
from paraspark.tasks.mine.matching import Matcher
from paraspark.tasks.mine.nightly import nightly
from paraspark.tasks.mine.nights import Night
from paraspark.tasks.mine.options import MineJob
from paraspark.tasks.mine.passages import LONGEST_DOCUMENT, by_passages
from paraspark.tasks.mine.results import Mining, Results
from paraspark.tasks.mine.review import review
from paraspark.tasks.mine.store import Store
from paraspark.tasks.mine.store_options import Asked, remember, with_remembered


def main(job: MineJob, run: Run) -> Outcome:
    """The store changes after the output is drafted, and before that is published."""
    engine, progress, most = run.engine, run.engine.progress, job.target.max_unscored
    keep = read_ids(engine.storage, job.mining.keep, job.columns.id) if job.mining.keep else set()
    with opened(job, engine) as (job, store):
        given = read_corpus(run.input, job, store)
        other = read_against(run.second_input, job, given) if run.second_input else None
        miner = Miner(
            given, other, job, store, keep, seed=job.work.seed, night=_night(job, run, store)
        )
        job, threshold = miner.asked, miner.scorer.threshold
        facts: Facts = {"models": miner.scorer.about(), "settings": values_of(job)}
        count_rows(given.table, miner.corpora[0].statuses, most)  # Before the costly work.
        if other:
            statuses = miner.corpora[1].statuses
            facts["against"] = count_rows(other.table, statuses, most, "rows of --against")
            if reasons := why_unscored(facts["against"]):
                progress.warn(f"Some rows of --against can't be matched: {reasons}.")
        mined = miner.mine()(None)

        with progress.stage("write"):
            pairs = engine.sort(mined.pairs, "row", count=len(mined.found.pairs))
            run.writer.write("pairs", engine.select(pairs, *mined.pair_columns))
            groups = run.writer.write_results(
                "groups", mined.groups, given.table, mined.group_columns
            )
            facts["rows"] = count_rows(given.table, engine.tally(groups, "status"), most)
            if mined.found.restored is not None:
                run.writer.write("restored", engine.sort(mined.found.restored, "id", count=1))
            written = write_subsets(run.writer, given.table, mined.removed)
        with progress.stage("report"):
            facts |= {"texts": dict(engine.counts), "search": mined.search}
            facts["mined"], reviewed = review(given, mined.found, mined.pairs, written)
            facts |= {"store": store.counts(), "night": store.night} if store else {}
            at = cuts(mined.found, threshold, job)
            metrics = label_metrics(at, threshold, job) if job.mining.label else {}
            summary = report.summary(facts, metrics, given.names)
            ids = given.table.names.get(given.ids)
            shown = report.Settings(threshold, job.lowest_similarity, job.mining.label, ids, keep)
            sections = report.sections(summary, reviewed, at, shown, written)
            return Outcome("Duplicates", facts, sections, metrics, "\n".join(summary))


def _night(job: MineJob, run: Run, store: Store | None) -> Night | None:
    if not store:
        return None
    record = run.earlier or {}
    counts = {} if "night" in record else record.get("store", {})
    earlier = counts["generation"] if counts.get("added") else None
    return Night(job.mining.night, posixpath.relpath(f"/{run.output}", f"/{store.path}"), earlier)


@contextmanager
def opened(asked: Asked, engine: Engine) -> Iterator[tuple[Asked, Store | None]]:
    """The options with the store's, and the store, which changes if the block ends well."""
    if not asked.mining.store:
        if asked.mining.night:
            raise UserError("--night names a part of a store, so it needs --store.")
        yield asked, None
        return
    with Store(engine, asked.mining.store).writing() as store:
        yield with_remembered(asked, store), store
        store.commit()


class Miner(Generic[Asked]):
    """Finds the groups of paraphrases in a corpus, or its matches in another or in a store.

    It folds the `corpora` at once, so that a caller can check their statuses before the costly
    work. `asked` has the model's defaults too. No row is deleted whose id, as text, is in `keep`.
    """

    def __init__(
        self,
        given: CorpusTable,
        other: CorpusTable | None,
        asked: Asked,
        store: Store | None,
        keep: set[str],
        *,
        seed: int,
        night: Night | None = None,
    ) -> None:
        engine, passages = given.table.engine, asked.mining.passages
        flat = asked.seeks_leaks or bool(other and other.shape != given.shape)
        self._tables = [
            replace(table, flat=readable if flat else None) for table in (given, other) if table
        ]
        scorer = open_scorer(
            asked.scoring, engine.progress, engine.storage, mining=not asked.seeks_leaks
        )
        self.asked = asked = asked.with_lowest_similarity(scorer.lowest_similarity)
        if store:
            remember(store, asked, given.names, scorer, engine.storage)
        self._engine, self._store, self._keep = engine, store, keep
        self._night = night or Night(asked.mining.night)
        self.scorer = on_workers(engine, scorer)
        self._matcher = Matcher(engine, self.scorer, asked, seed)
        folding, longest = (None, LONGEST_DOCUMENT) if passages else (scorer, MAX_CHARACTERS)
        with engine.progress.stage("fold copies"):
            starts = zip(self._tables, (0, given.table.count), strict=False)
            self.corpora = [Corpus.of(engine, t.numbered(n, longest), folding) for t, n in starts]
        if other and not other.table.count:
            engine.progress.warn(f"{other.table.source} has no rows, so nothing can match it.")

    def mine(self) -> Callable[[float | None], Mining]:
        """Does the costly work. The results can then be had at a threshold, or at the model's own.
        What it adds to the store is left for the caller to commit."""
        progress, (policy, known_ids) = self._engine.progress, self._find()
        for stage in ("encode", "search", "judge"):  # run.json has them, even with nothing to do.
            progress.seconds.setdefault(stage, 0.0)
        if unknown := sorted(self._keep - known_ids):
            progress.warn(f"No row has {len(unknown):,} id(s) of --keep: {listed(unknown, 5)}.")

        def at(threshold: float | None) -> Mining:
            found, mining = policy(threshold), self.asked.mining
            if threshold is None and not mining.passages and found.placed["truncated"].any():
                progress.warn(
                    f"{found.placed['truncated'].sum():,} text(s) are truncated: longer than the "
                    "encoder reads. They were compared whole, by what differs. To match the "
                    "sentences inside them: --passages."
                )
            with progress.stage("group"):
                results = Results(self._tables[0], self.corpora[0], self.asked)
                return results.of(found, self._matcher.summary(), threshold)

        return at

    def _find(self) -> tuple[Policy, set[str]]:
        """Also those of the ids to keep that a row has."""
        matcher, corpora, asked, given = self._matcher, self.corpora, self.asked, self._tables[0]
        if store := self._store:
            found, ids = nightly(
                matcher, given, corpora[0], store, self._night, asked.mining.label, self._keep
            )
            return lambda _: found, ids
        known = [table.known(corpus) for table, corpus in zip(self._tables, corpora, strict=True)]
        if asked.mining.passages:
            policy = by_passages(matcher, corpora, known, asked.scoring.reading.language)
        elif len(corpora) > 1:
            policy = against(matcher, self._tables, corpora, known, asked.scoring.reading.language)
        else:
            policy = within(matcher, corpora[0], known[0])
        if not self._keep:
            return policy, set()
        kept = with_ids(self._engine, given.ids_as_text(), self._keep)

        def keeping(threshold: float | None) -> Findings:
            found = policy(threshold)
            placed = with_group_size(released(found.placed, kept["row"]))
            return replace(found, placed=placed, kept=kept["row"].tolist())

        return keeping, set(kept["id"])
