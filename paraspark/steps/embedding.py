"""Sentence vectors from an encoder, once for each distinct text."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from paraspark.errors import UserError
from paraspark.runtime.shipping import ShippedFolder, ship_folder
from paraspark.steps.cache import Looked, TextCache
from paraspark.steps.texts import cores, threads_per_task
from paraspark.vectors.encoder import load_encoder
from paraspark.vectors.encoder_files import EncoderFiles
from paraspark.vectors.packing import pack

COLUMNS = "vector binary, truncated boolean"
CHUNK_PER_CORE = 25_000


def embeddings_of(texts: DataFrame, *, encoder: EncoderFiles, cache: TextCache) -> Looked:
    """`key`, `vector` (a packed unit vector) and `truncated` for each `key` and `text`."""
    if encoder.precision == "float32":
        _check_executors(texts.sparkSession, encoder.device)
    return cache.look_up(
        texts,
        partial(_encoded, encoder=encoder),
        kind="embeddings",
        maker=encoder.key,
        columns=COLUMNS,
        chunk=CHUNK_PER_CORE * cores(texts),
    )


def ship_encoder(spark: SparkSession, encoder: EncoderFiles) -> ShippedFolder:
    return ship_folder(spark, encoder.folder, key=encoder.key)


def _encoded(texts: DataFrame, *, encoder: EncoderFiles) -> DataFrame:
    folder = ship_encoder(texts.sparkSession, encoder)
    runtime = encoder.precision, encoder.device, threads_per_task(texts)

    def encode(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            vectors, truncated = load_encoder(folder.path(), *runtime).encode(list(batch["text"]))
            yield batch[["key"]].assign(vector=[pack(v) for v in vectors], truncated=truncated)

    return texts.mapInPandas(encode, f"key binary, {COLUMNS}")


def _check_executors(spark: SparkSession, device: str) -> None:
    def problem(_: int) -> str | None:
        from importlib.util import find_spec

        if find_spec("sentence_transformers") is None:
            return "Executors need sentence-transformers for float32. Ship an environment with it."
        if device == "cuda" and not __import__("torch").cuda.is_available():
            return "--device cuda: an executor's torch finds no GPU. Leave the option out."
        return None

    if found := spark.sparkContext.parallelize([0], 1).map(problem).first():
        raise UserError(found)
