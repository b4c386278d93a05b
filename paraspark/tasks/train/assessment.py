"""Is the new model better, would more labels help, and which labels look wrong?"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy.special import expit, logit
from scipy.stats import binomtest, norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from paraspark.core.errors import UserError
from paraspark.core.metrics import Confusion
from paraspark.report.training import COSINE, NEW, SURE
from paraspark.tasks.train.correction import Corrector, Examples, Fit
from paraspark.tasks.train.folds import FOLDS, Integers, check_classes
from paraspark.tasks.train.thresholds import Array, Goal, Truth, likely_mccs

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
    """Keys of `metrics.json`. `moved` says whether the model differs from its start."""

    moved: bool
    comparison: list[dict[str, Any]]
    for_mining: list[dict[str, Any]]
    random_share: list[dict[str, Any]]
    learning_curve: list[dict[str, Any]]
    suspect_labels: list[dict[str, Any]]


class Contender(NamedTuple):
    threshold: float
    scores: Array
    said: Truth

    def among(self, rows: Truth) -> "Contender":
        return Contender(self.threshold, self.scores[rows], self.said[rows])


def out_of_fold(pairs: Examples, start: Array, fits: Sequence[Fit]) -> Contender:
    """`fits` has one without each fold, and then the one on all of them."""
    scores, said = np.zeros(len(pairs.truth)), np.zeros(len(pairs.truth), bool)
    for fold, fit in enumerate(fits[:FOLDS]):
        rows = pairs.folds == fold
        scores[rows], said[rows] = pairs[rows].decide(start, fit)
    return Contender(fits[-1].threshold, scores, said)


def assess(
    corrector: Corrector,
    models: Mapping[str, Contender],
    in_mine: Mapping[str, Contender],
    *,
    moved: bool,
    rows: Integers,
    is_doubted: Truth,
    seed: int,
) -> Assessment:
    """The `NEW` model is last among the `models`. Pairs that were chosen because some model
    doubted them are no fair sample."""
    pairs, new, fair = corrector.pairs, models[NEW], ~is_doubted
    models = {COSINE: _cosine(pairs, corrector.goal), **models}
    among_fair = {name: each.among(fair) for name, each in models.items()}
    is_mixed = is_doubted.any() and fair.any()
    return Assessment(
        moved=moved,
        comparison=compared(models, pairs.truth),
        for_mining=compared(in_mine, pairs.truth) if in_mine else [],
        random_share=compared(among_fair, pairs.truth[fair]) if is_mixed else [],
        learning_curve=[*_learning_curve(corrector, seed), _point(len(rows), new, pairs.truth)],
        suspect_labels=_suspects(new.scores, pairs.truth, rows),
    )


def measured(model: Contender, truth: Truth) -> dict[str, Any]:
    confusion = Confusion.of(zip(truth, model.said, [1] * len(truth), strict=True))
    auc = float(roc_auc_score(truth, model.scores)) if len(set(truth)) > 1 else None
    return {**confusion.metrics(), "auc": auc}


def compared(models: Mapping[str, Contender], truth: Truth) -> list[dict[str, Any]]:
    """With 95% intervals. `mcc_behind` is how far the last one's MCC is above each."""
    *_, last = models.values()
    results, best = [], measured(last, truth)["mcc"]
    for name, each in models.items():
        own, (theirs, new) = measured(each, truth), likely_mccs(truth, each.said, last.said)
        intervals = {
            "precision": _wilson(own["tp"], own["tp"] + own["fp"]),
            "recall": _wilson(own["tp"], own["tp"] + own["fn"]),
            "mcc": np.percentile(theirs, INTERVAL).tolist(),
            "mcc_behind": np.percentile((new - theirs) * (each is not last), INTERVAL).tolist(),
        }
        results.append(
            {"model": name, "threshold": each.threshold, **own, "mcc_behind": best - own["mcc"]}
            | {f"{metric}_interval": interval for metric, interval in intervals.items()}
        )
    return results


def _wilson(hits: int, count: int) -> list[float]:
    return (
        list(map(float, binomtest(hits, count).proportion_ci(method="wilson"))) if count else [0, 1]
    )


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


def _cosine(pairs: Examples, goal: Goal) -> Contender:
    """Its cut too is chosen without the fold."""
    cosines = pairs.features[:, 0].astype(float)

    def cut(rows: Truth) -> float:
        centre, spread, truth = cosines[rows].mean(), cosines[rows].std() or 1, pairs.truth[rows]
        scores = (cosines[rows] - centre) / spread
        fitted = LogisticRegression().fit(scores[:, None], truth)
        slope, intercept = max(fitted.coef_[0, 0], LEAST_SLOPE), fitted.intercept_[0]
        chosen = goal.threshold(expit(slope * scores + intercept), truth, np.zeros_like(truth))
        return float(centre + spread * (logit(chosen) - intercept) / slope)

    cuts = np.array([cut(pairs.folds != fold) for fold in range(FOLDS + 1)])
    return Contender(float(cuts[-1]), cosines, cosines >= cuts[pairs.folds])


def _learning_curve(corrector: Corrector, seed: int) -> list[dict[str, Any]]:
    """Models of fewer labels, each measured on the whole of the fold that it did not see."""
    pairs, points = corrector.pairs, []
    order = np.random.default_rng(seed).permutation(len(pairs.truth))
    ratio = 2 if len(order) < MANY_PAIRS else 4
    for step in range(CURVE_STEPS, 0, -1):
        fewer = corrector.on(rows := order[: len(order) // ratio**step])
        try:
            check_classes(fewer.pairs.truth, fewer.pairs.folds, adapting=bool(fewer.start.any()))
        except UserError:
            continue
        model = out_of_fold(pairs, corrector.start, list(map(fewer.fit, range(FOLDS))))
        points.append(_point(len(rows), model, pairs.truth))
    return points


def _point(labels: int, model: Contender, truth: Truth) -> dict[str, Any]:
    figures = measured(model, truth)
    return {"labels": labels, "mcc": figures["mcc"], "auc": figures["auc"]}


def _suspects(probabilities: Array, truth: Truth, rows: Integers) -> list[dict[str, Any]]:
    against = np.abs(truth - probabilities)
    return [
        {"row": int(rows[n]), "label": bool(truth[n]), "probability": float(probabilities[n])}
        for n in np.argsort(-against, kind="stable")[:MOST_SUSPECTS]
        if against[n] >= SURE
    ]
