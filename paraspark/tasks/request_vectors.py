"""Vectors that tell one request from another, for match and topics.

The texts of one service all lie close together. So a request's vector is the encoder's, less the
corpus's mean, beside a vector of its words, in which the rarer ones weigh more.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.engine.base import Engine, Rows
from paraspark.engine.search.centres import Doubles, Matrix
from paraspark.engine.search.neighbours import Points
from paraspark.engine.texts import describe, distinct_texts
from paraspark.model.packing import pack, unpack
from paraspark.model.scorer import Scorer
from paraspark.model.text.normalise import stem, words
from paraspark.tasks.corpus import Corpus
from paraspark.tasks.templates import common_units, without_units

SAMPLED_TEXTS, SAMPLED_CHARACTERS = 10_000, 4_000  # What the driver holds.
# One sentence that many texts have may be their request. Two that this share have are a form.
FORM_SHARE, FORM_UNITS = 0.1, 2
WORD_DIMENSIONS = 384


def sample_of(engine: Engine, rows: Rows, nodes: pd.Index, seed: int) -> pd.DataFrame:
    """Some of the rows, in the order of their `node`, with the start of their `text`."""
    drawn = np.random.default_rng(seed).choice(nodes, min(SAMPLED_TEXTS, len(nodes)), False)
    chosen = engine.assign(
        engine.where(rows, "node", drawn),
        lambda b: b.assign(text=b["text"].str[:SAMPLED_CHARACTERS]),
    )
    return engine.collect(chosen).sort_values("node", ignore_index=True)


@dataclass(frozen=True)
class Requests:
    """A corpus's distinct texts. `rows` has `node`, `scope`, `text` without any form around it, and
    what `describe` adds. `scopes` is by node, in order."""

    engine: Engine
    rows: Rows
    scopes: pd.Series

    @classmethod
    def of(cls, engine: Engine, corpus: Corpus, scorer: Scorer, seed: int) -> "Requests":
        nodes = corpus.distinct.query("not too_long").set_index("node").index
        rows = engine.select(corpus.texts, "scope", "text", node="number")
        sample = sample_of(engine, rows, nodes, seed)["text"]
        form = common_units(sample, FORM_SHARE * len(sample))

        def bare(batch: pd.DataFrame) -> pd.DataFrame:
            return batch.assign(text=[without_units(t, form, FORM_UNITS) for t in batch["text"]])

        rows = engine.keep(engine.assign(engine.where(rows, "node", nodes), bare))
        described = describe(engine, distinct_texts(engine, rows, "text"), scorer)
        rows = engine.keep(engine.join(rows, described, "text"))
        found = engine.collect(engine.select(rows, "node", "scope"))
        return cls(engine, rows, found.set_index("node")["scope"].sort_index())

    def with_words(self) -> "Requests":
        """A number or a sign alone asks for nothing."""
        worded = self.engine.map(
            self.rows, lambda b: b[b["text"].map(stems).map(bool)], {"node": "bigint"}
        )
        return self.among(self.engine.collect(worded)["node"])

    def among(self, nodes: ArrayLike) -> "Requests":
        scopes = self.scopes[self.scopes.index.isin(nodes)]
        if len(scopes) == len(self.scopes):
            return self
        return replace(self, rows=self.engine.where(self.rows, "node", scopes.index), scopes=scopes)


@dataclass(frozen=True)
class Space:
    """It is fitted on a sample of so many `texts`, and `counts` has how many have each stem. The
    mean of a few says little, so only `trust` of it is taken away. `word_share` is of a cosine."""

    mean: Doubles
    trust: float
    texts: int
    counts: Mapping[str, int]
    word_share: float

    @classmethod
    def of(cls, requests: Requests, word_share: float, few: int, seed: int) -> "Space":
        """With so `few` texts, half of their mean is trusted. There must be one."""
        rows = requests.engine.select(requests.rows, "node", "text", "vector")
        sample = sample_of(requests.engine, rows, requests.scopes.index, seed)
        counts = Counter(own for text in sample["text"] for own in stems(text))
        trust, mean = (
            len(sample) / (len(sample) + few),
            unpack(sample["vector"]).mean(0, np.float64),
        )
        return cls(trust * mean, trust, len(sample), counts, word_share)

    def points(self, requests: Requests) -> Points:
        def placed(batch: pd.DataFrame) -> pd.DataFrame:
            meaning = unit(unpack(batch["vector"]) - self.mean) * math.sqrt(1 - self.word_share)
            wording = unit([self._wording(text) for text in batch["text"]])
            vectors = unit(np.hstack([meaning, wording * math.sqrt(self.word_share)]))
            return batch.assign(id=batch["node"], vector=list(map(pack, vectors)))

        engine, schema = requests.engine, {"id": "bigint", "scope": "bigint", "vector": "binary"}
        return Points(engine.keep(engine.map(requests.rows, placed, schema)), requests.scopes)

    def _wording(self, text: str) -> Doubles:
        total = np.zeros(WORD_DIMENSIONS)
        for own in stems(text[:SAMPLED_CHARACTERS]):
            weight = math.log((self.texts + 1) / (self.counts.get(own, 0) + 1)) + 1
            total += weight * _direction(own)
        return total


def stems(text: str) -> list[str]:
    """Each once. An order number is no part of a request."""
    return sorted({stem(word) for word in words(text) if word.isalpha()})


def unit(vectors: ArrayLike) -> Doubles:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


@lru_cache(maxsize=10_000)
def _direction(word: str) -> Matrix:
    """Random, so that two words' are nearly at right angles."""
    digest = hashlib.shake_128(word.encode()).digest(WORD_DIMENSIONS // 8)
    return np.unpackbits(np.frombuffer(digest, np.uint8)).astype(np.float32) * 2 - 1
