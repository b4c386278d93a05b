"""Vectors travel through Spark as bytes, which it moves far faster than arrays of numbers."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def pack(vector: ArrayLike) -> bytes:
    return np.asarray(vector, dtype="<f4").tobytes()


def unpack(packed: Iterable[bytes]) -> NDArray[np.float32]:
    """A matrix with a row for each vector. There must be at least one."""
    vectors = list(packed)
    return np.frombuffer(b"".join(vectors), dtype="<f4").reshape(len(vectors), -1)


def cosines(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float64]:
    """Row by row; 0 where either vector is zero."""
    a, b = first.astype(np.float64), second.astype(np.float64)
    lengths = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    return np.clip((a * b).sum(axis=1) / np.where(lengths > 0, lengths, 1), -1, 1)
