"""What a person should see before the duplicates are deleted."""

from typing import TypedDict

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.pipelines.mining.findings import Findings, best
from paraspark.pipelines.mining.matching import is_match
from paraspark.report.mining import SHOWN_PAIRS, STEPS, Example, Group, Review
from paraspark.report.page import COMPARED_CHARACTERS
from paraspark.search.deletions import NO_LABEL

SHOWN_DELETIONS = 5
LARGEST_GROUPS = 10
SHOWN_MEMBERS = 3


class MinedCounts(TypedDict):
    candidates: int
    matches: int
    groups: int
    duplicates: int


def review(found: Findings, pairs: DataFrame, *, labels: bool) -> tuple[MinedCounts, Review]:
    """`pairs` are the findings' with their ids and texts, and are kept."""
    step = F.least(F.floor(F.col("similarity") * STEPS), F.lit(STEPS - 1))
    # At most a few hundred combinations, however many pairs there are.
    steps = pairs.groupBy("is_paraphrase", step.alias("step")).count().collect()
    members = found.placed.where("number != leader")
    sizes = members.groupBy("leader", "group_size").agg(F.count("*").alias("gone"))
    # There are fewer different sizes than the root of twice the rows.
    by_size = sizes.groupBy("group_size").agg(F.count("*"), F.sum("gone")).collect()
    counts = MinedCounts(
        candidates=sum(row["count"] for row in steps),
        matches=sum(row["count"] for row in steps if row["is_paraphrase"] is not False),
        groups=sum(groups for _, groups, _ in by_size),
        duplicates=sum(gone for *_, gone in by_size),
    )
    fates = found.placed.select("node", "leader").toDF("weaker", "stronger")
    merges = pairs.where(is_match()).join(fates, on=["weaker", "stronger"], how="semi")
    stay = fates.where("weaker = stronger").select("weaker")
    misses = pairs.where(~is_match()).join(stay, on="weaker", how="semi")
    scores = "probability", "similarity"
    return counts, Review(
        steps=steps,
        by_size={size: groups for size, groups, _ in by_size},
        first=_deletions(found, members, SHOWN_DELETIONS) if by_size else [],
        weakest=_examples(merges, *map(F.asc, scores)) if by_size else [],
        nearest=_examples(misses, *map(F.desc, scores))
        if counts["matches"] < counts["candidates"]
        else [],
        largest=_largest(found, members, sizes) if by_size else [],
        crossing=_deletions(found, _crossing(found, members), SHOWN_PAIRS, *map(F.desc, scores))
        if by_size and labels
        else [],
    )


def _shown(column: str) -> Column:
    return F.substring(column, 1, COMPARED_CHARACTERS)


def _examples(pairs: DataFrame, *order: Column) -> list[Example]:
    shown = (c for side in "12" for c in (F.col(f"id{side}").cast("string"), _shown(f"text{side}")))
    about = "similarity", "probability", "reasons", "decided_by"
    chosen = pairs.orderBy(*order, "number1", "number2", "text1", "text2").limit(SHOWN_PAIRS)
    return [
        Example(*(row[3:5] + row[1:3] if row[0] else row[1:5]), *row[5:])
        for row in chosen.select("first_is_weaker", *shown, *about).collect()
    ]


def _with_texts(found: Findings, members: DataFrame) -> DataFrame:
    """Add the id and text of each row and of its representative."""
    for known, names in (
        (found.first, ("number", "id", "text")),
        (found.second, ("leader", "kept_id", "kept")),
    ):
        texts = known.select("number", F.col("id").cast("string"), _shown("written")).toDF(*names)
        members = members.join(texts, on=names[0], how="inner")
    return members


def _crossing(found: Findings, members: DataFrame) -> DataFrame:
    for known, end in ((found.first, "number"), (found.second, "leader")):
        labelled = known.where(F.col("label") != NO_LABEL).select("number", "label")
        members = members.join(labelled.toDF(end, f"{end}_label"), on=end, how="inner")
    return members.where("number_label != leader_label")


def _deletions(found: Findings, members: DataFrame, count: int, *order: Column) -> list[Example]:
    rows = _with_texts(found, members.orderBy(*order, "row").limit(count)).orderBy(*order, "row")
    columns = "kept_id", "kept", "id", "text", "similarity", "probability"
    return [Example(*row) for row in rows.select(*columns).collect()]


def _largest(found: Findings, members: DataFrame, sizes: DataFrame) -> list[Group]:
    top = sizes.orderBy(F.desc("group_size"), "leader").head(LARGEST_GROUPS)
    rows = _with_texts(found, members.where(F.col("leader").isin(*(row["leader"] for row in top))))
    wordings = rows.groupBy("leader", "kept_id", "kept", "text").agg(F.min("row").alias("row"))
    shown = best(wordings, ["leader"], "row", count=SHOWN_MEMBERS).orderBy("row").collect()
    groups = []
    for leader, size, _ in top:
        own = [row for row in shown if row["leader"] == leader]
        groups.append(Group(size, own[0]["kept_id"], own[0]["kept"], [row["text"] for row in own]))
    return groups
