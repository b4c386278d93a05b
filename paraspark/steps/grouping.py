"""From matched texts to a representative for each row."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from paraspark.search.groups import representatives
from paraspark.steps.corpus import Corpus


def leaders_within(corpus: Corpus, matches: DataFrame, count: int) -> DataFrame:
    """`row`, and the row that is its `leader`, for each of the `count` rows that has a text.

    `matches` is kept, and has the first rows of two texts as `row1` and `row2`. They stream
    through the driver, which holds four bytes a row.
    """
    for side in "12":
        strength = F.struct("weakness", "champion").alias(f"end{side}")
        ends = corpus.texts.select(F.col("first").alias(f"row{side}"), strength)
        matches = matches.join(ends, on=f"row{side}", how="inner")
    ordered = matches.select(
        F.least("end1", "end2").alias("stronger"), F.greatest("end1", "end2").alias("weaker")
    ).orderBy("weaker", "stronger")

    def pack(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            yield pd.DataFrame({"ends": [batch.to_numpy(np.int32).tobytes()]})

    ends = ordered.select(*(F.col(end)["champion"].alias(end) for end in ordered.columns))
    packed = ends.mapInPandas(pack, "ends binary").toLocalIterator()
    blocks = (np.frombuffer(block, np.int32).reshape(-1, 2) for (block,) in packed)
    chosen = matches.sparkSession.sparkContext.broadcast(representatives(count, blocks))

    @F.pandas_udf("bigint")  # type: ignore[call-overload]
    def leader(champions: pd.Series) -> pd.Series:
        return pd.Series(chosen.value[champions.to_numpy()], dtype="int64")

    led = corpus.texts.select("key", leader("champion").alias("leader"))
    return corpus.rows.join(led, on="key", how="inner").select("row", "leader")


def leaders_against(corpus: Corpus, matches: DataFrame) -> DataFrame:
    """`row`, and its best match in the other corpus as `leader`, for each row that has one.

    `matches` has `row1`, `row2`, `probability`, `similarity` and `is_copy`.
    """
    best_first = Window.partitionBy("row1").orderBy(
        F.desc("is_copy"), F.desc("probability"), F.desc("similarity"), "row2"
    )
    best = matches.withColumn("rank", F.row_number().over(best_first)).where(F.col("rank") == 1)
    best = best.select(F.col("row1").alias("first"), F.col("row2").alias("leader"))
    return corpus.placed().join(best, on="first", how="inner").select("row", "leader")
