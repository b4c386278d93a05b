"""From pairs to their distinct texts, and back."""

from collections.abc import Callable
from functools import cache

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.model.text.edits import edit_between
from paraspark.model.text.status import EMPTY, MAX_CHARACTERS, OK, TOO_LONG, VISIBLE
from paraspark.runtime.capacity import tasks_for
from paraspark.runtime.portable import in_partitions

TEXTS_PER_TASK = 5_000
# A generated id's low bits count the rows of its partition, and its high bits are the partition.
ROW_BITS = 33

Rewrite = Callable[[str], str]


def status_of(*texts: Column, longest: int = MAX_CHARACTERS) -> Column:
    """`ok`, `empty_text` or `too_long`."""
    too_long = F.greatest(*map(F.length, texts), F.lit(0)) > longest
    visible = [F.coalesce(text.rlike(VISIBLE), F.lit(False)) for text in texts]
    all_visible = F.least(*visible, F.lit(True))
    return F.when(too_long, TOO_LONG).when(~all_visible, EMPTY).otherwise(OK)


def key_of(text: Column) -> Column:
    """16 bytes that stand for a text in joins and in the cache."""
    return F.unhex(F.substring(F.sha2(text, 256), 1, 32))


def rewritten(text: Column, rewrite: Rewrite | None) -> Column:
    """Null stays null."""
    if rewrite is None:
        return text

    @F.pandas_udf("string")  # type: ignore[call-overload]
    def each(texts: pd.Series) -> pd.Series:
        return texts.map(cache(rewrite), na_action="ignore")

    return each(text)


def as_pairs(
    rows: DataFrame, text1: Column, text2: Column, *, rewrite: Rewrite | None = None
) -> DataFrame:
    """Add `status`, and `text1` and `text2`, which are null unless it is `ok`."""
    status = status_of(text1, text2)
    first, second = (rewritten(F.when(status == OK, text), rewrite) for text in (text1, text2))
    return rows.withColumns({"status": status, "text1": first, "text2": second})


def distinct_texts(pairs: DataFrame) -> DataFrame:
    """`key` and `text` for each different `text1` or `text2`."""
    texts = pairs.select(F.explode(F.array("text1", "text2")).alias("text")).dropna().distinct()
    return texts.select(key_of(F.col("text")).alias("key"), "text")


def with_sides(pairs: DataFrame, facts: DataFrame) -> DataFrame:
    """Add each column `x` of `facts`, which has a row for each `key`, as `x1` and `x2`."""
    for side in "12":
        one_side = facts.toDF(*(f"{name}{side}" for name in facts.columns))
        # The row number spreads the rows without a text, which would all go to one task.
        key = F.coalesce(key_of(F.col(f"text{side}")), F.col("row").cast("string").cast("binary"))
        pairs = pairs.withColumn(f"key{side}", key).join(one_side, on=f"key{side}", how="left")
    return pairs.drop("key1", "key2")


def balanced(texts: DataFrame, count: int, per_task: int = TEXTS_PER_TASK) -> DataFrame:
    """Deal `count` texts to tasks like cards, longest first, so that each gets the same work.

    The number of partitions is explicit because adaptive execution goes by bytes, and would hand
    hours of encoding to one core.
    """
    tasks = tasks_for(texts, count, per_task)
    ordered = texts.sortWithinPartitions(F.length("text").desc(), "key")
    # Each partition starts at another task.
    turn = F.monotonically_increasing_id().bitwiseAND(2**ROW_BITS - 1) + F.spark_partition_id()
    dealt = ordered.withColumn("task", F.pmod(turn, F.lit(tasks)).cast("int"))
    return in_partitions(dealt, tasks, F.col("task")).drop("task")


def with_edit(pairs: DataFrame, between: Callable[[str, str], str] = edit_between) -> DataFrame:
    """Add `edit`, the transformation that turns `text1` into `text2`."""

    @F.pandas_udf("string")  # type: ignore[call-overload]
    def edit(first: pd.Series, second: pd.Series) -> pd.Series:
        both = zip(first, second, strict=True)
        return pd.Series([between(a, b) if a and b else None for a, b in both], dtype=object)

    return pairs.withColumn("edit", edit("text1", "text2"))
