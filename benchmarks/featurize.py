"""The own recipe's features without Spark, by the code that executors run."""

import os
import sqlite3
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context

import pandas as pd

from paraspark.classifier.features import Features
from paraspark.classifier.folds import Integers, make_folds
from paraspark.classifier.pair_features import PairFeatures
from paraspark.home import home
from paraspark.settings import DEFAULT_ENCODER
from paraspark.text.normalise import fold
from paraspark.vectors.encoder import load_encoder
from paraspark.vectors.encoder_files import EncoderFiles, prepare_encoder
from paraspark.vectors.packing import pack

TEXTS_PER_TASK = 1_000


def _encode(encoder: EncoderFiles, texts: list[str]) -> list[tuple[str, bytes, bool]]:
    vectors, cut = load_encoder(encoder.folder, encoder.precision, "cpu", 1).encode(texts)
    return list(zip(texts, map(pack, vectors), cut, strict=True))


def encoded(texts: Iterable[str], encoder: EncoderFiles) -> pd.DataFrame:
    """`vector` and `truncated`, indexed by text. They are kept for the next call."""
    wanted = set(texts)
    with closing(sqlite3.connect(home("benchmarks") / f"{encoder.key}.sqlite")) as store:
        store.execute("create table if not exists texts (text primary key, vector, truncated)")
        new = sorted(
            wanted - {text for (text,) in store.execute("select text from texts")}, key=len
        )
        tasks = [new[i : i + TEXTS_PER_TASK] for i in range(0, len(new), TEXTS_PER_TASK)]
        with ProcessPoolExecutor(os.cpu_count(), get_context("spawn")) as pool:
            for rows in pool.map(partial(_encode, encoder), reversed(tasks)):
                with store:
                    store.executemany("insert or replace into texts values (?, ?, ?)", rows)
        stored = pd.read_sql("select * from texts", store, index_col="text")
    return stored[stored.index.isin(wanted)]


def default_featurizer() -> tuple[EncoderFiles, PairFeatures]:
    encoder = prepare_encoder(DEFAULT_ENCODER)
    return encoder, PairFeatures(lambda: encoder.folder)


def features_of(pairs: pd.DataFrame) -> Features:
    encoder, featurizer = default_featurizer()
    facts = encoded([*pairs["text1"], *pairs["text2"]], encoder)
    for side in "12":
        pairs = pairs.join(facts.add_suffix(side), on=f"text{side}")
    return featurizer(pairs, {})


def folds_of(pairs: pd.DataFrame) -> Integers:
    first, second = ([fold(text) for text in pairs[column]] for column in ("text1", "text2"))
    return make_folds(first, second, seed=0).of_pair
