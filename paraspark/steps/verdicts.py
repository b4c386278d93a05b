"""The network's outputs, once for each distinct pair that it must read."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.network.files import NetworkFiles
from paraspark.model.network.pace import Pace
from paraspark.model.network.runtime import load_network
from paraspark.model.scorer import Scorer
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
    network: NetworkFiles,
    cache: TextCache,
) -> tuple[DataFrame, CacheHits]:
    """Add `verdict`, which is null where none of the `askers` needs the network. Each is the
    scorers of `with_results`."""
    # The row number spreads the rows without a text, which would all go to one task.
    both = F.concat("text1", F.lit("\n"), "text2")
    keyed = pairs.withColumn("pair", key_of(F.coalesce(both, F.col("row").cast("string"))))
    wanted = (with_results(keyed, inputs, scorers, ["network_input"]) for scorers in askers)
    asked = reduce(lambda a, b: a.union(b), wanted).select(
        "pair", F.col("network_input").alias("text")
    )
    asked = cache.scratch.keep(asked).dropna().distinct().withColumn("key", key_of(F.col("text")))
    hits = cache.look_up(
        asked.select("key", "text").distinct(),
        partial(_read, network=network),
        kind="verdicts",
        maker=network.key,
        columns="verdict binary",
        chunk=max(CHUNK_PER_CORE * possible_cores(pairs), math.ceil(asked.count() / MOST_CHUNKS)),
        per_task=CHUNK_PER_CORE,
        watch=_pace,
    )
    verdicts = asked.join(hits.rows, on="key", how="inner").select("pair", "verdict")
    return keyed.join(verdicts, on="pair", how="left").drop("pair"), hits


def _pace(wanted: DataFrame) -> Pace:
    ((count, characters),) = wanted.agg(F.count("*"), F.sum(F.length("text"))).collect()
    return Pace(count, characters, cores(wanted) * threads_per_task(wanted.sparkSession))


def _read(wanted: DataFrame, *, network: NetworkFiles) -> DataFrame:
    folder = ship_folder(wanted.sparkSession, network.folder, key=network.key)
    threads = threads_per_task(wanted.sparkSession)

    def read(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            verdicts = load_network(folder.path()).verdicts(batch["text"], threads=threads)
            yield batch[["key"]].assign(verdict=verdicts)

    return wanted.mapInPandas(read, "key binary, verdict binary")
