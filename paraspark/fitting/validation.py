"""Cross-validation: everything is fitted without the fold that it is judged on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from paraspark.evaluation.metrics import Confusion
from paraspark.fitting.folds import FOLDS, Integers
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.voters import Truth
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v1.vote import Array, Vote, logistic

EVEN_ODDS = 0.5

Fitter = Callable[[Features, Truth], Vote]


class Fit(NamedTuple):
    vote: Vote
    threshold: float


def fit_at_even_odds(
    features: Sequence[Features], truth: Truth, folds: Integers, *, fitter: Fitter
) -> list[Fit]:
    """A fit without each fold, then one on all pairs. Each says yes from probability 0.5."""
    used = [folds != fold for fold in range(FOLDS + 1)]
    return [
        Fit(fitter(f[rows], truth[rows]), EVEN_ODDS) for f, rows in zip(features, used, strict=True)
    ]


def voter_results(
    fits: Sequence[Fit], features: Sequence[Features], truth: Truth, folds: Integers
) -> list[dict[str, Any]]:
    """Metrics over the pooled out-of-fold predictions, for the vote and for each voter at 0.5."""
    names = ["vote", *(voter.name for voter in fits[0].vote.voters)]
    probabilities = np.zeros((len(names), len(truth)))
    cuts = np.full_like(probabilities, EVEN_ODDS)
    for fold, (vote, threshold) in enumerate(fits[:FOLDS]):
        held_out = features[fold][folds == fold]
        each = (voter.probabilities(held_out) for voter in vote.voters)
        probabilities[:, folds == fold] = [vote.probabilities(held_out), *each]
        cuts[0, folds == fold] = threshold
    return [
        {"classifier": name}
        | Confusion.of(zip(truth, scores >= cut, [1] * len(truth), strict=True)).metrics()
        | {"auc": float(roc_auc_score(truth, scores))}
        for name, scores, cut in zip(names, probabilities, cuts, strict=True)
    ]


def fit_calibrated(
    features: Sequence[Features], truth: Truth, folds: Integers, *, fitter: Fitter, goal: Goal
) -> list[Fit]:
    """A fit without each fold, then one on all pairs."""
    nested = NestedFits(features[-1], truth, folds, fitter)
    return [nested.fit(goal, without=fold) for fold in range(FOLDS)] + [nested.fit(goal)]


class NestedFits:
    """Calibrates a vote, and finds its threshold, on predictions for its own training pairs that
    were made without them. Outer folds share their inner fits."""

    def __init__(self, pairs: Features, truth: Truth, folds: Integers, fitter: Fitter) -> None:
        self._pairs, self._truth, self._folds, self._fitter = pairs, truth, folds, fitter
        self._votes: dict[frozenset[int], Vote] = {}

    def _vote(self, without: frozenset[int]) -> Vote:
        if without not in self._votes:
            rows = ~np.isin(self._folds, list(without))
            self._votes[without] = self._fitter(self._pairs[rows], self._truth[rows])
        return self._votes[without]

    def fit(self, goal: Goal, *, without: int | None = None) -> Fit:
        pairs, truth, folds = self._pairs, self._truth, self._folds
        left_out = frozenset(() if without is None else (without,))
        log_odds = np.zeros(len(truth))
        for inner in set(range(FOLDS)) - left_out:
            log_odds[folds == inner] = self._vote(left_out | {inner}).log_odds(
                pairs[folds == inner]
            )
        rows = ~np.isin(folds, list(left_out))
        # Identical texts get probability 1 by rule, so they say nothing about the vote.
        judged = rows & ~pairs.same if len(set(truth[rows & ~pairs.same])) > 1 else rows
        slope, intercept = platt_scaling(log_odds[judged], truth[judged])
        calibrated = np.where(pairs.same, 1.0, logistic(slope * log_odds + intercept))
        vote = replace(self._vote(left_out), calibration=(slope, intercept))
        return Fit(vote, goal.threshold(calibrated[rows], truth[rows]))


def platt_scaling(log_odds: Array, truth: Truth) -> tuple[float, float]:
    """The slope and intercept that turn log-odds into calibrated ones."""
    fitted = LogisticRegression().fit(log_odds[:, None], truth)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
