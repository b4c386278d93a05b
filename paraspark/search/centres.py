"""Which clusters are nearest to a vector."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paraspark.search.grid import Integers, Matrix, coarse

BLOCK_ROWS = 1024
EVERY_CLUSTER = -(2**62)


@dataclass(frozen=True)
class Centres:
    """Methods take unit vectors. `grid` has a row for each cluster."""

    grid: Matrix

    @classmethod
    def of(cls, means: ArrayLike) -> "Centres":
        lengths = np.linalg.norm(means, axis=1, keepdims=True)
        return cls(coarse(means / np.where(lengths > 0, lengths, 1)))

    def __len__(self) -> int:
        return len(self.grid)

    def nearness(self, vectors: Matrix, clusters: Integers | None = None) -> Integers:
        """A row for each vector, in which no two clusters tie. The nearest is the highest."""
        clusters = np.arange(len(self)) if clusters is None else clusters
        products = coarse(vectors) @ self.grid[clusters].T
        return products.astype(np.int64) * len(self) - clusters

    def nearest(self, vectors: Matrix) -> Integers:
        blocks = (vectors[i : i + BLOCK_ROWS] for i in range(0, len(vectors), BLOCK_ROWS))
        return np.concatenate([(coarse(block) @ self.grid.T).argmax(axis=1) for block in blocks])

    def reach(self, nearness: Integers, probes: int) -> Integers:
        """For each row, the nearness that exactly `probes` clusters attain."""
        if probes >= len(self):
            return np.full(len(nearness), EVERY_CLUSTER)
        return np.partition(nearness, -probes, axis=1)[:, -probes]

    def ranks(self, vectors: Matrix, rows: Integers, clusters: Integers) -> Integers:
        """For each of `vectors[rows]`, the rank of its one of `clusters`: 1 for the nearest."""
        ranks = np.zeros((len(vectors), len(self)), dtype=np.int16)
        for start in range(0, len(vectors), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            ranks[block] = np.argsort(np.argsort(-self.nearness(vectors[block]))) + 1
        return ranks[rows, clusters].astype(np.int64)


@dataclass(frozen=True)
class Index:
    """Clusters that are fitted once and searched often. In its nearest `probes`, a sample found
    `recall` of its `sample_pairs` true pairs; None if it had none."""

    centres: Centres
    probes: int
    recall: float | None
    sample_pairs: int
