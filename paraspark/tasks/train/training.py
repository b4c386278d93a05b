"""The network reads the labelled pairs in the engine, and the driver fits the correction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from paraspark.core.progress import Progress
from paraspark.engine.texts import on_workers
from paraspark.io.pairs import PairTable
from paraspark.model.format4.scorer import NetworkScorer
from paraspark.model.opening import NETWORK_SIMILARITY
from paraspark.report.training import NEW
from paraspark.tasks.train.assessment import (
    Contender,
    assess,
    labels_lacking,
    measured,
    out_of_fold,
)
from paraspark.tasks.train.correction import Corrector, Examples, Fit
from paraspark.tasks.train.examining import EXAMINED, FEATURES, examined
from paraspark.tasks.train.folds import FOLDS, check_classes
from paraspark.tasks.train.labelled import DECISION, Check, Labelled, Training
from paraspark.tasks.train.start import Start, weights_of
from paraspark.tasks.train.thresholds import Goal, Truth

# The driver holds 3 kB of features for each, and a few copies of them while it fits.
MAX_PAIRS = 100_000


def train(
    given: PairTable, start: Start, goal: Goal, *, seed: int, check: Check = lambda _: None
) -> Training:
    engine, progress = given.table.engine, given.table.engine.progress
    scorer = on_workers(engine, start.scorer)
    labelled = Labelled.of(
        given,
        scorer.rewrite,
        lambda: scorer,
        check,
        limit=MAX_PAIRS,
        adapting=start.is_adapting,
        seed=seed,
    )
    labelled = replace(labelled, pairs=labelled.pairs.with_verdict(scorer))
    labels = labelled.labels
    with progress.stage("compute features"):
        seen = labelled.pairs.among(labels.index.to_numpy()).map(
            partial(examined, scorer), EXAMINED
        )
        known = engine.collect(seen).set_index("row").sort_index()
        pairs = examples_of(known, labels["truth"].to_numpy(), labels["fold"].to_numpy())
        unlike = pairs[~pairs.is_copy]  # Copies are a yes by rule, and teach nothing.
        check_classes(unlike.truth, unlike.folds, adapting=start.is_adapting)
    with progress.stage("fit", f"{len(labels):,} pairs, {FOLDS} folds"):
        corrector = Corrector(pairs, weights_of(scorer, "same"), scorer.cut, goal)
        fits = [corrector.fit(without) for without in (*range(FOLDS), None)]
    about, one_cut = labelled.about(seed, labels.index), goal != Goal() or not start.is_adapting
    trained = [start.corrected(fit, about, one_cut=one_cut) for fit in fits]
    trained = [
        _with_lowest_similarity(own, pairs[pairs.folds != n]) for n, own in enumerate(trained)
    ]
    with progress.stage("assess"):
        models, in_mine = {}, {}
        if old := start.baseline:
            as_it_is = pairs.decide(weights_of(old, "same"), Fit(0 * corrector.start, old.cut))
            models[old.name] = Contender(old.cut, *as_it_is)
            in_mine[old.name] = _in_mine(pairs, [old] * (FOLDS + 1))
        models[NEW] = new = out_of_fold(pairs, corrector.start, fits)
        in_mine[NEW] = _in_mine(pairs, trained)
        assessment = assess(
            corrector,
            models,
            in_mine,
            moved=bool(fits[-1].weights.any() or fits[-1].threshold != scorer.cut),
            rows=labels.index.to_numpy(),
            is_doubted=labels["is_doubted"].to_numpy(),
            seed=seed,
        )
        _warn_of_misses(goal, new, pairs.truth, progress)
    final = replace(trained[-1], find=scorer.find, threads=scorer.threads)
    known = known[list(FEATURES)].assign(probability=new.scores, is_paraphrase=new.said)
    rows, findings = labelled.results(known, final)
    figures = {"results": [{"classifier": "vote", **measured(new, pairs.truth)}], **assessment}
    columns = [*FEATURES, "fold", *DECISION, "status"]
    return Training(final, partial(start.save, final), labelled, rows, columns, findings, figures)


def examples_of(seen: pd.DataFrame, truth: Truth, folds: np.ndarray) -> Examples:
    """From the pairs as they were `examined`."""
    values = np.frombuffer(b"".join(seen["features"]), np.float32).reshape(len(seen), -1)
    values = np.pad(values, ((0, 0), (0, 1)), constant_values=1)
    objections = seen["objections"].str.get_dummies("|").astype(bool)
    return Examples(values, objections, seen["is_copy"].to_numpy(bool), truth, folds)


def _in_mine(pairs: Examples, models: Sequence[NetworkScorer]) -> Contender:
    """What would be deleted, by a model for each fold. The last is the final one."""
    cuts = [model.description["thresholds"]["delete"] for model in models]
    ignored = [tuple(model.description.get("ignored_rules", ())) for model in models]
    nothing = np.zeros(pairs.features.shape[1])
    same, delete = (
        out_of_fold(
            pairs, nothing, list(map(Fit, [weights_of(m, blend) for m in models], cuts, ignored))
        )
        for blend in ("same", "delete")
    )
    lowest = np.array([m.description.get("lowest_similarity", NETWORK_SIMILARITY) for m in models])
    said = same.said & delete.said & (pairs.features[:, 0] >= lowest[pairs.folds])
    return Contender(cuts[-1], np.minimum(same.scores, delete.scores), said)


def _with_lowest_similarity(model: NetworkScorer, pairs: Examples) -> NetworkScorer:
    """mine must propose pairs as unlike as those that the model has learnt to delete."""

    def lowered(lowest: float) -> NetworkScorer:
        return replace(model, description={**model.description, "lowest_similarity": lowest})

    rightly = pairs.truth & _in_mine(pairs, [lowered(0)] * FOLDS).said
    usual = model.description.get("lowest_similarity", NETWORK_SIMILARITY)
    return lowered(
        min([usual, *(np.floor(pairs.features[rightly, 0] * 20).astype(int) / 20).tolist()])
    )


def _warn_of_misses(goal: Goal, new: Contender, truth: Truth, progress: Progress) -> None:
    figures = measured(new, truth)
    for metric, wanted in (("precision", goal.precision), ("recall", goal.recall)):
        if wanted and figures[metric] < wanted:
            progress.warn(f"The {metric} is {figures[metric]:.3f}, short of {wanted:g}.")
    if goal.precision and (more := labels_lacking(goal.precision, new.said, truth)):
        about = "about" if new.said.any() else "at least"
        progress.warn(
            f"The threshold for --target-precision {goal.precision:g} rests on the "
            f"{new.said.sum():,} pair(s) above it, too few to trust. It needs {about} {more:,} "
            "more labels like these."
        )
