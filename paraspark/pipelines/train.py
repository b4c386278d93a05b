"""Trains any recipe: folds first, then features on executors, then the fit on the driver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.assessment import (
    NEW,
    Assessment,
    Contender,
    Labelled,
    assess,
    labels_lacking,
)
from paraspark.fitting.folds import FOLDS, check_classes
from paraspark.fitting.validation import Fit, out_of_fold, voter_results
from paraspark.legacy.folder import Model
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.features import Features, Tables
from paraspark.legacy.v2.examination import NEW_FEATURES
from paraspark.legacy.v2.verdicts import JUDGE_FEATURES
from paraspark.legacy.word_alignment import WordAlignment
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.text.status import OK
from paraspark.pipelines.describing import TextCounts, describe
from paraspark.pipelines.evidence import with_evidence
from paraspark.pipelines.pair_findings import PairFindings
from paraspark.pipelines.training.labels import labels_and_folds
from paraspark.pipelines.training.method import Method
from paraspark.pipelines.workspace import Workspace
from paraspark.runtime.portable import from_arrow
from paraspark.steps.deciding import with_results
from paraspark.steps.features import collect_features
from paraspark.steps.shipped_model import on_executors
from paraspark.steps.texts import distinct_texts, with_edit
from paraspark.tables.pairs import PairTable

# In `pairs/` they come last, after `status`.
LATER_FEATURES = (*NEW_FEATURES, *JUDGE_FEATURES)


@dataclass(frozen=True)
class Training:
    """`pairs` has the input's columns, `row` and `columns`. `scorer` has the final model."""

    scorer: VoteScorer
    model: Model
    pairs: DataFrame
    columns: list[str]
    results: list[dict[str, Any]]
    grouping: str
    texts: TextCounts
    assessment: Assessment | None

    def findings(self, given: PairTable, kept: DataFrame) -> PairFindings:
        """`kept` is `pairs`, once it has been computed."""
        held_out = given.with_texts(kept).where(_is_trained_on())
        edited = with_edit(held_out, self.scorer.reading.edit)
        return PairFindings(edited, given.labels.targets["paraphrase"], "probability")

    def metrics(self, findings: PairFindings) -> dict[str, Any]:
        folds = {"folds": FOLDS, "grouped_by": self.grouping, "threshold": self.model.threshold}
        metrics = {
            "results": self.results,
            "by_edit": findings.by_edit(),
            "cross_validation": folds,
        }
        return metrics | dict(self.assessment or {})


class _Round(NamedTuple):
    """`features`, `fits` and `scorers` have one for each fold left out, and last one for all."""

    labelled: Labelled
    features: list[Features]
    fits: list[Fit]
    scorers: list[VoteScorer]


def require_labels(given: PairTable) -> None:
    if "paraphrase" not in given.labels.targets:
        raise given.table.missing("no label column", "Training needs one: name it with --label.")


def train(
    given: PairTable,
    method: Method,
    *,
    seed: int,
    work: Workspace,
    check_statuses: Callable[[Mapping[str, int]], object] = lambda _: None,
) -> Training:
    """`check_statuses` sees the rows by status before anything is fitted. With a judge there are
    two rounds: the first finds the doubtful pairs, and the second learns from their verdicts."""
    require_labels(given)
    recipe, progress, rival = method.recipe, work.progress, method.rival
    mask = recipe.options.get("mask", False)
    with progress.stage("make folds"):
        pairs = work.scratch.keep(given.pairs(recipe.reading.rewrite(mask=mask)))
        marks = {"truth": given.labels.targets["paraphrase"], "is_random": given.is_random}
        labels, grouping = labels_and_folds(pairs.withColumns(marks), method, seed, progress.warn)
        folds = from_arrow(work.spark, pa.table({name: labels[name] for name in ("row", "fold")}))
        pairs = pairs.join(work.scratch.keep(folds), on="row", how="left")
    encoder = rival.encoder if rival else choose_encoder(method.embedding, progress)
    scorer = on_executors(VoteScorer.of(encoder, recipe, mask=mask), work.spark)
    scorer = replace(scorer, network=method.judge, effort=method.effort)
    texts, counts = describe(distinct_texts(pairs), scorer, work)
    pairs, inputs = texts.join(pairs, given.table.count), texts.inputs
    check_statuses(dict(pairs.groupBy("status").count().collect()))
    tables = method.fit_tables(pairs.where(_is_trained_on()), texts)
    fit = partial(
        _fit, method=method, scorer=scorer, tables=tables, labels=labels, seed=seed, work=work
    )
    if method.judge:
        scorers, also = fit(pairs, inputs).scorers, rival and replace(scorer, model=rival.model)
        pairs, inputs, counts = with_evidence(pairs, texts, counts, scorers, work, also=also)
    fitted = fit(pairs, inputs)
    with progress.stage("assess"):
        known = _known_results(fitted, recipe.features)
        results, assessment = _assessed(fitted, known, method, seed, progress.warn)
    model = fitted.scorers[-1].model
    assert model
    later = [name for name in recipe.features if name in LATER_FEATURES]
    names = [name for name in recipe.features if name not in later]
    trips = {f"text{n}_{v}": F.col(f"{v}_{n}") for v in recipe.needs.variants[1:] for n in "12"}
    decided = with_results(pairs, inputs, fitted.scorers[-1:], list(known.columns), known=known)
    decided = decided.select("*", *(text.alias(name) for name, text in trips.items()))
    columns = [*names, *trips, "fold", "probability", "is_paraphrase", "status", *later]
    return Training(scorer, model, decided, columns, results, grouping, counts, assessment)


