"""Which pairs are most worth a label."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from paraspark.legacy.v1.vote import Array, Features, Vote, logistic, logit
from paraspark.legacy.v2.cascade import Cascade
from paraspark.tasks.train import corrections

RANDOM_SHARE = 0.2
SHORTLISTED = 5  # For each pair that is wanted.
# A user's line may lie far from the model's, so the model is taken as less sure than it says.
TEMPERATURE = 1.5

Places = NDArray[np.int64]


def doubt(probabilities: Array) -> Array:
    """The variance of each pair's label."""
    softened = logistic(logit(probabilities) / TEMPERATURE)
    return softened * (1 - softened)


def shortlist(
    vote: Vote | Cascade, features: Features, count: int, seed: int
) -> tuple[Places, Places]:
    """The places of the random share, and of the doubtful pairs to choose the rest from."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(features))
    by_chance, rest = np.split(order, [round(RANDOM_SHARE * min(count, len(order)))])
    weights = doubt(vote.probabilities(features))[rest]
    drawn = np.argsort(random.exponential(size=len(rest)) / weights**2)
    return by_chance, rest[drawn[: SHORTLISTED * count]]


def most_telling(vote: Vote | Cascade, features: Features, count: int) -> Places:
    """One by one, the pair whose label would tell `train` most about the doubtful ones.

    Under the correction's prior, like pairs have correlated errors. So once a pair is chosen, its
    likes have little left to tell, and the choice is varied.
    """
    probabilities = vote.probabilities(features)
    variances, log_odds = doubt(probabilities), logit(probabilities)
    covariance = _prior_covariance(features, log_odds)
    weights = np.sqrt(variances)
    covariance *= weights * weights[:, None]
    # `told` is kept up to date as the diagonal of the remaining covariance's square.
    told, left = (covariance**2).sum(axis=0), covariance.diagonal().copy()
    steps = np.zeros((min(count, len(features)), len(features)))
    chosen: list[int] = []
    for number in range(len(steps)):
        gains = told / (1 + left)
        gains[chosen] = -np.inf
        chosen.append(place := int(gains.argmax()))
        earlier = steps[:number]
        step = (covariance[place] - earlier[:, place] @ earlier) / np.sqrt(1 + left[place])
        through = covariance @ step - (earlier @ step) @ earlier
        told += step * (step * (step @ step) - 2 * through)
        left -= step**2
        steps[number] = step
    return np.array(chosen, dtype=np.int64)


def _prior_covariance(features: Features, log_odds: Array) -> Array:
    """Of the pairs' corrections. The judge's features are left out where some pairs lack them."""
    named = features.named[:, np.isfinite(features.named).all(axis=0)].astype(np.float64)
    centre, spread = corrections.standardisation(named)
    wide = csr_array(features.wide * corrections.WIDE)
    is_full = np.bincount(wide.indices, minlength=wide.shape[1]) > len(named) / 2
    scaled = corrections.NAMED * (named - centre) / spread
    dense = np.column_stack([corrections.SLOPE * log_odds, scaled, wide[:, is_full].toarray()])
    rest = wide[:, ~is_full]
    return dense @ dense.T + (rest @ rest.T).toarray() + corrections.SHIFT**2
