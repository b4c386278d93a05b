"""Vectors as whole numbers, so that a search gives the same result however it is split up.

The product of two unit vectors on this grid stays below 2^24 at every step. float32 therefore
computes it without rounding, in any order, in any block and on any CPU.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SCALE = 4000
# The grid moves a cosine by about 0.0001. This is ten times that.
TOLERANCE = 0.001

Matrix = NDArray[np.float32]
Integers = NDArray[np.int64]


def on_grid(vectors: ArrayLike) -> Matrix:
    """Unit vectors, scaled and rounded."""
    return np.rint(np.asarray(vectors, dtype=np.float32) * np.float32(SCALE))


def lowest_product(similarity: float) -> float:
    """No pair with at least this cosine has a lower product on the grid."""
    return (similarity - TOLERANCE) * SCALE**2
