"""What a model needs to know of each distinct text, worked out on executors."""

from typing import NotRequired, TypedDict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.scorer import Scorer
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.embedding import embeddings_of
from paraspark.steps.texts import key_of, rewritten


class TextCounts(TypedDict):
    """Of the `distinct` texts, so many were not in the cache. Likewise of the `doubted_pairs`,
    which are those that the network had to read."""

    distinct: int
    encoded: int
    translated: NotRequired[int]
    doubted_pairs: NotRequired[int]
    judged_pairs: NotRequired[int]


def encode(
    texts: DataFrame, encoder: EncoderFiles, work: Workspace
) -> tuple[DataFrame, TextCounts]:
    """`key`, `vector` and `truncated` for each distinct `key` and `text`."""
    with work.progress.stage("encode", f"{encoder.name}, {encoder.precision}"):
        hits = embeddings_of(texts, encoder=encoder, cache=work.cache)
    return hits.rows, TextCounts(distinct=hits.texts, encoded=hits.computed)


def describe(texts: DataFrame, scorer: Scorer, work: Workspace) -> tuple[EncodedTexts, TextCounts]:
    """What `Scorer.describe` gives, for each distinct `key` and `text`."""
    if needs := scorer.text_analysis:
        from paraspark.pipelines import round_trips  # Only these models load what it imports.

        return round_trips.describe(texts, needs, scorer.encoder, work)
    if not (spelling := scorer.reading.encoded):
        vectors, counts = encode(texts, scorer.encoder, work)
        return EncodedTexts(vectors), counts
    # The cache knows a vector by what the encoder read, so that all models share it.
    read = texts.select(
        F.col("key").alias("owner"), rewritten(F.col("text"), spelling).alias("text")
    )
    read = work.scratch.keep(read.withColumn("key", key_of(F.col("text"))))
    vectors, counts = encode(read.select("key", "text").distinct(), scorer.encoder, work)
    owned = read.drop("text").join(vectors, on="key", how="inner").drop("key")
    return EncodedTexts(owned.withColumnRenamed("owner", "key")), counts