def _is_trained_on() -> Column:
    return F.col("fold").isNotNull() & (F.col("status") == OK)


def _fit(
    pairs: DataFrame,
    inputs: Sequence[str],
    *,
    method: Method,
    scorer: VoteScorer,
    tables: list[Tables],
    labels: pd.DataFrame,
    seed: int,
    work: Workspace,
) -> _Round:
    recipe = method.recipe
    with work.progress.stage("compute features"):
        trained_on = pairs.where(_is_trained_on()).select("row", *inputs)
        rows, features = collect_features(
            trained_on, recipe.featurizer(scorer.lexicon), tables, work.scratch
        )
        labels = labels.set_index("row").loc[rows]
        labelled = Labelled(rows, *(labels[c].to_numpy() for c in ("truth", "fold", "is_random")))
        check_classes(labelled.truth, labelled.folds, adapting=method.is_adapting)
    if len(tables) == 1:
        tables, features = tables * (FOLDS + 1), features * (FOLDS + 1)
    size = f"{len(rows):,} pairs, {len(recipe.features)} features, {FOLDS} folds"
    with work.progress.stage("fit", size):
        fits = method.fit(features, labelled.truth, labelled.folds)
    about: dict[str, Any] = {"pairs": len(rows), "positive_share": float(labelled.truth.mean())}
    about |= {"seed": seed} | ({"started_from": method.started_from} if method.started_from else {})
    made = partial(Model, recipe.name, recipe.options, scorer.encoder.describe(), recipe.features)
    models = [
        made(vote, threshold, fitted, about, recipe.feature_version, method.cuts(cuts, threshold))
        for (vote, threshold, cuts), fitted in zip(fits, tables, strict=True)
    ]
    return _Round(labelled, features, fits, [replace(scorer, model=model) for model in models])


def _known_results(fitted: _Round, names: Sequence[str]) -> pd.DataFrame:
    """By row: the features and the decision of each pair that was trained on, out of fold."""
    folds, named = fitted.labelled.folds, np.empty_like(fitted.features[-1].named)
    for fold in range(FOLDS):
        named[folds == fold] = fitted.features[fold].named[folds == fold]
    probability, said = out_of_fold(fitted.fits, fitted.features, folds)
    known = pd.DataFrame(named, fitted.labelled.rows, names)
    return known.assign(probability=probability, is_paraphrase=said)


def _assessed(
    fitted: _Round, known: pd.DataFrame, method: Method, seed: int, warn: Callable[[str], None]
) -> tuple[list[dict[str, Any]], Assessment | None]:
    labelled, goal, said = fitted.labelled, method.goal, known["is_paraphrase"].to_numpy()
    results = voter_results(fitted.fits, fitted.features, labelled.truth, labelled.folds)
    for metric, wanted in (("precision", goal.precision), ("recall", goal.recall)):
        if wanted and (reached := results[0][metric]) < wanted:
            warn(f"Out of fold, {metric} is {reached:.3f}, short of {wanted:g}.")
    if goal.precision and (more := labels_lacking(goal.precision, said, labelled.truth)):
        about = "about" if said.any() else "at least"
        warn(
            f"The threshold for --target-precision {goal.precision:g} rests on the {said.sum():,} "
            f"pair(s) above it, too few to trust. It needs {about} {more:,} more labels like these."
        )
    if not isinstance(method.recipe, WordAlignment):  # The paper's study stands by itself.
        return results, None
    others, models = {}, {NEW: fitted.scorers[-1].model}
    if method.rival and (model := method.rival.model):
        others[method.rival.name] = Fit(model.vote, model.threshold)
        models = {method.rival.name: model} | models
    cuts = {name: m.threshold_for(method.effort, mining=True) for name, m in models.items() if m}
    new = Contender(fitted.fits[-1].threshold, known["probability"].to_numpy(), said)
    return results, assess(
        new,
        labelled,
        fitted.features[-1],
        others=others,
        mining_cuts=cuts,
        fitting=method.fit,
        adapting=method.is_adapting,
        goal=goal,
        seed=seed,
    )
