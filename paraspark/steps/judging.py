"""The judge's verdicts, once for each distinct question."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.judge.files import JudgeFiles
from paraspark.judge.network import load_network
from paraspark.judge.pace import Pace
from paraspark.models.scorer import Scorer
from paraspark.runtime.capacity import cores, possible_cores, threads_per_task
from paraspark.runtime.shipping import ship_folder
from paraspark.steps.cache import CacheHits, TextCache
from paraspark.steps.deciding import with_results
from paraspark.steps.texts import key_of

CHUNK_PER_CORE = 400
MOST_CHUNKS = 100


def with_verdict(
    pairs: DataFrame,
    inputs: Sequence[str],
    askers: Sequence[Sequence[Scorer]],
    *,
    judge: JudgeFiles,
    cache: TextCache,
) -> tuple[DataFrame, CacheHits]:
    """Add `verdict`, which is null where none of the `askers` has a question for the judge. Each
    is the scorers of `with_results`."""
    # The row number spreads the rows without a text, which would all go to one task.
    both = F.concat("text1", F.lit("\n"), "text2")
    keyed = pairs.withColumn("pair", key_of(F.coalesce(both, F.col("row").cast("string"))))
    questions = (with_results(keyed, inputs, scorers, ["question"]) for scorers in askers)
    asked = reduce(lambda a, b: a.union(b), questions).select(
        "pair", F.col("question").alias("text")
    )
    asked = cache.scratch.keep(asked).dropna().distinct().withColumn("key", key_of(F.col("text")))
    hits = cache.look_up(
        asked.select("key", "text").distinct(),
        partial(_judged, judge=judge),
        kind="verdicts",
        maker=judge.key,
        columns="verdict binary",
        chunk=max(CHUNK_PER_CORE * possible_cores(pairs), math.ceil(asked.count() / MOST_CHUNKS)),
        per_task=CHUNK_PER_CORE,
        watch=_pace,
    )
    verdicts = asked.join(hits.rows, on="key", how="inner").select("pair", "verdict")
    return keyed.join(verdicts, on="pair", how="left").drop("pair"), hits


def _pace(questions: DataFrame) -> Pace:
    ((count, characters),) = questions.agg(F.count("*"), F.sum(F.length("text"))).collect()
    return Pace(count, characters, cores(questions) * threads_per_task(questions.sparkSession))


def _judged(questions: DataFrame, *, judge: JudgeFiles) -> DataFrame:
    folder = ship_folder(questions.sparkSession, judge.folder, key=judge.key)
    threads = threads_per_task(questions.sparkSession)

    def read(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            verdicts = load_network(folder.path()).verdicts(batch["text"], threads=threads)
            yield batch[["key"]].assign(verdict=verdicts)

    return questions.mapInPandas(read, "key binary, verdict binary")
