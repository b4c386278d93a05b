"""Is the new model better, would more labels help, and which labels look wrong?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

from paraspark.core.errors import UserError
from paraspark.core.metrics import Confusion
from paraspark.legacy.v1.vote import Array, Features, logistic, logit
from paraspark.report.training import SURE
from paraspark.tasks.train.folds import FOLDS, Integers, check_classes
from paraspark.tasks.train.validation import Fit, Fitting, Goal, out_of_fold, platt_scaling
from paraspark.tasks.train.voters import Truth

COSINE, NEW = "cosine", "new model"
RESAMPLES = 1_000
INTERVAL = (2.5, 97.5)
LEAST_SLOPE = 0.1  # Where the cosine tells nothing, a higher one still counts as more alike.
CURVE_STEPS = 3
# From so many pairs on, the curve's points lie further apart, to keep it a small part of the work.
MANY_PAIRS = 2_000
MOST_SUSPECTS = 20
CONFIDENCE = 0.95  # One-sided.
PRECISION_MARGIN = 0.05
HIGHEST_TARGET = 0.995


class Assessment(TypedDict):
    """Keys of `metrics.json`."""

    comparison: list[dict[str, Any]]
    for_mining: list[dict[str, Any]]
    random_share: list[dict[str, Any]]
    learning_curve: list[dict[str, Any]]
    suspect_labels: list[dict[str, Any]]


class Contender(NamedTuple):
    threshold: float
    scores: Array
    said: Truth


@dataclass(frozen=True)
class Labelled:
    """`rows` are the input's. Those that `are_random` were drawn by chance, by `suggest`."""

    rows: Integers
    truth: Truth
    folds: Integers
    are_random: Truth


def assess(
    new: Contender,
    labelled: Labelled,
    features: Features,
    *,
    others: Mapping[str, Fit],
    mining_cuts: Mapping[str, float],
    fitting: Fitting,
    adapting: bool,
    goal: Goal,
    seed: int,
) -> Assessment:
    """`new` is out of fold. The `others` are models as they are, at their own thresholds.
    `mining_cuts` has a cut for each of them, and for `NEW`."""
    truth, are_random = labelled.truth, labelled.are_random
    contenders = {COSINE: _cosine(features.named[:, 0].astype(float), labelled, goal)}
    contenders |= {n: Contender(f.threshold, *f.decide(features)) for n, f in others.items()}
    contenders[NEW] = new
    among_random = {
        name: Contender(each.threshold, each.scores[are_random], each.said[are_random])
        for name, each in contenders.items()
    }
    strict = {
        name: Contender(cut, contenders[name].scores, contenders[name].scores >= cut)
        for name, cut in mining_cuts.items()
    }
    is_stricter = any(cut != contenders[name].threshold for name, cut in mining_cuts.items())
    curve = _learning_curve(fitting, labelled, features, seed, adapting=adapting)
    return Assessment(
        comparison=compared(contenders, truth, seed),
        for_mining=compared(strict, truth, seed) if is_stricter else [],
        random_share=compared(among_random, truth[are_random], seed) if are_random.any() else [],
        learning_curve=[*curve, _point(len(truth), new.scores, new.said, truth)],
        suspect_labels=_suspects(new.scores, labelled),
    )


def compared(contenders: Mapping[str, Contender], truth: Truth, seed: int) -> list[dict[str, Any]]:
    """With bootstrap intervals. `mcc_behind` is how far the last one's MCC is above each."""
    outcomes = np.column_stack([truth, *(each.said for each in contenders.values())])
    kinds, counts = np.unique(outcomes, axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(truth), counts / len(truth), RESAMPLES)
    samples = [counts.tolist(), *draws.tolist()]  # The real one first.
    metrics = [
        [Confusion.of(zip(kinds[:, 0], said, row, strict=True)).metrics() for row in samples]
        for said in kinds.T[1:]
    ]
    last = np.array([row["mcc"] for row in metrics[-1]])
    results = []
    for (name, each), own in zip(contenders.items(), metrics, strict=True):
        series = {k: np.array([row[k] for row in own]) for k in ("precision", "recall", "mcc")}
        series["mcc_behind"] = last - series["mcc"]
        results.append(
            {"model": name, "threshold": each.threshold, **own[0], "auc": _auc(truth, each.scores)}
            | {"mcc_behind": float(series["mcc_behind"][0])}
            | {f"{k}_interval": np.percentile(v[1:], INTERVAL).tolist() for k, v in series.items()}
        )
    return results


