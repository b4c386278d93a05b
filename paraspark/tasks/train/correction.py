"""Moves a model only as far as the labels justify.

The correction is a logistic regression that is added to the model's log-odds. Its weights have a
normal prior around "no change". Cross-validation chooses how wide that prior is, and then whether
to move at all.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from paraspark.model.format4.blends import DECIMALS, NAMED
from paraspark.model.format4.scorer import LOWEST_THRESHOLD, RULED_OUT, UNREAD
from paraspark.tasks.train.folds import FOLDS, Integers
from paraspark.tasks.train.thresholds import Array, Goal, Truth, likely_mccs

# The priors' standard deviations, in log-odds: of a shift, and of a factor on the old log-odds.
SHIFT, SLOPE = 2.0, 0.4
# What the summary as a whole may add, in turn. A standardised named feature may add a share of it.
REACHES, NAMED_SHARE = (0.1, 1.0, 2.0, 4.0), 0.3
NAMED_FROM_NOTHING = 1.0
DIRECTIONS, LEAST_SPREAD = 256, 0.02  # The summary's principal components that are used.
# How sure it must be that the corrected model decides better, or the start is kept as it is.
SURE_OF_A_GAIN = 0.8
# A rule is set aside if so many, and such a share, of the pairs that it forbids are labelled yes.
FEWEST_AGAINST, MOST_CONTRADICTED = 3, 0.2


class Fit(NamedTuple):
    """`weights` are added to those of the start: one for each feature, and last a bias. The rules
    that are `ignored` no longer forbid anything."""

    weights: Array
    threshold: float
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True)
class Examples:
    """Labelled pairs, as the starting model sees them. `features` end with a 1. `objections` has
    a column for each rule."""

    features: NDArray[np.float32]
    objections: pd.DataFrame
    is_copy: Truth
    truth: Truth
    folds: Integers

    def __getitem__(self, rows: Integers | Truth) -> "Examples":
        labels = self.is_copy[rows], self.truth[rows], self.folds[rows]
        return Examples(self.features[rows], self.objections.iloc[rows], *labels)

    def forbidden(self, fit: Fit) -> Truth:
        kept = self.objections.columns.difference(fit.ignored)
        return self.objections[kept].to_numpy(bool).any(axis=1) & ~self.is_copy

    def decide(self, start: Array, fit: Fit) -> tuple[Array, Truth]:
        """Probabilities and decisions, as `score` gives them with the weights `start` + `fit`."""
        chances = expit(np.einsum("ij,j->i", self.features, start + fit.weights)).round(DECIMALS)
        chances[self.is_copy], forbidden = 1, self.forbidden(fit)
        is_ruled_out = forbidden & (chances >= min(fit.threshold, LOWEST_THRESHOLD))
        said = (chances >= fit.threshold) & ~forbidden
        return np.where(is_ruled_out, RULED_OUT, 1) * chances, said


@dataclass(frozen=True)
class Corrector:
    """For a model with the weights `start` and this `threshold`. Weights of 0 are no model."""

    pairs: Examples
    start: Array
    threshold: float
    goal: Goal

    @property
    def unchanged(self) -> Fit:
        return Fit(np.zeros_like(self.start), self.threshold)

    def fit(self, without: int | None = None) -> Fit:
        """Nothing of the fold that it is made `without` has any say in it."""
        used = frozenset(range(FOLDS)) - {without}
        pairs = self.pairs[np.isin(self.pairs.folds, list(used))]
        tried = {reach: self._out_of_fold(pairs, used, reach) for reach in REACHES}
        reach = min(tried, key=lambda reach: _log_loss(tried[reach][0], pairs.truth))
        (chances, forbidden), fit = tried[reach], self._regression(used, reach)
        fit = fit._replace(threshold=self.goal.threshold(chances, pairs.truth, forbidden))
        if not self.start.any():
            return fit
        before, said_before = pairs.decide(self.start, stay := self.unchanged)
        if self.goal != Goal():
            cut = self.goal.threshold(before, pairs.truth, pairs.forbidden(stay))
            is_closer = _log_loss(chances, pairs.truth) < _log_loss(before, pairs.truth)
            return fit if is_closer else stay._replace(threshold=cut)
        old, new = likely_mccs(pairs.truth, said_before, (chances >= fit.threshold) & ~forbidden)
        return fit if (new > old).mean() >= SURE_OF_A_GAIN else stay

    def on(self, rows: Integers) -> "Corrector":
        return replace(self, pairs=self.pairs[rows])

    def _out_of_fold(
        self, pairs: Examples, used: frozenset[int], reach: float
    ) -> tuple[Array, Truth]:
        """Probabilities, and what the rules forbid."""
        chances, forbidden = np.zeros(len(pairs.truth)), np.zeros(len(pairs.truth), bool)
        for fold in used:
            fit, own = self._regression(used - {fold}, reach), pairs[rows := pairs.folds == fold]
            chances[rows], forbidden[rows] = own.decide(self.start, fit)[0], own.forbidden(fit)
        return chances, forbidden

    @cached_property
    def _regressions(self) -> dict[tuple[frozenset[int], float], Fit]:
        """The outer folds share their inner ones."""
        return {}

    def _regression(self, used: frozenset[int], reach: float) -> Fit:
        if (used, reach) not in self._regressions:
            pairs, (basis, design) = self.pairs, self._directions
            rows = np.isin(pairs.folds, list(used)) & ~pairs.is_copy
            fit = self.unchanged._replace(
                ignored=_contradicted(pairs.objections[rows], pairs.truth[rows])
            )
            rows &= ~pairs.forbidden(fit)
            named = max(NAMED_SHARE * reach, 0 if self.start.any() else NAMED_FROM_NOTHING)
            prior = np.r_[SHIFT, SLOPE, [named] * NAMED, [reach] * (basis.shape[1] - NAMED - 2)]
            weights = most_probable(design[rows, 1], design[rows] * prior, pairs.truth[rows])
            self._regressions[used, reach] = fit._replace(weights=basis @ (prior * weights))
        return self._regressions[used, reach]

    @cached_property
    def _directions(self) -> tuple[Array, Array]:
        """Weights in whose directions the model may move, and each pair's value in each: 1, the
        old log-odds, each named feature, and the summary's components. No label shapes them."""
        values = self.pairs.features[:, :-1]
        centre, spread = values.mean(axis=0), values.std(axis=0) + LEAST_SPREAD
        summary = ((values - centre) / spread)[:, NAMED:]
        _, components = np.linalg.eigh((summary.T @ summary).astype(float))
        components = components[:, -min(DIRECTIONS, len(summary)) :] / np.sqrt(summary.shape[1])
        standard = block_diag(np.eye(NAMED), components) / spread[:, None]
        centred = np.vstack([standard, -centre @ standard])
        basis = np.column_stack([np.eye(len(centred))[-1], self.start, centred])
        return basis, self.pairs.features.astype(float) @ basis


