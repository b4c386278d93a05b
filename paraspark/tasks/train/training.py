"""Trains any recipe: folds first, then features in the engine, then the fit on the driver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paraspark.engine.base import BatchFunction, Rows
from paraspark.engine.pairs import ROW, Pairs, clean_pairs, statuses
from paraspark.engine.texts import on_workers
from paraspark.io.pairs import PairTable
from paraspark.legacy.folder import Model
from paraspark.legacy.recipes import WordAlignment
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.vote import Features, Tables
from paraspark.legacy.v2.examination import NEW_FEATURES
from paraspark.legacy.v2.verdicts import JUDGE_FEATURES
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.scorer import TYPES, Scorer
from paraspark.model.text.status import OK
from paraspark.tasks.pair_findings import PairFindings
from paraspark.tasks.train.assessment import (
    NEW,
    Assessment,
    Contender,
    Labelled,
    assess,
    labels_lacking,
)
from paraspark.tasks.train.features import collect_features, labels_and_folds
from paraspark.tasks.train.folds import FOLDS, check_classes
from paraspark.tasks.train.method import Method
from paraspark.tasks.train.validation import Fit, out_of_fold, voter_results

# In `pairs/` they come last, after `status`.
LATER_FEATURES = (*NEW_FEATURES, *JUDGE_FEATURES)


@dataclass(frozen=True)
class Training:
    """`pairs` is kept, and has `row` and `columns`. `scorer` has the final model."""

    scorer: VoteScorer
    model: Model
    pairs: Rows
    columns: list[str]
    findings: PairFindings
    results: list[dict[str, Any]]
    grouping: str
    assessment: Assessment | None

    def metrics(self) -> dict[str, Any]:
        folds = {"folds": FOLDS, "grouped_by": self.grouping, "threshold": self.model.threshold}
        metrics = {
            "results": self.results,
            "by_edit": self.findings.by_edit(),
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
    check_statuses: Callable[[Mapping[str, int]], object] = lambda _: None,
) -> Training:
    """`check_statuses` sees the rows by status before anything is fitted. With a judge there are
    two rounds: the first finds the doubtful pairs, and the second learns from their verdicts."""
    require_labels(given)
    engine, recipe, baseline = given.table.engine, method.recipe, method.baseline
    mask, progress = recipe.options.get("mask", False), engine.progress
    with progress.stage("make folds"):
        cleaned = clean_pairs(engine, given.rows, recipe.reading.rewrite(mask=mask))
        labels, grouping = labels_and_folds(engine, cleaned, method, seed)
        folds = engine.upload(labels, ROW | {"fold": "int"})
    encoder = baseline.encoder if baseline else choose_encoder(method.embedding, progress)
    scorer = on_workers(engine, VoteScorer.of(encoder, recipe, mask=mask))
    scorer = replace(scorer, network=method.judge, effort=method.effort)
    pairs = Pairs.of(engine, cleaned, scorer, given.table.count)
    status = engine.keep(statuses(cleaned, pairs, scorer))
    check_statuses(engine.tally(status, "status"))
    pairs = replace(pairs, rows=engine.join(pairs.rows, folds, "row", "left"))

    tables = method.fit_tables(pairs.among(labels["row"].to_numpy()))
    fit = partial(_fit, method=method, scorer=scorer, tables=tables, labels=labels, seed=seed)
    if method.judge:
        also = baseline and replace(scorer, model=baseline.model)
        pairs = pairs.with_verdict(scorer, _doubted_by(fit(pairs).scorers, also))
    fitted = fit(pairs)
    with progress.stage("assess"):
        known = _known_results(fitted, recipe.features)
        results, assessment = _assessed(fitted, known, method, seed, progress.warn)

    final, later = fitted.scorers[-1], [name for name in recipe.features if name in LATER_FEATURES]
    assert final.model
    schema = ROW | {name: TYPES.get(name, "float") for name in known.columns}
    held_out = engine.upload(known.assign(row=known.index), schema)
    rest = replace(
        pairs, rows=engine.join(pairs.rows, engine.select(held_out, "row"), "row", "anti")
    )
    parts, trips = (
        [engine.concat(held_out, rest.decide(final, list(known.columns))), folds],
        _round_trips(scorer),
    )
    if trips:
        named = pairs.map(
            lambda b: b.assign(**{n: b[c] for n, c in trips.items()}),
            ROW | dict.fromkeys(trips, "string"),
        )
        parts.append(named)
    rows = engine.keep(reduce(partial(engine.join, on="row", how="left"), parts, status))
    first = [name for name in recipe.features if name not in later]
    columns = [*first, *trips, "fold", "probability", "is_paraphrase", "status", *later]
    findings = _findings(given, held_out, scorer)
    return Training(scorer, final.model, rows, columns, findings, results, grouping, assessment)


def _round_trips(scorer: VoteScorer) -> dict[str, str]:
    """Their names in the output, and among a pair's inputs."""
    variants = scorer.text_analysis.variants[1:] if scorer.text_analysis else ()
    return {f"text{side}_{variant}": f"{variant}_{side}" for variant in variants for side in "12"}


def _findings(given: PairTable, held_out: Rows, scorer: VoteScorer) -> PairFindings:
    engine, edit = given.table.engine, scorer.reading.edit

    def edited(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(edit=list(map(edit, batch["text1"], batch["text2"])), status=OK)

    results = ROW | {name: TYPES[name] for name in ("probability", "is_paraphrase")}
    rows = engine.join(engine.select(held_out, *results), given.rows, "row")
    rows = engine.map(rows, edited, results | {"edit": "string", "status": "string"})
    return PairFindings(given, rows, "probability")


def _doubted_by(scorers: Sequence[Scorer], also: Scorer | None) -> BatchFunction:
    """The pairs that their fold's scorer doubts, or that `also` does. The last has no fold."""

    def wanted(batch: pd.DataFrame) -> pd.DataFrame:
        folds = batch["fold"].astype(float).fillna(-1).astype(int)
        own = pd.concat(
            scorers[n].decide(part, ["network_input"]) for n, part in batch.groupby(folds)
        )
        return own.combine_first(also.decide(batch, ["network_input"])) if also else own

    return wanted


def _fit(
    pairs: Pairs,
    *,
    method: Method,
    scorer: VoteScorer,
    tables: list[Tables],
    labels: pd.DataFrame,
    seed: int,
) -> _Round:
    recipe, progress = method.recipe, pairs.engine.progress
    with progress.stage("compute features"):
        rows, features = collect_features(pairs.among(labels["row"].to_numpy()), scorer, tables)
        labels = labels.set_index("row").loc[rows]
        labelled = Labelled(rows, *(labels[c].to_numpy() for c in ("truth", "fold", "is_random")))
        check_classes(labelled.truth, labelled.folds, adapting=method.is_adapting)
    if len(tables) == 1:
        tables, features = tables * (FOLDS + 1), features * (FOLDS + 1)
    size = f"{len(rows):,} pairs, {len(recipe.features)} features, {FOLDS} folds"
    with progress.stage("fit", size):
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
    if method.baseline and (model := method.baseline.model):
        others[method.baseline.name] = Fit(model.vote, model.threshold)
        models = {method.baseline.name: model} | models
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
