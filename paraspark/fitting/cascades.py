"""Fits version 2's cascade: which rules to keep, the fast vote, and the judged one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraspark.fitting.folds import FEWEST_IN_TRAINING, FOLDS, Integers
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import Fit, Fitter, NestedFits
from paraspark.fitting.voters import Truth
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v2.cascade import RULED_OUT, Cascade, has_verdict, without_judge
from paraspark.frozen.v2.examination import RULES
from paraspark.frozen.v2.pair_features import names_without_judge
from paraspark.options.models import FAST

# Outside it, the features are so sure that the judge would hardly ever change the decision.
GATE = (0.01, 0.998)
# A rule is dropped if more of the pairs that it would rule out are labelled as paraphrases.
MOST_CONTRADICTED = 0.2


def fit_cascades(
    features: Sequence[Features],
    truth: Truth,
    folds: Integers,
    *,
    fitter: Fitter,
    goal: Goal,
    gate: tuple[float, float],
    summary_width: int,
) -> list[Fit]:
    """A fit without each fold, then one on all pairs. Without verdicts, none has a judged vote."""
    pairs = features[-1]
    fast = NestedFits(without_judge(pairs, summary_width), truth, folds, fitter)
    heard = has_verdict(pairs)
    judged = None
    if _are_enough(truth[heard], folds[heard]):
        judged = NestedFits(pairs[heard], truth[heard], folds[heard], fitter)
    fits = []
    for without in (*range(FOLDS), None):
        rows = folds != without
        vote, probabilities = fast.calibrated(without)
        cascade = Cascade(
            vote, agreed_rules(pairs.named[rows], truth[rows]), None, gate, summary_width
        )
        ruled_out = cascade.ruled_out(pairs)
        probabilities[ruled_out] *= RULED_OUT
        fast_threshold = goal.threshold(probabilities[rows], truth[rows])
        if judged:
            vote, with_judge = judged.calibrated(without)
            cascade = replace(cascade, judged=vote)
            probabilities[heard] = np.where(ruled_out[heard], probabilities[heard], with_judge)
        threshold = goal.threshold(probabilities[rows], truth[rows])
        fits.append(Fit(cascade, threshold, {FAST: fast_threshold}))
    return fits


def agreed_rules(named: np.ndarray, truth: Truth) -> tuple[str, ...]:
    """Those that the labels don't contradict. The others stay, as mere features."""
    fired = {rule: named[:, names_without_judge().index(rule)] > 0 for rule in RULES}
    return tuple(
        r for r, rows in fired.items() if truth[rows].sum() <= MOST_CONTRADICTED * rows.sum()
    )


def _are_enough(truth: Truth, folds: Integers) -> bool:
    counts = (np.bincount(truth[folds != fold], minlength=2) for fold in range(FOLDS))
    return len(set(folds)) == FOLDS and all(count.min() >= FEWEST_IN_TRAINING for count in counts)
