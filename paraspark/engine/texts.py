"""The encode step: a vector, and whatever else a model needs, for each distinct text."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import TypeVar

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import Step, cached, with_key
from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.encoder.runtime import NO_GPU, load_encoder
from paraspark.model.fields import NEXT
from paraspark.model.packing import pack, unpack
from paraspark.model.scorer import Scorer
from paraspark.model.text.sentences import pieces

CHUNK_PER_CORE = 25_000
ENCODED = {"vector": "binary", "truncated": "boolean"}
AnyScorer = TypeVar("AnyScorer", bound=Scorer)


def on_workers(engine: Engine, scorer: AnyScorer, *, whole: bool = False) -> AnyScorer:
    """Sends what it needs to decide pairs, and stops now if a worker lacks something. The steps
    that run the encoder and the network send those, unless the model is needed `whole`."""
    for problem in scorer.text_analysis.problems if scorer.text_analysis else ():
        engine.require(problem)
    folders = scorer.folders
    if whole:
        _require_runtime(engine, scorer.encoder)
        folders |= {scorer.encoder.folder: scorer.encoder.key}
        folders |= {scorer.network.folder: scorer.network.folder.name} if scorer.network else {}
    return replace(scorer, find=engine.ship(folders), threads=engine.threads)


def distinct_texts(engine: Engine, rows: Rows, *columns: str) -> Rows:
    """`text`, for each different value of these columns. They have no nulls."""
    return engine.group(engine.concat(*(engine.select(rows, text=c) for c in columns)), "text")


def encode(engine: Engine, texts: Rows, encoder: EncoderFiles) -> Rows:
    """Add `vector`, a packed unit vector, and `truncated` to each distinct `text`."""
    threads, device_for = engine.threads, engine.device_for

    def compute(chunk: Rows) -> Rows:
        encoder.require_unchanged()
        find = engine.ship({encoder.folder: encoder.key})

        def encoded(batch: pd.DataFrame) -> pd.DataFrame:
            device = device_for(encoder.device)
            runtime = load_encoder(find(encoder.folder), encoder.precision, device, threads)
            vectors, truncated = runtime.encode(list(batch["text"]))
            return batch.assign(vector=list(map(pack, vectors)), truncated=truncated)

        return engine.assign(chunk, encoded, **ENCODED)

    with engine.progress.stage("encode", f"{encoder.name}, {encoder.precision}"):
        _require_runtime(engine, encoder)
        chunk = CHUNK_PER_CORE * engine.possible_cores
        results = cached(engine, texts, Step("embeddings", encoder.key, ENCODED, compute, chunk))
    engine.counts.update(distinct=results.texts, encoded=results.computed)
    return results.rows


def describe(engine: Engine, texts: Rows, scorer: Scorer) -> Rows:
    """`encode`, as this model reads a text. Only one whose translation failed is left out."""
    if scorer.text_analysis:
        return scorer.text_analysis.describe(engine, texts, scorer.encoder)
    if not (spelling := scorer.reading.encoded):
        return encode(engine, texts, scorer.encoder)
    # The cache knows a vector by what the encoder read, so that all models share it.
    read = engine.assign(texts, lambda b: b.assign(read=b["text"].map(spelling)), read="string")
    read = engine.keep(read)
    vectors = encode(engine, distinct_texts(engine, read, "read"), scorer.encoder)
    joined = engine.join(read, engine.select(vectors, *ENCODED, read="text"), "read")
    return engine.select(joined, "text", *ENCODED)


def whole_vectors(engine: Engine, texts: Rows, scorer: Scorer) -> Rows:
    """Add `whole` to each distinct `text`: the direction of the sum of its pieces.

    The encoder cuts a long text short. What two texts share drops out of the difference of their
    sums, so among texts with one opening, the nearest are those whose other parts are nearest.
    """
    spelling = scorer.reading.encoded or str

    def split(batch: pd.DataFrame) -> pd.DataFrame:
        own = [[p for f in t.split(NEXT) for p in pieces(spelling(f))] for t in batch["text"]]
        return with_key(batch).assign(text=own).explode("text").dropna()

    def summed(batch: pd.DataFrame) -> pd.DataFrame:
        sums = (unpack(sorted(vectors)).sum(axis=0) for vectors in batch["vector"])
        return batch.assign(whole=[pack(total / np.linalg.norm(total)) for total in sums])

    parts = engine.keep(engine.assign(texts, split, key="binary"))
    vectors = encode(engine, distinct_texts(engine, parts, "text"), scorer.encoder)
    lists = engine.group(engine.join(parts, vectors, "text"), "key", vector="list")
    keyed = engine.assign(texts, with_key, key="binary")
    joined = engine.join(
        keyed, engine.map(lists, summed, {"key": "binary", "whole": "binary"}), "key"
    )
    return engine.select(joined, "text", "whole")


def _require_runtime(engine: Engine, encoder: EncoderFiles) -> None:
    if encoder.precision == "float32":
        engine.require(partial(_torch_problem, encoder.device))


def _torch_problem(device: str) -> str | None:
    if find_spec("sentence_transformers") is None:
        return "float32 needs sentence-transformers. For the launcher, set PARASPARK_SHIP_TORCH=1."
    return NO_GPU if device == "cuda" and not import_module("torch").cuda.is_available() else None
