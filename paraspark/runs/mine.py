"""The paraphrases within a corpus, or between two."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.options.jobs import MineJob
from paraspark.options.values import with_values
from paraspark.pipelines.mine import GROUP_COLUMNS, PAIR_COLUMNS, Miner, Mining
from paraspark.report import mining as report
from paraspark.report.page import SHOWN_CHARACTERS
from paraspark.runs.facts import Facts, MinedCounts, count_rows, why_unscored
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import resolved_model, scorer_for
from paraspark.runs.publishing import Outcome
from paraspark.runtime.scratch import Scratch
from paraspark.tables.writer import in_row_order

LARGEST_GROUPS = 10
SHOWN_MEMBERS = 3


def main(job: MineJob) -> None:
    lowest = job.search.lowest_similarity(no_classifier=job.scoring.no_classifier)
    job = with_values(job, {"min_similarity": lowest})
    execute(job, _mine, resolved=resolved_model(job.scoring), against=job.other.against)


def _mine(job: MineJob, run: Run) -> Outcome:
    progress, most = run.work.progress, job.target.max_unscored
    given, against = run.inputs.corpora(job.columns, job.other)
    scorer = scorer_for(job.scoring, progress, run.storage, mining=True)
    miner = Miner(given, against, scorer=scorer, work=run.work)
    facts = Facts(models=scorer.about())
    count_rows(given.table, _statuses(miner.corpus.rows), most)  # Before the costly work.
    if against:
        statuses = _statuses(miner.searched.rows)
        facts["against"] = count_rows(against.table, statuses, most, "rows of --against")
        if reasons := why_unscored(facts["against"]):
            progress.warn(f"Some rows of --against can't be matched: {reasons}.")
    mined = miner.mine(job.search, seed=job.work.seed)
    with progress.stage("write"):
        ordered = in_row_order(mined.pairs, given.table.count, by="row1")
        ordered = ordered.sortWithinPartitions("row1", "row2").select(*PAIR_COLUMNS)
        pairs = run.writer.write("pairs", ordered)
        groups = run.writer.write_results("groups", mined.groups, given.table, GROUP_COLUMNS)
    with progress.stage("report"):
        rows = count_rows(given.table, _statuses(groups), most)
        facts |= Facts(rows=rows, texts=mined.texts, search=mined.search)
        return _outcome(
            facts, mined, pairs, groups, job.search.min_similarity or 0, run.work.scratch
        )


def _statuses(rows: DataFrame) -> dict[str, int]:
    return dict(rows.groupBy("status").count().collect())


def _outcome(
    facts: Facts,
    mined: Mining,
    pairs: DataFrame,
    groups: DataFrame,
    lowest: float,
    scratch: Scratch,
) -> Outcome:
    step = F.least(F.floor(F.col("similarity") * report.STEPS), F.lit(report.STEPS - 1))
    # At most a few hundred combinations, however many pairs there are.
    steps = pairs.groupBy("is_paraphrase", step.alias("step")).count().collect()
    repeats = groups.where(~F.col("is_representative")).select("row")
    members = mined.leaders.join(repeats, on="row", how="semi")
    sizes = scratch.keep(members.groupBy("leader").agg((F.count("*") + 1).alias("size")))
    # There are fewer different sizes than the root of twice the rows.
    by_size: dict[int, int] = dict(sizes.groupBy("size").count().collect())
    facts["mined"] = MinedCounts(
        candidates=sum(row["count"] for row in steps),
        matches=sum(row["count"] for row in steps if row["is_paraphrase"] is not False),
        groups=sum(by_size.values()),
        duplicates=sum((size - 1) * count for size, count in by_size.items()),
    )
    summary = report.summary(facts, against="against" in facts)
    sections = [
        report.results_section(summary, lowest, steps, by_size),
        *report.group_sections(_largest(mined, sizes, members)),
    ]
    return Outcome("Mined corpus", facts, sections, summary="\n".join(summary))


def _largest(mined: Mining, sizes: DataFrame, members: DataFrame) -> list[report.Group]:
    top: dict[int, int] = dict(sizes.orderBy(F.desc("size"), "leader").head(LARGEST_GROUPS))
    if not top:
        return []
    shown = F.substring("written", 1, SHOWN_CHARACTERS + 1).alias("text")
    leaders = mined.searched.rows.where(F.col("row").isin(*top)).select("row", "id", shown)
    listed = members.where(F.col("leader").isin(*top)).join(
        mined.corpus.rows, on="row", how="inner"
    )
    wordings = listed.groupBy("leader", shown).agg(F.min("row").alias("row"))
    first_few = F.min_by("text", "row", SHOWN_MEMBERS)
    examples: dict[int, list[str]] = dict(wordings.groupBy("leader").agg(first_few).collect())
    by_row = {row["row"]: row for row in leaders.collect()}
    return [
        report.Group(size, str(by_row[row]["id"]), by_row[row]["text"], examples[row])
        for row, size in top.items()
    ]
