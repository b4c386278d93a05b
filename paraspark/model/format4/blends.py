"""From the network's five outputs and the cosine to a probability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

OUTPUTS = ("same", "same_intent", "first_entails", "second_entails", "contradiction")
DECIMALS = 7  # Sums round their last bits by the size of the batch.

Blend = Mapping[str, float]  # A weight for some of `terms`' columns.


def terms(evidence: pd.DataFrame) -> pd.DataFrame:
    """What a blend may use, from the logits of `OUTPUTS` and the `cosine`. Swapping the two texts
    changes none of it."""
    entailments = evidence[["first_entails", "second_entails"]].to_numpy()
    return evidence[["same", "same_intent", "contradiction", "cosine"]].assign(
        weaker_entailment=entailments.min(axis=1),
        stronger_entailment=entailments.max(axis=1),
        bias=1.0,
    )


def blended(blend: Blend, known: pd.DataFrame) -> NDArray[np.float64]:
    """`known` is from `terms`."""
    log_odds = sum(weight * known[name].to_numpy() for name, weight in blend.items())
    return np.round(expit(log_odds), DECIMALS)
