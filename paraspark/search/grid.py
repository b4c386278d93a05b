"""Vectors as whole numbers, so that a search gives the same result however it is split up.

The product of two unit vectors stays below 2^24 at every step on the coarse grid, and below 2^53
on the fine one. float32 and float64 therefore compute them without rounding, in any order, in any
block and on any CPU.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

COARSE = 4000
FINE = 2**26
# The fine grid moves a cosine by about 1e-8. Rounded there, equal vectors have exactly 1.
DECIMALS = 8

Matrix = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]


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
