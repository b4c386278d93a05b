"""Sentence vectors from an encoder, once for each distinct text."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import pandas as pd
from pyspark.sql import DataFrame

from paraspark.frozen.v1.packing import pack
from paraspark.runtime.probing import require_on_executors
from paraspark.runtime.shipping import ship_folder
from paraspark.steps.cache import CacheHits, TextCache
from paraspark.steps.texts import cores, threads_per_task
from paraspark.vectors.encoder import load_encoder
from paraspark.vectors.encoder_files import EncoderFiles

COLUMNS = "vector binary, truncated boolean"
CHUNK_PER_CORE = 25_000


def embeddings_of(texts: DataFrame, *, encoder: EncoderFiles, cache: TextCache) -> CacheHits:
    """`key`, `vector` (a packed unit vector) and `truncated` for each `key` and `text`."""
    if encoder.precision == "float32":
        require_on_executors(texts.sparkSession, partial(_torch_problem, encoder.device))
    return cache.look_up(
        texts,
        partial(_encoded, encoder=encoder),
        kind="embeddings",
        maker=encoder.key,
        columns=COLUMNS,
        chunk=CHUNK_PER_CORE * cores(texts),
    )


def _encoded(texts: DataFrame, *, encoder: EncoderFiles) -> DataFrame:
    folder = ship_folder(texts.sparkSession, encoder.folder, key=encoder.key)
    runtime = encoder.precision, encoder.device, threads_per_task(texts)

    def encode(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            vectors, truncated = load_encoder(folder.path(), *runtime).encode(list(batch["text"]))
            yield batch[["key"]].assign(vector=[pack(v) for v in vectors], truncated=truncated)

    return texts.mapInPandas(encode, f"key binary, {COLUMNS}")


def _torch_problem(device: str) -> str | None:
    if find_spec("sentence_transformers") is None:
        return "float32 needs sentence-transformers. For the launcher, set PARASPARK_SHIP_TORCH=1."
    if device == "cuda" and not import_module("torch").cuda.is_available():
        return "--device cuda was asked for, but torch finds no GPU."
    return None
