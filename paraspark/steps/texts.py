"""From pairs to their distinct texts, and back."""

import math

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.text.edits import edit_between

MAX_CHARACTERS = 100_000
TEXTS_PER_TASK = 5_000
OK = "ok"
# Bounded and possessive, so that a long text takes linear time. Closing punctuation stays.
MASKS = {
    r"(?i)\b(?:https?://|www\.)\S*[^\s.,;:!?)»،؟]": "URL",
    r"(?U)(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++){1,8}+": "EMAIL",
    r"\p{Nd}++(?:[.,٫٬]\p{Nd}++){0,8}+": "0",
}


def status_of(*texts: Column) -> Column:
    """`ok`, `empty_text` or `too_long`."""
    too_long = F.greatest(*map(F.length, texts), F.lit(0)) > MAX_CHARACTERS
    visible = [F.coalesce(text.rlike(r"[^\p{Z}\p{Cf}\p{Cc}]"), F.lit(False)) for text in texts]
    all_visible = F.least(*visible, F.lit(True))
    return F.when(too_long, "too_long").when(~all_visible, "empty_text").otherwise(OK)


def key_of(text: Column) -> Column:
    """16 bytes that stand for a text in joins and in the cache."""
    return F.unhex(F.substring(F.sha2(text, 256), 1, 32))


def masked(text: Column) -> Column:
    """With one stand-in for all numbers, one for URLs and one for e-mail addresses."""
    for pattern, stand_in in MASKS.items():
        text = F.regexp_replace(text, pattern, stand_in)
    return text


def as_pairs(rows: DataFrame, text1: Column, text2: Column, *, mask: bool = False) -> DataFrame:
    """Add `status`, and `text1` and `text2`, which are null unless it is `ok`."""
    status = status_of(text1, text2)
    if mask:
        text1, text2 = masked(text1), masked(text2)
    texts = {"text1": F.when(status == OK, text1), "text2": F.when(status == OK, text2)}
    return rows.withColumns({"status": status, **texts})


def distinct_texts(pairs: DataFrame) -> DataFrame:
    """`key` and `text` for each different `text1` or `text2`."""
    texts = pairs.select(F.explode(F.array("text1", "text2")).alias("text")).dropna().distinct()
    return texts.select(key_of(F.col("text")).alias("key"), "text")


def with_sides(pairs: DataFrame, facts: DataFrame) -> DataFrame:
    """Add each column `x` of `facts`, which has a row for each `key`, as `x1` and `x2`."""
    for side in "12":
        own = facts.toDF(*(f"{name}{side}" for name in facts.columns))
        # The row number spreads the rows without a text, which would all go to one task.
        key = F.coalesce(key_of(F.col(f"text{side}")), F.col("row").cast("string").cast("binary"))
        pairs = pairs.withColumn(f"key{side}", key).join(own, on=f"key{side}", how="left")
    return pairs.drop("key1", "key2")


def cores(rows: DataFrame) -> int:
    """How many tasks can run at once."""
    context = rows.sparkSession.sparkContext
    return max(1, context.defaultParallelism // threads_per_task(rows))


def threads_per_task(rows: DataFrame) -> int:
    return max(1, int(float(rows.sparkSession.conf.get("spark.task.cpus", "1") or 1)))


def tasks_for(rows: DataFrame, count: int, per_task: int) -> int:
    """Whole waves of tasks, so that no core idles at the end."""
    return min(max(count, 1), cores(rows) * max(1, math.ceil(count / per_task / cores(rows))))


def balanced(texts: DataFrame, count: int) -> DataFrame:
    """Deal `count` texts to tasks like cards, longest first, so that each gets the same work.

    The number of partitions is explicit because adaptive execution goes by bytes, and would hand
    hours of encoding to one core.
    """
    tasks = tasks_for(texts, count, TEXTS_PER_TASK)
    ordered = texts.sortWithinPartitions(F.length("text").desc(), "key")
    # An id's low 33 bits count the rows of its partition. Each partition starts at another task.
    turn = F.monotonically_increasing_id().bitwiseAND(2**33 - 1) + F.spark_partition_id()
    dealt = ordered.withColumn("task", F.pmod(turn, F.lit(tasks)).cast("int"))
    return dealt.repartitionById(tasks, "task").drop("task")


def with_edit(pairs: DataFrame) -> DataFrame:
    """Add `edit`, the transformation that turns `text1` into `text2`."""

    @F.pandas_udf("string")  # type: ignore[call-overload]
    def edit(first: pd.Series, second: pd.Series) -> pd.Series:
        both = zip(first, second, strict=True)
        return pd.Series([edit_between(a, b) if a and b else None for a, b in both], dtype=object)

    return pairs.withColumn("edit", edit("text1", "text2"))
