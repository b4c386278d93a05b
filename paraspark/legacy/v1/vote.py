"""Features, and a fitted soft vote on them as plain arrays, so that a model runs no code and
outlives scikit-learn versions. A voter is linear layers with ReLU between, and a logistic output.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

SPARSE_PARTS = ("data", "indices", "indptr")

Tables = Mapping[str, NDArray[Any]]

Array = NDArray[np.float64]
CERTAINTY = 1e-9


@dataclass(frozen=True)
class Features:
    """A row for each pair.

    `named` has the features that users see. `wide` is a SciPy sparse matrix with the unnamed
    ones, if the recipe has any. `same` marks the pairs that it takes for one text written twice.
    """

    named: NDArray[np.float32]
    wide: Any
    same: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.named)

    def __getitem__(self, rows: NDArray[Any]) -> "Features":
        wide = None if self.wide is None else self.wide[rows]
        return Features(self.named[rows], wide, self.same[rows])

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {"named": self.named, "same": self.same}
        if self.wide is not None:
            arrays |= {part: getattr(self.wide, part) for part in (*SPARSE_PARTS, "shape")}
        np.savez(packed := io.BytesIO(), **arrays)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Features":
        arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
        parts = tuple(arrays.get(part) for part in SPARSE_PARTS)
        wide = csr_array(parts, shape=arrays["shape"]) if "shape" in arrays else None
        return cls(arrays["named"], wide, arrays["same"])

    @classmethod
    def stack(cls, parts: Sequence["Features"]) -> "Features":
        wide = None if parts[0].wide is None else vstack([p.wide for p in parts], format="csr")
        named, same = np.vstack([p.named for p in parts]), np.hstack([p.same for p in parts])
        return cls(named, wide, same)


class Featurizer(Protocol):
    """Runs on executors. A pair's features are the same with its two texts swapped."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def __call__(self, pairs: pd.DataFrame, tables: Tables) -> Features:
        """`pairs` has `text1`, `text2`, and what the recipe stores for each text, as `x1`, `x2`."""

    def unmatched(self, text1: str, text2: str) -> tuple[list[str], list[str]]:
        """Each text's words that have no counterpart in the other."""


def logistic(scores: Array) -> Array:
    return np.exp(-np.logaddexp(0, -scores))


def logit(probabilities: Array) -> Array:
    bounded = np.clip(probabilities, CERTAINTY, 1 - CERTAINTY)
    return np.log(bounded / (1 - bounded))


@dataclass(frozen=True)
class Voter:
    """`layers` are (weights, bias). `wide` holds the first layer's weights for wide features."""

    name: str
    weight: float
    layers: list[tuple[Array, Array]]
    wide: Array | None = None

    def probabilities(self, features: Features) -> Array:
        return logistic(self.log_odds(features))

    def log_odds(self, features: Features) -> Array:
        weights, bias = self.layers[0]
        values = features.named @ weights + bias
        if self.wide is not None and features.wide is not None:
            values += features.wide @ self.wide
        for weights, bias in self.layers[1:]:
            values = np.maximum(values, 0) @ weights + bias
        return values[:, 0]


@dataclass(frozen=True)
class Vote:
    """`typical` is the mean of each named feature in training. `calibration` is the slope and
    intercept that correct the vote's log-odds."""

    voters: list[Voter]
    typical: Array
    calibration: tuple[float, float] = (1.0, 0.0)

    def log_odds(self, features: Features) -> Array:
        each = [voter.probabilities(features) for voter in self.voters]
        slope, intercept = self.calibration
        weights = [voter.weight for voter in self.voters]
        return slope * logit(np.average(each, axis=0, weights=weights)) + intercept

    def probabilities(self, features: Features) -> Array:
        return np.where(features.same, 1.0, logistic(self.log_odds(features)))
