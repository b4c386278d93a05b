"""The paraphrases within a corpus, or between two."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.report import mining as report
from paraspark.report.page import SHOWN_CHARACTERS
from paraspark.settings import Settings
from paraspark.tables.writer import in_row_order
from paraspark.workflows.mining import (
    GROUP_COLUMNS,
    PAIR_COLUMNS,
    Miner,
    Mining,
    main_input,
    other_input,
    with_min_similarity,
)
from paraspark.workflows.run import Outcome, Run, execute

LARGEST_GROUPS = 10
SHOWN_MEMBERS = 3


def main(settings: Settings) -> None:
    execute(with_min_similarity(settings), _work, sample="corpus.txt")


def _work(run: Run) -> Outcome:
    with run.progress.stage("read", run.source.name):
        given = main_input(run.read(run.source, lines=True), run.settings)
        against = None
        if run.against:
            against = other_input(run.read(run.against, name="against", lines=True), run.settings)
    miner = Miner(run, given, against)
    run.count_statuses(_statuses(miner.corpus.rows), quietly=True)  # Before the costly work.
    if against:
        run.count_against(against.table.rejected, _statuses(miner.searched.rows))
    mined = miner.mine()
    with run.progress.stage("write"):
        ordered = in_row_order(mined.pairs, given.table.count, by="row1")
        ordered = ordered.sortWithinPartitions("row1", "row2").select(*PAIR_COLUMNS)
        pairs = run.writer.write("pairs", ordered)
        groups = run.writer.write_results("groups", mined.groups, given.table, GROUP_COLUMNS)
    with run.progress.stage("report"):
        run.count_statuses(_statuses(groups))
        return _outcome(run, mined, pairs, groups)


def _statuses(rows: DataFrame) -> dict[str, int]:
    return dict(rows.groupBy("status").count().collect())


def _outcome(run: Run, mined: Mining, pairs: DataFrame, groups: DataFrame) -> Outcome:
    step = F.least(F.floor(F.col("similarity") * report.STEPS), F.lit(report.STEPS - 1))
    # At most a few hundred combinations, however many pairs there are.
    steps = pairs.groupBy("is_paraphrase", step.alias("step")).count().collect()
    repeats = groups.where(~F.col("is_representative")).select("row")
    members = mined.leaders.join(repeats, on="row", how="semi")
    sizes = run.scratch.keep(members.groupBy("leader").agg((F.count("*") + 1).alias("size")))
    # There are fewer different sizes than the root of twice the rows.
    by_size: dict[int, int] = dict(sizes.groupBy("size").count().collect())
    run.facts["mined"] = {
        "candidates": sum(row["count"] for row in steps),
        "matches": sum(row["count"] for row in steps if row["is_paraphrase"] is not False),
        "groups": sum(by_size.values()),
        "duplicates": sum((size - 1) * count for size, count in by_size.items()),
    }
    summary = report.summary(run.facts, against=run.against is not None)
    sections = [
        report.results_section(summary, run.settings.min_similarity or 0, steps, by_size),
        *report.group_sections(_largest(mined, sizes, members)),
    ]
    return Outcome("Mined corpus", sections, summary="\n".join(summary))


def _largest(mined: Mining, sizes: DataFrame, members: DataFrame) -> list[report.Group]:
    top: dict[int, int] = dict(sizes.orderBy(F.desc("size"), "leader").head(LARGEST_GROUPS))
    if not top:
        return []
    shown = F.substring("written", 1, SHOWN_CHARACTERS + 1).alias("text")
    leaders = mined.searched.rows.where(F.col("row").isin(*top)).select("row", "id", shown)
    own = members.where(F.col("leader").isin(*top)).join(mined.corpus.rows, on="row", how="inner")
    wordings = own.groupBy("leader", shown).agg(F.min("row").alias("row"))
    first_few = F.min_by("text", "row", SHOWN_MEMBERS)
    examples: dict[int, list[str]] = dict(wordings.groupBy("leader").agg(first_few).collect())
    found = {row["row"]: row for row in leaders.collect()}
    return [
        report.Group(size, str(found[row]["id"]), found[row]["text"], examples[row])
        for row, size in top.items()
    ]
