"""Fits version 2's cascade: which rules to keep, the fast vote, and the judged one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraspark.legacy.v1.vote import Features
from paraspark.legacy.v2.cascade import RULED_OUT, Cascade, has_verdict, without_judge
from paraspark.legacy.v2.examination import RULES
from paraspark.legacy.v2.pair_features import names_without_judge
from paraspark.model.options import FAST
from paraspark.tasks.train.folds import FEWEST_IN_TRAINING, FOLDS, Integers
from paraspark.tasks.train.validation import Fit, Fitter, Goal, Learner, NestedFits
from paraspark.tasks.train.voters import Truth

# Outside it, the features are so sure that the judge would hardly ever change the decision.
GATE = (0.01, 0.998)
# A rule is dropped if more of the pairs that it would rule out are labelled as paraphrases.
MOST_CONTRADICTED = 0.2
# A starting model keeps its rule against fewer such labels than this.
FEWEST_AGAINST = 3


def fit_cascades(
    features: Sequence[Features],
    truth: Truth,
    folds: Integers,
    *,
    fitter: Fitter,
    goal: Goal,
    gate: tuple[float, float],
    summary_width: int,
    start: Cascade | None = None,
) -> list[Fit]:
    """A fit without each fold, then one on all pairs. Each corrects the votes of the `start`. The
    `fitter` makes those that it lacks: a judged one only from enough verdicts."""
    pairs = features[-1]
    learner = Learner.starting_from(start.fast) if start else Learner(fitter)
    fast = NestedFits(without_judge(pairs, summary_width), truth, folds, learner)
    is_judged = has_verdict(pairs)
    judged, known = None, start.judged if start else None
    if known or _are_enough(truth[is_judged], folds[is_judged]):
        learner = Learner.starting_from(known) if known else Learner(fitter)
        judged = NestedFits(pairs[is_judged], truth[is_judged], folds[is_judged], learner)
    fits = []
    for without in (*range(FOLDS), None):
        rows = folds != without
        vote, probabilities = fast.calibrated(without)
        rules = agreed_rules(pairs.named[rows], truth[rows], start)
        cascade = Cascade(vote, rules, None, gate, summary_width)
        ruled_out = cascade.ruled_out(pairs)
        probabilities[ruled_out] *= RULED_OUT
        fast_threshold = goal.threshold(probabilities[rows], truth[rows])
        if judged:
            vote, with_judge = judged.calibrated(without)
            cascade = replace(cascade, judged=vote)
            probabilities[is_judged] = np.where(
                ruled_out[is_judged], probabilities[is_judged], with_judge
            )
        threshold = goal.threshold(probabilities[rows], truth[rows])
        fits.append(Fit(cascade, threshold, {FAST: fast_threshold}))
    return fits


def agreed_rules(named: np.ndarray, truth: Truth, start: Cascade | None) -> tuple[str, ...]:
    """Those that the labels don't contradict. The others stay, as mere features."""

    def is_contradicted(rule: str) -> bool:
        labels = truth[named[:, names_without_judge().index(rule)] > 0]
        is_chance = start is not None and labels.sum() < FEWEST_AGAINST
        return labels.sum() > MOST_CONTRADICTED * len(labels) and not is_chance

    return tuple(rule for rule in (start.rules if start else RULES) if not is_contradicted(rule))


def _are_enough(truth: Truth, folds: Integers) -> bool:
    counts = (np.bincount(truth[folds != fold], minlength=2) for fold in range(FOLDS))
    return len(set(folds)) == FOLDS and all(count.min() >= FEWEST_IN_TRAINING for count in counts)
