"""Which features drove a decision."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraspark.legacy.v1.vote import Array, Features, Vote

SHOWN = 3
WIDE = "learned_differences"
SAME = "same_text"


def reasons(
    vote: Vote, features: Features, names: Sequence[str], said: Sequence[bool]
) -> list[str]:
    """For each pair, the features that pushed hardest towards its decision.

    A feature's push is the change in the voters' mean log-odds from setting it alone to its
    training mean. The vote's own would hide it wherever the voters are sure either way.
    """
    weights = [voter.weight for voter in vote.voters]

    def leaning(push: Features) -> Array:
        return np.average([voter.log_odds(push) for voter in vote.voters], axis=0, weights=weights)

    actual = leaning(features)
    pushes = []
    for column, typical in enumerate(vote.typical):
        named = features.named.copy()
        named[:, column] = typical
        pushes.append(actual - leaning(replace(features, named=named)))
    if features.wide is not None:
        pushes.append(actual - leaning(replace(features, wide=None)))
    explained = []
    for values, push, yes, same in zip(
        features.named, np.transpose(pushes), said, features.same, strict=True
    ):
        labels = [*(f"{n}={v:.2f}" for n, v in zip(names, values, strict=True)), WIDE]
        towards = push if yes else -push
        strongest = [i for i in np.argsort(-towards, kind="stable")[:SHOWN] if towards[i] > 0]
        shown = (f"{labels[i]} ({push[i]:+.1f})" for i in strongest or [int(towards.argmax())])
        explained.append(SAME if same else "; ".join(shown))
    return explained
