"""Nested cross-validation, and the threshold that it chooses."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from paraspark.core.metrics import Confusion
from paraspark.legacy.corrected_vote import CorrectedVote
from paraspark.legacy.v1.vote import Array, Features, Vote, logistic
from paraspark.legacy.v2.cascade import Cascade
from paraspark.model.options import FAST
from paraspark.tasks.train.corrections import cautious_scaling, corrected, rescaled
from paraspark.tasks.train.folds import FOLDS, Integers
from paraspark.tasks.train.voters import Truth

EVEN_ODDS = 0.5

Fitter = Callable[[Features, Truth], Vote]
Scaling = Callable[[Array, Truth], tuple[float, float]]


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


class Fit(NamedTuple):
    vote: Vote | Cascade
    threshold: float
    cuts: Mapping[str, float] = MappingProxyType({})

    def decide(self, pairs: Features) -> tuple[Array, Truth]:
        """Probabilities and decisions, as `score` gives them."""
        probabilities = self.vote.probabilities(pairs)
        said = probabilities >= self.threshold
        if isinstance(self.vote, Cascade):
            said &= ~self.vote.ruled_out(pairs)
        return probabilities, said


# From the features under each fit's tables, the labels and the folds: a fit for each fold left
# out, and last the one on all pairs.
Fitting = Callable[[Sequence[Features], Truth, Integers], list[Fit]]


def out_of_fold(
    fits: Sequence[Fit], features: Sequence[Features], folds: Integers
) -> tuple[Array, Truth]:
    probabilities, said = np.zeros(len(folds)), np.zeros(len(folds), dtype=bool)
    for fold, fit in enumerate(fits[:FOLDS]):
        probabilities[folds == fold], said[folds == fold] = fit.decide(
            features[fold][folds == fold]
        )
    return probabilities, said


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
        for name, (scores, cut) in _each_voter(fit, features[fold][folds == fold]).items():
            probabilities[name][folds == fold], cuts[name][folds == fold] = scores, cut
    return [
        {"classifier": name}
        | Confusion.of(zip(truth, scores >= cuts[name], [1] * len(truth), strict=True)).metrics()
        | {"auc": float(roc_auc_score(truth, scores))}
        for name, scores in probabilities.items()
    ]


def _each_voter(fit: Fit, pairs: Features) -> dict[str, tuple[Array, float]]:
    """Probabilities and their cut: of the whole, of each voter, and without the judge."""
    scores_by_name = {"vote": (fit.vote.probabilities(pairs), fit.threshold)}
    if isinstance(whole := fit.vote, Vote):
        return scores_by_name | {v.name: (v.probabilities(pairs), EVEN_ODDS) for v in whole.voters}
    for name in (voter.name for voter in whole.fast.voters):
        judged = whole.judged and _alone(whole.judged, name)
        alone = replace(whole, fast=_alone(whole.fast, name), judged=judged)
        scores_by_name[name] = alone.probabilities(pairs), EVEN_ODDS
    if whole.judged:
        scores_by_name["vote without the judge"] = whole.fast_probabilities(pairs), fit.cuts[FAST]
    return scores_by_name


def _alone(vote: Vote, name: str) -> Vote:
    voters = [voter for voter in vote.voters if voter.name == name] or vote.voters
    is_corrected = isinstance(vote, CorrectedVote)
    return replace(vote, voters=voters) if is_corrected else Vote(voters, vote.typical)


def platt_scaling(log_odds: Array, truth: Truth) -> tuple[float, float]:
    """The slope and intercept that turn log-odds into calibrated ones."""
    fitted = LogisticRegression().fit(log_odds[:, None], truth)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])


class Learner(NamedTuple):
    fitter: Fitter
    scaling: Scaling = platt_scaling

    @classmethod
    def starting_from(cls, vote: Vote) -> "Learner":
        return cls(partial(corrected, vote), cautious_scaling)


def fit_nested(
    features: Sequence[Features], truth: Truth, folds: Integers, *, learner: Learner, goal: Goal
) -> list[Fit]:
    nested = NestedFits(features[-1], truth, folds, learner)
    return [nested.fit(goal, without=without) for without in (*range(FOLDS), None)]


class NestedFits:
    """Calibrates a vote, and finds its threshold, on predictions for its own training pairs that
    were made without them. Outer folds share their inner fits."""

    def __init__(self, pairs: Features, truth: Truth, folds: Integers, learner: Learner) -> None:
        self._pairs, self._truth, self._folds = pairs, truth, folds
        self._fitter, self._scaling = learner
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
        slope, intercept = self._scaling(log_odds[judged], truth[judged])
        calibrated = np.where(pairs.same, 1.0, logistic(slope * log_odds + intercept))
        return rescaled(self._vote(left_out), slope, intercept), calibrated
