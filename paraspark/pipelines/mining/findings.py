"""What each way of mining finds, in one form."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from paraspark.pipelines.mining.grouping import IN_TURN
from paraspark.pipelines.mining.matching import RESULTS

PAIRED = ("number1", "number2", "similarity", *RESULTS, *IN_TURN, "first_is_weaker")
PLACED = ("number", "node", "leader", "truncated", "similarity", "probability")
KNOWN = ("number", "id", "written", "label")


@dataclass(frozen=True)
class Findings:
    """Numbers are below `count`.

    `pairs` has PAIRED, in which a copy has no `weaker` end. Passages have their texts and offsets
    too. `links` are the pairs of rows that could merge, with IN_TURN, `similarity` and
    `probability`. `placed` has `row`, PLACED and `group_size` for each input row that could be
    read; it shares the fate of its `node`. `first` and `second` have KNOWN, for the two sides of
    the pairs. Representatives are among the `second`.
    """

    pairs: DataFrame
    links: DataFrame
    placed: DataFrame
    first: DataFrame
    second: DataFrame
    count: int


def score() -> Column:
    """A pair's probability. What a rule has ruled out stays out at any threshold."""
    is_ruled_out = F.col("decided_by").eqNullSafe("rule") & ~F.col("is_paraphrase")
    return F.when(is_ruled_out, -1.0).otherwise(F.col("probability"))


def links_among(pairs: DataFrame) -> DataFrame:
    links = pairs.where(F.col("weaker").isNotNull())
    return links.select(*IN_TURN, "similarity", score().alias("probability"))


def group_sizes(rows: DataFrame) -> DataFrame:
    """`leader` and `group_size`. The representative counts, also where it is not among the rows."""
    members = F.count_if(F.col("number") != F.col("leader"))
    return rows.groupBy("leader").agg((members + 1).alias("group_size"))


def best(rows: DataFrame, of: list[str], *order: Column | str, count: int = 1) -> DataFrame:
    """The first `count` in that order, for each value of the columns `of`."""
    place = F.row_number().over(Window.partitionBy(*of).orderBy(*order))
    return rows.withColumn("place", place).where(F.col("place") <= count).drop("place")