def labels_lacking(precision: float, said: Truth, truth: Truth) -> int:
    """About how many more labels it takes to know this precision to within the margin."""
    target, above = min(precision, HIGHEST_TARGET), int(said.sum())
    margin = min(PRECISION_MARGIN, 1 - target)
    if above:
        known = binomtest(int(truth[said].sum()), above, alternative="greater")
        if known.proportion_ci(CONFIDENCE, "wilson").low >= target - margin:
            return 0
    needed = norm.ppf(CONFIDENCE) ** 2 * target * (1 - target) / margin**2
    more = len(said) * (needed / max(above, 1) - 1)
    step = 10 ** max(1, math.floor(math.log10(max(more, 1))) - 1)
    return max(0, math.ceil(more / step) * step)


def _cosine(cosines: Array, labelled: Labelled, goal: Goal) -> Contender:
    """Its cut too is chosen without the fold."""

    def cut(rows: Truth) -> float:
        centre, spread = cosines[rows].mean(), cosines[rows].std() or 1
        scores = (cosines[rows] - centre) / spread
        slope, intercept = platt_scaling(scores, labelled.truth[rows])
        slope = max(slope, LEAST_SLOPE)
        chosen = goal.threshold(logistic(slope * scores + intercept), labelled.truth[rows])
        return float(centre + spread * (logit(np.array(chosen)) - intercept) / slope)

    cuts = np.array([cut(labelled.folds != fold) for fold in range(FOLDS + 1)])
    return Contender(float(cuts[-1]), cosines, cosines >= cuts[labelled.folds])


def _learning_curve(
    fitting: Fitting, labelled: Labelled, features: Features, seed: int, *, adapting: bool
) -> list[dict[str, Any]]:
    """Models of fewer labels, each measured on the whole of the fold that it did not see."""
    truth, folds = labelled.truth, labelled.folds
    order, points = np.random.default_rng(seed).permutation(len(truth)), []
    ratio = 2 if len(truth) < MANY_PAIRS else 4
    for step in range(CURVE_STEPS, 0, -1):
        rows = order[: len(truth) // ratio**step]
        try:
            check_classes(truth[rows], folds[rows], adapting=adapting)
        except UserError:
            continue
        if len(set(folds[rows])) == FOLDS:
            fits = fitting([features[rows]], truth[rows], folds[rows])
            points.append(_point(len(rows), *out_of_fold(fits, [features] * FOLDS, folds), truth))
    return points


def _point(labels: int, scores: Array, said: Truth, truth: Truth) -> dict[str, Any]:
    mcc = Confusion.of(zip(truth, said, [1] * len(truth), strict=True)).metrics()["mcc"]
    return {"labels": labels, "mcc": mcc, "auc": _auc(truth, scores)}


def _auc(truth: Truth, scores: Array) -> float | None:
    return float(roc_auc_score(truth, scores)) if len(set(truth)) > 1 else None


def _suspects(probabilities: Array, labelled: Labelled) -> list[dict[str, Any]]:
    against = np.abs(labelled.truth - probabilities)
    return [
        {
            "row": int(labelled.rows[place]),
            "label": bool(labelled.truth[place]),
            "probability": float(probabilities[place]),
        }
        for place in np.argsort(-against, kind="stable")[:MOST_SUSPECTS]
        if against[place] >= SURE
    ]
