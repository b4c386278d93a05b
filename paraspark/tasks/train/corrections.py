"""Moves a vote only as far as the labels justify.

The new log-odds are the old ones, rescaled and shifted, plus a linear correction. Each number has
a normal prior around "no change". The shift's is wide, so a few labels move the cut. A weight's is
narrow, so it takes many.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from paraspark.legacy.corrected_vote import CorrectedVote
from paraspark.legacy.v1.vote import Array, Features, Vote, Voter, logistic
from paraspark.tasks.train.voters import LEAST_SPREAD, Truth, unscaled_voter

# The search ends once a step promises less than this share of the loss.
TOLERANCE = 1e-4
MOST_STEPS, MOST_HALVINGS = 100, 30
# A step's direction may be rough, since the gradient is exact. So it leaves out the pairs that
# the model is surest of, which together have this share of the curvature.
FLAT_SHARE = 0.03
DIRECTION_TOLERANCE = 0.2

# The priors' standard deviations, in log-odds. A named feature is standardised first.
SLOPE, SHIFT, NAMED, WIDE = 0.3, 0.7, 0.2, 0.15
# A fit on the labels is nearly calibrated as it is.
RECALIBRATION = 0.15
CORRECTION = "correction"


def fit_weights(
    offset: Array, dense: Array, sparse: Any, truth: Truth, *, sparse_prior: float = 1
) -> tuple[Array, Array]:
    """The weights of the `dense` and of the `sparse` columns. Their priors are normal around 0,
    with a deviation of 1 and of `sparse_prior`."""
    count, scores, stiffness = dense.shape[1], offset, sparse_prior**-2
    priors = np.repeat([1, stiffness], [count, sparse.shape[1]])
    weights = np.zeros(len(priors))

    def loss_at(scores: Array, weights: Array) -> float:
        return float((np.logaddexp(0, scores) - truth * scores).sum() + priors @ weights**2 / 2)

    for _ in range(MOST_STEPS):
        chances, loss = logistic(scores), loss_at(scores, weights)
        errors = truth - chances
        downhill = np.concatenate([errors @ dense, _times(sparse.T, errors)]) - priors * weights
        step = _direction(dense, sparse, chances * (1 - chances), stiffness, downhill)
        change = dense @ step[:count] + _times(sparse, step[count:])
        promised = downhill @ step / 2
        is_last = promised <= TOLERANCE * loss
        for _ in range(MOST_HALVINGS):
            if loss_at(scores + change, weights + step) <= loss - promised / 2:
                scores, weights = scores + change, weights + step
                break
            step, change, promised = step / 2, change / 2, promised / 2
        if is_last:
            break
    return weights[:count], weights[count:]


def _direction(dense: Array, sparse: Any, bends: Array, stiffness: float, downhill: Array) -> Array:
    """The dense columns are correlated with each other and with the sparse ones, which would slow
    the search. So they are solved for exactly, and conjugate gradients get what is left."""
    count, order = dense.shape[1], np.argsort(bends, kind="stable")
    bent = bends[:, None] * dense
    inverse = np.linalg.inv(dense.T @ bent + np.eye(count))
    rows = np.sort(order[np.cumsum(bends[order]) > FLAT_SHARE * bends.sum()])
    bent, sparse, bends = bent[rows], sparse[rows], bends[rows]

    def curved(values: Array) -> Array:
        scores = _times(sparse, values)
        unexplained = bends * scores - bent @ (inverse @ (scores @ bent))
        return _times(sparse.T, unexplained) + stiffness * values

    left = downhill[count:] - _times(sparse.T, bent @ (inverse @ downhill[:count]))
    hessian = LinearOperator((len(left),) * 2, curved, dtype=float)
    step, _ = cg(hessian, left, rtol=DIRECTION_TOLERANCE, maxiter=MOST_STEPS)
    return np.concatenate([inverse @ (downhill[:count] - _times(sparse, step) @ bent), step])


def _times(sparse: Any, values: Array) -> Array:
    """In the matrix's own precision, or SciPy would copy it."""
    return np.asarray(sparse @ values.astype(sparse.dtype))


def corrected(start: Vote, features: Features, truth: Truth) -> CorrectedVote:
    """Identical texts get probability 1 by rule, so they teach nothing."""
    if features.same.any():
        features, truth = features[~features.same], truth[~features.same]
    old, named = start.log_odds(features), features.named.astype(np.float64)
    centre, spread = standardisation(named if len(named) else start.typical[None])
    dense = np.column_stack(
        [SLOPE * old, np.full(len(old), SHIFT), NAMED * (named - centre) / spread]
    )
    moved, of_wide = fit_weights(old, dense, features.wide, truth, sparse_prior=WIDE)
    weights = np.concatenate([NAMED * moved[2:], of_wide])
    added = unscaled_voter(CORRECTION, [(weights[:, None], np.zeros(1))], centre, spread)
    vote = rescaled(start, 1 + SLOPE * float(moved[0]), SHIFT * float(moved[1]))
    if isinstance(vote, CorrectedVote):
        added = _combined(added, vote.correction, 1)
    return CorrectedVote(vote.voters, vote.typical, vote.calibration, correction=added)


def standardisation(named: Array) -> tuple[Array, Array]:
    return named.mean(axis=0), named.std(axis=0) + LEAST_SPREAD


def cautious_scaling(log_odds: Array, truth: Truth) -> tuple[float, float]:
    """Platt scaling that stays near "no change" while the labels are few."""
    dense = RECALIBRATION * np.column_stack([log_odds, np.ones(len(truth))])
    (slope, intercept), _ = fit_weights(log_odds, dense, csr_array((len(truth), 0)), truth)
    return 1 + RECALIBRATION * float(slope), RECALIBRATION * float(intercept)


def rescaled(vote: Vote, slope: float, intercept: float) -> Vote:
    """Its log-odds are `slope` times the vote's, plus `intercept`."""
    own_slope, own_intercept = vote.calibration
    vote = replace(vote, calibration=(slope * own_slope, slope * own_intercept + intercept))
    if isinstance(vote, CorrectedVote):
        return replace(vote, correction=_combined(vote.correction, vote.correction, slope - 1))
    return vote


def _combined(first: Voter, second: Voter, times: float) -> Voter:
    ((weights, bias),), ((more, more_bias),) = first.layers, second.layers
    assert first.wide is not None
    assert second.wide is not None
    layer = weights + times * more, bias + times * more_bias
    return replace(first, layers=[layer], wide=first.wide + times * second.wide)
