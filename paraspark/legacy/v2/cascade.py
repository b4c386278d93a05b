"""Rules first, then a vote on the features, then a vote that also has the judge's verdict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paraspark.legacy.v1.vote import Array, Features, Vote
from paraspark.legacy.v2.pair_features import names_without_judge

# What a rule's no leaves of a probability. Not 0, so that near misses still rank above the rest.
RULED_OUT = 0.05
# Matrix products round their last bits by the size of the batch.
DECIMALS = 7
EVERY_PAIR = (-1.0, 2.0)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cascade:
    """`rules` are the features that say no by themselves. The `judged` vote decides the pairs
    whose `fast` probability is inside the `gate`. It reads `summary_width` more wide features."""

    fast: Vote
    rules: tuple[str, ...]
    judged: Vote | None = None
    gate: tuple[float, float] = EVERY_PAIR
    summary_width: int = 0

    def ruled_out(self, features: Features) -> Mask:
        columns = [names_without_judge().index(rule) for rule in self.rules]
        return features.named[:, columns].sum(axis=1) > 0

    def fast_probabilities(self, features: Features) -> Array:
        probabilities = self.fast.probabilities(without_judge(features, self.summary_width))
        return np.round(probabilities * np.where(self.ruled_out(features), RULED_OUT, 1), DECIMALS)

    def doubts(self, features: Features) -> Mask:
        """The pairs to ask the judge about."""
        fast, (low, high) = self.fast_probabilities(features), self.gate
        return ~features.same & ~self.ruled_out(features) & (low < fast) & (fast < high)

    def is_judged(self, features: Features) -> Mask:
        """The pairs that the judged vote decides."""
        return has_verdict(features) & self.doubts(features) & (self.judged is not None)

    def probabilities(self, features: Features) -> Array:
        probabilities = self.fast_probabilities(features)
        if self.judged and (is_judged := self.is_judged(features)).any():
            probabilities[is_judged] = np.round(
                self.judged.probabilities(features[is_judged]), DECIMALS
            )
        return probabilities


def without_judge(features: Features, summary_width: int) -> Features:
    if features.named.shape[1] == (count := len(names_without_judge())):
        return features
    return Features(features.named[:, :count], features.wide[:, :-summary_width], features.same)


def has_verdict(features: Features) -> Mask:
    return np.isfinite(features.named[:, len(names_without_judge()) :]).sum(axis=1) > 0
