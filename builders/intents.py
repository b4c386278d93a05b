"""Queries with a known `intent`, drawn as the inputs of match and topics."""

from functools import cache

import numpy as np
import pandas as pd

from builders import corpora
from builders.broad_pairs import FIRST_HELD_OUT_INTENT
from builders.stores import encoded
from paraspark.core.machine import home
from paraspark.core.progress import Progress
from paraspark.engine.local import LocalEngine
from paraspark.io.frames import as_table
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from paraspark.model.packing import unpack
from paraspark.model.scorer import Scorer
from paraspark.tasks.corpus import Corpus, questions_in
from paraspark.tasks.options import CorpusOptions, KeyOptions, TextColumns
from paraspark.tasks.request_vectors import Requests, unit

CACHE = home("builders") / "cache"
REPORTED = ("banking77", "arbanking77")


def queries(name: str) -> pd.DataFrame:
    """`text` and `intent`. Of CLINC150, only the intents that no model was trained on."""
    rows = corpora.table(f"{name}/train")[["text", "intent"]].drop_duplicates("text")
    return rows[rows["intent"] >= FIRST_HELD_OUT_INTENT] if name == "clinc150" else rows


def neighbouring(rows: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """The queries of one intent and of those nearest to it, as a single service would get."""
    means = unit(
        pd.DataFrame(unpack(encoded(rows["text"])["vector"]))
        .groupby(rows["intent"].to_numpy())
        .mean()
    )
    nearest = np.argsort(-means @ means[np.random.default_rng(seed).integers(len(means))])
    return rows[rows["intent"].isin(np.unique(rows["intent"])[nearest[:count]])]


def faq(
    rows: pd.DataFrame, entries: int, asked: int, seed: int, examples: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Questions of every intent, and a list with other queries for some of the intents."""
    rows = rows.sample(frac=1, random_state=seed)
    chosen = rows["intent"].drop_duplicates().sample(entries, random_state=seed)
    listed = rows[rows["intent"].isin(chosen)].groupby("intent").head(examples)
    return rows.drop(listed.index).tail(asked).reset_index(drop=True), listed.reset_index(drop=True)


def falling(rows: pd.DataFrame, largest: int, seed: int) -> pd.DataFrame:
    """The intent of rank r has `largest` / r^0.7 queries, and at least two."""
    random, sizes = np.random.default_rng(seed), rows["intent"].value_counts().sort_index()
    order = sizes.iloc[random.permutation(len(sizes))]
    order = order.sort_values(key=lambda size: size < largest, kind="stable")
    drawn = (
        rows[rows["intent"] == intent].sample(frac=1, random_state=seed)[: max(2, round(size))]
        for intent, size in zip(
            order.index, largest / np.arange(1, len(order) + 1) ** 0.7, strict=True
        )
    )
    return pd.concat(drawn).sample(frac=1, random_state=seed).reset_index(drop=True)


@cache
def scorer() -> Scorer:
    return open_scorer(ModelOptions(), Progress())


def requests(rows: pd.DataFrame) -> tuple[Corpus, Requests]:
    engine, asked = (
        LocalEngine(cache=str(CACHE)),
        CorpusOptions(TextColumns(), KeyOptions(), ModelOptions()),
    )
    corpus = Corpus.of(engine, questions_in(as_table(rows, engine), asked).numbered(), scorer())
    return corpus, Requests.of(engine, corpus, scorer(), seed=0)
