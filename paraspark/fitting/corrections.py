"""Moves a vote only as far as the labels justify.

The new log-odds are the old ones, rescaled and shifted, plus a linear correction. Each number has
a normal prior around "no change". The shift's is wide, so a few labels move the cut. A weight's is
narrow, so it takes many.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from paraspark.fitting.regression import likeliest
from paraspark.fitting.voters import LEAST_SPREAD, Truth, unscaled_voter
from paraspark.legacy.corrected1.vote import CorrectedVote
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v1.vote import Array, Vote, Voter

# The priors' standard deviations, in log-odds. A named feature is standardised first.
SLOPE, SHIFT, NAMED, WIDE = 0.3, 0.7, 0.2, 0.15
# A fit on the labels is nearly calibrated as it is.
RECALIBRATION = 0.15
CORRECTION = "correction"


def corrected(start: Vote, features: Features, truth: Truth) -> CorrectedVote:
    """Identical texts get probability 1 by rule, so they teach nothing."""
    if features.same.any():
        features, truth = features[~features.same], truth[~features.same]
    old, named = start.log_odds(features), features.named.astype(np.float64)
    centre, spread = standardisation(named if len(named) else start.typical[None])
    dense = np.column_stack(
        [SLOPE * old, np.full(len(old), SHIFT), NAMED * (named - centre) / spread]
    )
    moved, of_wide = likeliest(old, dense, features.wide, truth, sparse_prior=WIDE)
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
    (slope, intercept), _ = likeliest(log_odds, dense, csr_array((len(truth), 0)), truth)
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
