"""Where to cut a probability."""

from dataclasses import dataclass

import numpy as np

from paraspark.fitting.voters import Truth
from paraspark.legacy.v1.vote import Array


@dataclass(frozen=True)
class Goal:
    """The best MCC, unless a precision or a recall is asked for."""

    precision: float | None = None
    recall: float | None = None

    def threshold(self, probabilities: Array, truth: Truth) -> float:
        """If no threshold reaches the precision, the one that comes nearest."""
        order = np.argsort(-probabilities, kind="stable")
        ranked = probabilities[order]
        said, hits = np.arange(1.0, len(truth) + 1), np.cumsum(truth[order])
        # A threshold can only fall between two different probabilities.
        ends = np.flatnonzero(np.diff(ranked, append=-1))
        if self.recall is not None:
            end = ends[np.argmax(hits[ends] >= self.recall * hits[-1])]
        elif self.precision is not None:
            precision = (hits / said)[ends]
            end = ends[precision >= min(self.precision, precision.max())][-1]
        else:
            # The MCC that calibrated probabilities lead one to expect. The labels' own curve is
            # jagged, and its highest point is mostly luck.
            end = ends[np.argmax(_mcc(said, np.cumsum(ranked))[ends])]
        return float(ranked[end : end + 2].mean())


def _mcc(said: Array, hits: Array) -> Array:
    total, positives = said[-1], hits[-1]
    spread = np.sqrt(said * (total - said) * positives * (total - positives))
    return (hits * total - said * positives) / np.maximum(spread, 1)
