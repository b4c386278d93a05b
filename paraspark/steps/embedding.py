"""Sentence vectors from an encoder, once for each distinct text."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession

from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.encoder.runtime import NO_GPU, cuda_device, load_encoder
from paraspark.model.packing import pack
from paraspark.runtime.capacity import possible_cores, threads_per_task
from paraspark.runtime.probing import require_on_executors
from paraspark.runtime.shipping import ship_folder
from paraspark.steps.cache import CacheHits, TextCache

COLUMNS = "vector binary, truncated boolean"
CHUNK_PER_CORE = 25_000


def embeddings_of(texts: DataFrame, *, encoder: EncoderFiles, cache: TextCache) -> CacheHits:
    """`key`, `vector` (a packed unit vector) and `truncated` for each `key` and `text`."""
    require_runtime(texts.sparkSession, encoder)
    return cache.look_up(
        texts,
        partial(_encoded, encoder=encoder),
        kind="embeddings",
        maker=encoder.key,
        columns=COLUMNS,
        chunk=CHUNK_PER_CORE * possible_cores(texts),
    )


def _encoded(texts: DataFrame, *, encoder: EncoderFiles) -> DataFrame:
    encoder.require_unchanged()
    folder = ship_folder(texts.sparkSession, encoder.folder, key=encoder.key)
    precision, device = encoder.precision, encoder.device
    threads = threads_per_task(texts.sparkSession)

    def encode(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            runtime = load_encoder(folder.path(), precision, task_device(device), threads)
            vectors, truncated = runtime.encode(list(batch["text"]))
            yield batch[["key"]].assign(vector=[pack(v) for v in vectors], truncated=truncated)

    return texts.mapInPandas(encode, f"key binary, {COLUMNS}")


def task_device(device: str) -> str:
    """On an executor: the GPU that Spark gave this task, if it schedules them."""
    context = TaskContext.get()
    gpus = context.resources().get("gpu") if context and device == "cuda" else None
    return cuda_device(gpus.addresses[0]) if gpus else device


def require_runtime(spark: SparkSession, encoder: EncoderFiles) -> None:
    if encoder.precision == "float32":
        require_on_executors(spark, partial(_torch_problem, encoder.device))


def _torch_problem(device: str) -> str | None:
    if find_spec("sentence_transformers") is None:
        return "float32 needs sentence-transformers. For the launcher, set PARASPARK_SHIP_TORCH=1."
    if device == "cuda" and not import_module("torch").cuda.is_available():
        return NO_GPU
    return None
