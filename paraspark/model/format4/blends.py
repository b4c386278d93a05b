"""From the network's five outputs and the cosine to a probability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

OUTPUTS = ("same", "same_intent", "first_entails", "second_entails", "contradiction")
DECIMALS = 7  # Sums round their last bits by the size of the batch.

# A weight for the `cosine`, a `bias`, and some of the OUTPUTS that have no direction.
Blend = Mapping[str, float]


def blended(blend: Blend, evidence: pd.DataFrame) -> NDArray[np.float64]:
    terms = (weight * evidence[name].to_numpy() for name, weight in blend.items() if name != "bias")
    return np.round(expit(sum(terms) + blend["bias"]), DECIMALS)
