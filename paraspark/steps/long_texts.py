"""Long texts, which the encoder cuts short, are found and compared by what differs."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.packing import pack, unpack
from paraspark.model.scorer import Reading
from paraspark.model.text.long_pairs import LONG_PAIR
from paraspark.model.text.sentences import pieces
from paraspark.runtime.capacity import tasks_for
from paraspark.runtime.scratch import Scratch
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import distinct_texts, key_of, with_sides

PAIRS_PER_TASK = 20_000
# From distinct `key` and `text` to `key` and `vector`.
Encode = Callable[[DataFrame], DataFrame]


def whole_vectors(
    texts: DataFrame, reading: Reading, encode: Encode, scratch: Scratch
) -> DataFrame:
    """`key`, and the direction of the sum of that text's pieces as `whole`.

    What two texts share drops out of the difference of their sums. So among texts with one
    opening, the nearest are those whose other parts are nearest.
    """

    @F.pandas_udf("array<string>")  # type: ignore[call-overload]
    def split(long: pd.Series) -> pd.Series:
        return long.map(reading.encoded or str).map(pieces)

    @F.pandas_udf("binary")  # type: ignore[call-overload]
    def summed(lists: pd.Series) -> pd.Series:
        sums = (unpack(vectors).sum(axis=0) for vectors in lists)
        return pd.Series([pack(total / np.linalg.norm(total)) for total in sums], dtype=object)

    parts = texts.select(F.col("key").alias("owner"), F.explode(split("text")).alias("text"))
    parts = scratch.keep(parts.withColumn("key", key_of(F.col("text"))))
    vectors = parts.join(encode(parts.select("key", "text").distinct()), on="key", how="inner")
    lists = vectors.groupBy("owner").agg(F.sort_array(F.collect_list("vector")).alias("vectors"))
    return lists.select(F.col("owner").alias("key"), summed("vectors").alias("whole"))


def differing_similarity(
    pairs: DataFrame, reading: Reading, encode: Encode, scratch: Scratch
) -> DataFrame:
    """`node1`, `node2` and the `similarity` of what differs, for long pairs that share a part."""

    @F.pandas_udf("text1 string, text2 string")  # type: ignore[call-overload]
    def rests(first: pd.Series, second: pd.Series) -> pd.DataFrame:
        found = (parts or (None, None) for parts in map(reading.shortened, first, second))
        return pd.DataFrame(found, columns=["text1", "text2"], dtype=object)

    long = pairs.where(F.length("text1") + F.length("text2") > LONG_PAIR)
    long = scratch.checkpoint(long.select("node1", "node2", "text1", "text2"))
    spread = long.repartition(tasks_for(long, long.count(), PAIRS_PER_TASK), "node1", "node2")
    left = spread.select("node1", "node2", rests("text1", "text2").alias("rest"))
    left = scratch.checkpoint(left.select("node1", "node2", "rest.*")).dropna()
    vectors = encode(distinct_texts(left)).select("key", "vector")
    compared = with_similarity(with_sides(left.withColumn("row", F.col("node1")), vectors))
    return compared.select("node1", "node2", "similarity")
