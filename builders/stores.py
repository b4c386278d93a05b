"""Vectors and verdicts without Spark, kept on disk so that a build that is cut short resumes."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from paraspark.core.machine import home, usable_cores
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.encoder.runtime import load_encoder
from paraspark.model.network.files import NetworkFiles
from paraspark.model.options import DEFAULT_ENCODER
from paraspark.model.packing import pack

TEXTS_PER_TASK = 1_000
PAIRS_PER_TASK = 50


def encoded(texts: Iterable[str], precision: str = "int8") -> pd.DataFrame:
    """The default encoder's `vector` and `truncated`, indexed by text."""
    encoder = prepare_encoder(DEFAULT_ENCODER, precision=precision)
    results = _stored(
        encoder.key, texts, partial(_encode, encoder.folder, precision), TEXTS_PER_TASK
    )
    columns = {
        "vector": [v[1:] for v in results.values()],
        "truncated": [v[0] for v in results.values()],
    }
    return pd.DataFrame(columns, index=list(results)).astype({"truncated": bool})


def with_vectors(pairs: pd.DataFrame) -> pd.DataFrame:
    known = encoded([*pairs["text1"], *pairs["text2"]])
    return pairs.join(known.add_suffix("1"), on="text1").join(known.add_suffix("2"), on="text2")


def verdicts(pairs: Sequence[str], network: NetworkFiles) -> list[bytes]:
    """A network's outputs for each pair of lines."""
    results = _stored(network.key, pairs, partial(_run_network, network), PAIRS_PER_TASK)
    return [results[pair] for pair in pairs]


def _encode(folder: Path, precision: str, texts: list[str]) -> list[bytes]:
    vectors, truncated = load_encoder(folder, precision, "cpu", 1).encode(texts)
    return [bytes([cut]) + pack(vector) for vector, cut in zip(vectors, truncated, strict=True)]


def _run_network(network: NetworkFiles, pairs: list[str]) -> list[bytes]:
    return network.load().verdicts(pairs, threads=1)


def _stored(
    name: str, texts: Iterable[str], compute: Callable[[list[str]], list[bytes]], size: int
) -> dict[str, bytes]:
    wanted = dict.fromkeys(texts)
    with closing(sqlite3.connect(home("builders") / f"{name}.sqlite", timeout=600)) as store:
        store.execute("create table if not exists results (text primary key, result)")
        known = {text for (text,) in store.execute("select text from results")}
        new = [text for text in wanted if text not in known]
        tasks = [new[start : start + size] for start in range(0, len(new), size)]
        with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
            for task, computed in zip(tasks, pool.map(compute, tasks), strict=True):
                with store:
                    rows = zip(task, computed, strict=True)
                    store.executemany("insert or replace into results values (?, ?)", rows)
        query = "select result from results where text = ?"
        return {text: store.execute(query, (text,)).fetchone()[0] for text in wanted}