def most_probable(offset: Array, design: Array, truth: Truth) -> Array:
    """Logistic regression with standard normal priors. scikit-learn's takes no `offset`."""

    def loss(weights: Array) -> tuple[float, Array]:
        scores = offset + design @ weights
        value = (np.logaddexp(0, scores) - truth * scores).sum() + weights @ weights / 2
        return value, (expit(scores) - truth) @ design + weights

    def curvature(weights: Array) -> Array:
        chances = expit(offset + design @ weights)
        bent = design * np.sqrt(chances * (1 - chances))[:, None]
        return bent.T @ bent + np.eye(len(weights))

    start, options = np.zeros(design.shape[1]), {"gtol": 0.01, "initial_trust_radius": 10}
    return minimize(loss, start, method="trust-exact", jac=True, hess=curvature, options=options).x


def _contradicted(objections: pd.DataFrame, truth: Truth) -> tuple[str, ...]:
    against, forbidden = objections[truth].sum(), objections.sum()
    rules = objections.columns[
        (against >= FEWEST_AGAINST) & (against > MOST_CONTRADICTED * forbidden)
    ]
    return tuple(rule for rule in rules if rule not in UNREAD)


def _log_loss(chances: Array, truth: Truth) -> float:
    return float(-np.log(np.where(truth, chances, 1 - chances).clip(1e-4)).sum())
