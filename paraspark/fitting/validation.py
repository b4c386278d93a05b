"""Cross-validation: everything is fitted without the fold that it is judged on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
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
from paraspark.frozen.v2.cascade import Cascade
from paraspark.options.models import FAST

EVEN_ODDS = 0.5

Fitter = Callable[[Features, Truth], Vote]


class Fit(NamedTuple):
    vote: Vote | Cascade
    threshold: float
    cuts: Mapping[str, float] = MappingProxyType({})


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
    probabilities: dict[str, Array] = defaultdict(lambda: np.zeros(len(truth)))
    cuts: dict[str, Array] = defaultdict(lambda: np.full(len(truth), EVEN_ODDS))
    for fold, fit in enumerate(fits[:FOLDS]):
        for name, (scores, cut) in _each_voice(fit, features[fold][folds == fold]).items():
            probabilities[name][folds == fold], cuts[name][folds == fold] = scores, cut
    return [
        {"classifier": name}
        | Confusion.of(zip(truth, scores >= cuts[name], [1] * len(truth), strict=True)).metrics()
        | {"auc": float(roc_auc_score(truth, scores))}
        for name, scores in probabilities.items()
    ]


def _each_voice(fit: Fit, pairs: Features) -> dict[str, tuple[Array, float]]:
    """Probabilities and their cut: of the whole, of each voter, and without the judge."""
    voices = {"vote": (fit.vote.probabilities(pairs), fit.threshold)}
    if isinstance(whole := fit.vote, Vote):
        return voices | {v.name: (v.probabilities(pairs), EVEN_ODDS) for v in whole.voters}
    for name in (voter.name for voter in whole.fast.voters):
        judged = whole.judged and _alone(whole.judged, name)
        alone = replace(whole, fast=_alone(whole.fast, name), judged=judged)
        voices[name] = alone.probabilities(pairs), EVEN_ODDS
    if whole.judged:
        voices["vote without the judge"] = whole.fast_probabilities(pairs), fit.cuts[FAST]
    return voices


def _alone(vote: Vote, name: str) -> Vote:
    return Vote([voter for voter in vote.voters if voter.name == name] or vote.voters, vote.typical)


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
        vote, probabilities = self.calibrated(without)
        rows = self._folds != without
        return Fit(vote, goal.threshold(probabilities[rows], self._truth[rows]))

    def calibrated(self, without: int | None) -> tuple[Vote, Array]:
        """The vote without that fold, and probabilities for the other folds' pairs."""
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
        return replace(self._vote(left_out), calibration=(slope, intercept)), calibrated


def platt_scaling(log_odds: Array, truth: Truth) -> tuple[float, float]:
    """The slope and intercept that turn log-odds into calibrated ones."""
    fitted = LogisticRegression().fit(log_odds[:, None], truth)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
