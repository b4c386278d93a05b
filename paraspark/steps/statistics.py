"""Statistics over ranks, computed in Spark so that no rows are collected."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F


def _rank(name: str) -> Column:
    """Ties share their mean rank. One task sorts the numbers, on disk if it must."""
    ordered = Window.orderBy(name)
    return (F.rank().over(ordered) + F.count("*").over(ordered)) / 2


def _correlation(first: str, second: str) -> Column:
    spread = F.stddev_pop(first) * F.stddev_pop(second)
    return F.try_divide(F.covar_pop(first, second), spread)


def correlations(rows: DataFrame, score: Column, rating: Column) -> dict[str, float | None]:
    """Spearman and Pearson over the rows that have both; None if either never varies."""
    both = rows.select(score.alias("x"), rating.alias("y")).dropna()
    ranked = both.withColumns({"rank_x": _rank("x"), "rank_y": _rank("y")})
    summary = ranked.agg(
        _correlation("rank_x", "rank_y").alias("spearman"),
        _correlation("x", "y").alias("pearson"),
        F.count("*").alias("rated_pairs"),
    )
    return summary.collect()[0].asDict()


def area_under_curve(rows: DataFrame, score: Column, truth: Column) -> float | None:
    """The chance that a positive outscores a negative; None without both."""
    both = rows.select(score.alias("x"), truth.alias("truth")).dropna()
    ranked = both.withColumn("rank", _rank("x")).groupBy("truth")
    classes = {row[0]: row[1:] for row in ranked.agg(F.count("*"), F.avg("rank")).collect()}
    if len(classes) < 2:
        return None
    (positives, mean_rank), (negatives, _) = classes[True], classes[False]
    return (mean_rank - (positives + 1) / 2) / negatives
