"""A fitted soft vote as plain arrays, so that a model runs no code and outlives scikit-learn
versions. Each voter is a stack of linear layers with ReLU between and a logistic output."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paraspark.legacy.v1.features import Features

Array = NDArray[np.float64]
CERTAINTY = 1e-9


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
