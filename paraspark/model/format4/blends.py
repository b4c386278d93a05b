"""From the network's five outputs and the cosine to a probability."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

OUTPUTS = ("same", "same_intent", "first_entails", "second_entails", "contradiction")
UNDIRECTED = ("cosine", "same", "same_intent", "contradiction")
NAMED, ENTAILMENT_LABELS = len(UNDIRECTED) + 2, 3
DECIMALS = 7  # Sums round their last bits by the size of the batch.

# A weight for the `cosine`, a `bias`, and some of the OUTPUTS that have no direction.
Blend = Mapping[str, float]


def blended(blend: Blend, evidence: pd.DataFrame, shift: Any = 0) -> NDArray[np.float64]:
    terms = (weight * evidence[name].to_numpy() for name, weight in blend.items() if name != "bias")
    return np.round(expit(sum(terms, np.zeros(len(evidence))) + blend["bias"] + shift), DECIMALS)


def read_verdicts(
    verdicts: Iterable[bytes], width: int, *, both_ways: bool
) -> tuple[NDArray[np.float64], NDArray[np.float16]]:
    """For each pair its `OUTPUTS`, and its summary of this `width`. One that was not read gets
    even odds. An entailment model, which reads `both_ways`, has to stand in for the outputs."""
    shape = (2, ENTAILMENT_LABELS + width) if both_ways else (1, len(OUTPUTS) + width)
    unread = np.zeros(shape, "<f2").tobytes()
    read = np.frombuffer(b"".join(own or unread for own in verdicts), "<f2").reshape(-1, *shape)
    logits, summaries = np.split(read, [shape[1] - width], axis=2)
    if not both_ways:
        return logits[:, 0].astype(float), summaries[:, 0]
    entails, neutral, contradicts = logits.astype(float).T
    follows = entails - np.logaddexp(neutral, contradicts)
    opposed = (contradicts - np.logaddexp(entails, neutral)).mean(axis=0)
    return np.c_[follows.min(0), follows.max(0), follows.T, opposed], summaries.mean(axis=1)


def features(evidence: pd.DataFrame, summaries: NDArray[np.float16]) -> NDArray[np.float32]:
    """What a trained model's correction weighs: `NAMED` values, which are the same whichever text
    is first, and then the summary."""
    follows = np.sort(evidence[["first_entails", "second_entails"]].to_numpy(), axis=1)
    return np.hstack([evidence[list(UNDIRECTED)].to_numpy(), follows, summaries], dtype=np.float32)
