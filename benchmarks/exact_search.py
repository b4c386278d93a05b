"""The truth that mine's search is held to, by brute force and apart from its code."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from paraspark.engine.search.centres import Matrix
from paraspark.model.packing import unpack


def cached_vectors(cache: Path, texts: Sequence[str]) -> Matrix:
    stored = pd.concat(map(pd.read_parquet, cache.glob("embeddings/*/*/*/*.parquet")))
    by_key = dict(zip(stored["key"], stored["vector"], strict=True))
    return unpack(by_key[hashlib.sha256(text.encode()).digest()[:16]] for text in texts)


def exact_pairs(vectors: Matrix, neighbours: int, cut: float) -> set[tuple[int, int]]:
    """(earlier, later) for each vector's best `neighbours` at `cut` or more."""
    pairs: set[tuple[int, int]] = set()
    for start in range(0, len(vectors), 500):
        for row, cosines in enumerate(vectors[start : start + 500] @ vectors.T, start):
            cosines[row] = -1
            near = np.flatnonzero(cosines >= cut)
            best = near[np.argsort(-cosines[near], kind="stable")[:neighbours]].tolist()
            pairs.update((min(row, other), max(row, other)) for other in best)
    return pairs
