"""Clusters of vectors, on a grid of whole numbers, so that no result depends on how work is split.

The product of two unit vectors stays below 2^24 at every step on the coarse grid, and below 2^53
on the fine one. float32 and float64 therefore compute them without rounding, in any order, in any
block and on any CPU.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

COARSE = 4000
FINE = 2**26
# The fine grid moves a cosine by about 1e-8. Rounded there, equal vectors have exactly 1.
DECIMALS = 8

Matrix = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

BLOCK_ROWS = 1024
EVERY_CLUSTER = -(2**62)
# The squared distances of 32,768 points, copies included, then add up within a float's 53 bits.
SEEDING_BITS = 18
ITERATIONS = 4


def coarse(vectors: ArrayLike) -> Matrix:
    """For unit vectors. It is good enough to choose clusters by, and twice as fast."""
    return np.rint(np.asarray(vectors, dtype=np.float32) * np.float32(COARSE))


def fine(vectors: Matrix) -> Doubles:
    doubles = vectors.astype(np.float64)
    doubles *= FINE / np.sqrt((doubles * doubles).sum(axis=1, keepdims=True))
    return np.rint(doubles, out=doubles)


def cosines_between(first: Doubles, second: Doubles) -> Doubles:
    """A row for each of `first`. Both are on the fine grid."""
    products = first @ second.T
    products /= np.sqrt(np.einsum("ij,ij->i", first, first))[:, None]
    products /= np.sqrt(np.einsum("ij,ij->i", second, second))
    return np.round(products, DECIMALS, out=products)


def as_matrix(packed: pa.Array | pa.ChunkedArray) -> Matrix:
    """Packed vectors, of which there is at least one, without a Python object for each."""
    packed = packed.combine_chunks() if isinstance(packed, pa.ChunkedArray) else packed
    width = len(packed[0].as_py())
    even = packed.cast(pa.binary(width))
    values = np.frombuffer(even.buffers()[1], "<f4", len(even) * width // 4, even.offset * width)
    return values.reshape(len(even), -1)


def seeds(vectors: Doubles, copies: ArrayLike, *, k: int, seed: int) -> NDArray[np.intp]:
    """The places of k starting centres. Both texts of a close pair make equally good ones, and
    rounding would choose between them by the CPU and its BLAS. On a coarse grid, nothing rounds."""
    from sklearn.cluster import kmeans_plusplus  # Slow to import.

    _, exponent = np.frexp(np.linalg.norm(vectors, axis=1).max())
    rounded = np.round(np.ldexp(vectors, SEEDING_BITS - exponent))
    return kmeans_plusplus(rounded, k, sample_weight=copies, random_state=seed)[1]


@dataclass(frozen=True)
class Centres:
    """Methods take unit vectors. `grid` has a row for each cluster."""

    grid: Matrix

    @classmethod
    def of(cls, means: ArrayLike) -> "Centres":
        lengths = np.linalg.norm(means, axis=1, keepdims=True)
        return cls(coarse(means / np.where(lengths > 0, lengths, 1)))

    @classmethod
    def fitted(cls, sample: Matrix, k: int, seed: int) -> "Centres":
        """By K-means. There are fewer than k if the sample has fewer different points."""
        from sklearn.cluster import KMeans

        points, copies = np.unique(sample.astype(np.float64), axis=0, return_counts=True)
        starts = points[seeds(points, copies.astype(float), k=min(k, len(points)), seed=seed)]
        fitting = KMeans(len(starts), init=starts, n_init=1, max_iter=ITERATIONS, tol=0)
        return cls.of(fitting.fit(sample.astype(np.float64)).cluster_centers_)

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
