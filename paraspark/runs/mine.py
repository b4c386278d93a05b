"""The paraphrases within a corpus, between two, or between one and a store."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame

from paraspark.model.scorer import Scorer
from paraspark.options.jobs import MineJob, MineOptions
from paraspark.options.values import values_of, with_values
from paraspark.pipelines.mine import Miner
from paraspark.pipelines.mining.review import review
from paraspark.pipelines.workspace import Workspace
from paraspark.report import mining as report
from paraspark.report.thresholds import thresholds_section
from paraspark.runs.facts import Facts, count_rows, why_unscored
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import resolved_model, scorer_for
from paraspark.runs.publishing import Outcome
from paraspark.store.folder import Store
from paraspark.store.options import Asked, remember, with_remembered
from paraspark.tables.writer import in_row_order


def main(job: MineJob) -> None:
    if store := job.mining.store:  # Its defaults are its own, and never change.
        return execute(job, _with_store, resolved={}, store=store)
    job = with_values(job, {"min_similarity": job.lowest_similarity})
    execute(job, _with_store, resolved=resolved_model(job.scoring), against=job.other.against)


@contextmanager
def opened(asked: Asked, work: Workspace) -> Iterator[tuple[Asked, Store | None]]:
    """The options with the store's, and the store, which changes if the block ends well."""
    if not asked.mining.store:
        yield asked, None
        return
    with Store(work.spark, asked.mining.store).writing() as store:
        yield with_remembered(asked, store), store
        store.commit()


def mining_scorer(asked: MineOptions, store: Store | None, work: Workspace) -> Scorer:
    scorer = scorer_for(asked.scoring, work.progress, work.storage, mining=not asked.seeks_leaks)
    if store:
        remember(store, asked, scorer, work.storage)
    return scorer


def _with_store(job: MineJob, run: Run) -> Outcome:
    """The store changes after the output is drafted, and before that is published."""
    with opened(job, run.work) as (job, store):
        return _mine(job, store, run)


def _mine(job: MineJob, store: Store | None, run: Run) -> Outcome:
    progress, most = run.work.progress, job.target.max_unscored
    given, other = run.inputs.corpora(job)
    scorer = mining_scorer(job, store, run.work)
    miner = Miner(given, other, job, scorer=scorer, work=run.work)
    facts = Facts(models=scorer.about())
    count_rows(given.table, _statuses(miner.rows), most)  # Before the costly work.
    if other and miner.other_rows is not None:
        statuses = _statuses(miner.other_rows)
        facts["against"] = count_rows(other.table, statuses, most, "rows of --against")
        if reasons := why_unscored(facts["against"]):
            progress.warn(f"Some rows of --against can't be matched: {reasons}.")
    mined = miner.mine(store, seed=job.work.seed)
    with progress.stage("write"):
        ordered = in_row_order(mined.pairs, mined.found.count, by="number1")
        run.writer.write(
            "pairs", ordered.sortWithinPartitions(mined.pair_order).select(*mined.pair_columns)
        )
        groups = run.writer.write_results("groups", mined.groups, given.table, mined.group_columns)
    with progress.stage("report"):
        rows = count_rows(given.table, _statuses(groups), most)
        counts, reviewed = review(mined.found, mined.pairs, labels=bool(job.mining.label))
        cuts = miner.cuts(mined)
        facts |= Facts(rows=rows, texts=mined.texts, search=mined.search, mined=counts)
        if store:
            settings = values_of(job) | {"min_similarity": job.lowest_similarity}
            facts |= Facts(store=store.counts(), settings=settings)
        metrics = miner.metrics(cuts) if job.mining.label else {}
        summary = report.summary(facts, metrics)
        thresholds = thresholds_section(cuts, scorer.threshold, job)
        sections = report.sections(summary, reviewed, thresholds, job)
        return Outcome("Mined corpus", facts, sections, metrics, "\n".join(summary))


def _statuses(rows: DataFrame) -> dict[str, int]:
    return dict(rows.groupBy("status").count().collect())
