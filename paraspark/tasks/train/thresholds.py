"""From which probability a trained model says yes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Truth = NDArray[np.bool_]


@dataclass(frozen=True)
class Goal:
    """The best MCC, unless a precision or a recall is asked for."""

    precision: float | None = None
    recall: float | None = None

    def threshold(self, probabilities: Array, truth: Truth, forbidden: Truth) -> float:
        """What a rule has `forbidden` is a no at any threshold. If none reaches the target, it is
        the one that comes nearest."""
        order = np.argsort(-np.where(forbidden, -1, probabilities), kind="stable")
        ranked = probabilities[order][: (~forbidden).sum()]
        said, hits = np.arange(1.0, len(truth) + 1), np.cumsum(truth[order])
        # A threshold can only fall between two different probabilities.
        if not len(ends := np.flatnonzero(np.diff(ranked, append=-1))):
            return 1.0
        if self.recall is not None:
            recall = hits[ends] / max(hits[-1], 1)
            end = ends[np.argmax(recall >= min(self.recall, recall.max()))]
        elif self.precision is not None:
            precision = (hits / said)[ends]
            end = ends[precision >= min(self.precision, precision.max())][-1]
        else:
            # The MCC that calibrated probabilities lead one to expect. The labels' own curve is
            # jagged, and its highest point is mostly luck.
            tp = np.cumsum(probabilities[order])
            fn = tp[-1] - tp
            end = ends[np.argmax(mcc(tp, said - tp, fn, said[-1] - said - fn)[ends])]
        return float(ranked[end : end + 2].mean())


def mcc(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    spread = np.sqrt(np.abs((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    return (tp * tn - fp * fn) / np.maximum(spread, 1e-6)


def likely_mccs(truth: Truth, first: Truth, second: Truth, draws: int = 2_000) -> Array:
    """Draws of the MCC that each of two models has on all such pairs, given these. Each outcome
    counts half a pair more, so that a few pairs without a mistake don't pass for certainty."""
    counts = np.bincount(4 * truth + 2 * first + second, minlength=8)
    shares = np.random.default_rng(0).dirichlet(counts + 0.5, draws).T.reshape(2, 2, 2, draws)
    each = (shares.sum(axis=other) for other in (2, 1))
    return np.array([mcc(tp, fp, fn, tn) for (tn, fp), (fn, tp) in each])
