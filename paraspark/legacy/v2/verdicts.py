"""The judge's verdicts as features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from paraspark.legacy.v1.vote import Array, logistic

JUDGE_FEATURES = (
    *("entailment_min", "entailment_max", "contradiction_min", "contradiction_max"),
    *("entailed_both_ways", "entailed_one_way"),
)
ENTAILMENT, NEUTRAL, CONTRADICTION = LABELS = range(3)
# Against the standardised named features, this sets how strongly a summary is regularised.
SUMMARY_SCALE = 16


def unpack_verdict(verdict: bytes) -> Array:
    """A row for each direction: the labels' logits, then the summary of how it read the pair."""
    return np.frombuffer(verdict, "<f2").reshape(2, -1).astype(np.float64)


def log_odds(verdict: Array, label: int) -> Array:
    """For each direction. In the first, the second text is the hypothesis."""
    others = [other for other in LABELS if other != label]
    return verdict[:, label] - np.logaddexp(*verdict[:, others].T)


def judge_features(
    verdicts: Sequence[bytes | None], width: int
) -> tuple[NDArray[np.float32], csr_array]:
    """`JUDGE_FEATURES`, NaN without a verdict, and the summaries of `width` numbers."""
    named = np.full((len(verdicts), len(JUDGE_FEATURES)), np.nan, dtype=np.float32)
    summaries = np.zeros((len(verdicts), width), dtype=np.float32)
    for row, packed in enumerate(verdicts):
        if packed:
            verdict = unpack_verdict(packed)
            entailed = np.sort(log_odds(verdict, ENTAILMENT))
            named[row] = [
                *entailed,
                *np.sort(log_odds(verdict, CONTRADICTION)),
                *logistic(entailed),
            ]
            summaries[row] = verdict[:, len(LABELS) :].mean(axis=0)
    return named, csr_array(summaries * np.float32(SUMMARY_SCALE / np.sqrt(width or 1)))
