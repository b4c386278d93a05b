"""Training, for any recipe: folds first, then features on executors, then the fit on the driver."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.classifier.features import Features, Tables
from paraspark.classifier.folds import FOLDS, check_classes, make_folds
from paraspark.classifier.model import Model, save_model
from paraspark.classifier.similarity_vector import hash_terms
from paraspark.classifier.validation import Fit, voter_results
from paraspark.report.page import Section, metrics_listing
from paraspark.steps.judging import Described, collect_features, with_judgement
from paraspark.steps.texts import OK, distinct_texts, with_edit
from paraspark.text.normalise import fold
from paraspark.vectors.encoder_files import EncoderFiles
from paraspark.workflows.encoding import choose_encoder
from paraspark.workflows.pair_findings import PairFindings
from paraspark.workflows.run import Outcome, PairInput, Run
from paraspark.workflows.workspace import Workspace


@dataclass(frozen=True)
class Training:
    """A recipe, as training sees it.

    `fit` takes the features under each fit's tables, the labels and the folds. It returns a fit
    for each fold left out and last the one on all pairs. More than `limit` labelled pairs are
    sampled. `shown` names the round trips, which go into `pairs/`.
    """

    recipe: str
    title: str
    options: dict[str, Any]
    limit: int
    describe: Callable[[Workspace, DataFrame, EncoderFiles], Described]
    fit: Callable[[Sequence[Features], Any, Any], list[Fit]]
    fit_tables: Callable[[DataFrame, Described], list[Tables]] | None = None
    shown: tuple[str, ...] = ()


def train(run: Run, given: PairInput, training: Training) -> Outcome:
    with run.progress.stage("make folds"):
        labelled, grouping = _labelled(run, given, training.limit)
        folds = run.spark.createDataFrame(labelled[["row", "fold"]], "row bigint, fold int")
        pairs = given.pairs(mask=run.settings.mask).join(
            run.scratch.keep(folds), on="row", how="left"
        )
    encoder = choose_encoder(run)
    described = training.describe(run, distinct_texts(pairs), encoder)
    assert described.featurizer is not None
    names = described.featurizer.names
    pairs = described.join(pairs, given.table.count)
    with run.progress.stage("compute features"):
        run.count_statuses(dict(pairs.groupBy("status").count().collect()))
        trained_on = pairs.where(F.col("fold").isNotNull() & (F.col("status") == OK))
        tables = training.fit_tables(trained_on, described) if training.fit_tables else [{}]
        rows, features = collect_features(trained_on, described, tables, run.scratch)
        labelled = labelled.set_index("row").loc[rows]
        truth, of_pair = labelled["truth"].to_numpy(), labelled["fold"].to_numpy()
        check_classes(truth, of_pair)
    if len(tables) == 1:
        tables, features = tables * (FOLDS + 1), features * (FOLDS + 1)
    with run.progress.stage("fit", f"{len(rows):,} pairs, {len(names)} features, {FOLDS} folds"):
        fits = training.fit(features, truth, of_pair)
        results = voter_results(fits, features, truth, of_pair)
    about = {"pairs": len(rows), "positive_share": float(truth.mean()), "seed": run.settings.seed}
    base = Model(training.recipe, training.options, encoder.describe(), names, *fits[-1], {}, about)
    models = [
        replace(base, vote=fit.vote, threshold=fit.threshold, tables=own)
        for fit, own in zip(fits, tables, strict=True)
    ]
    with run.progress.stage("write"):
        _save(run, models[-1])
        trips = {f"text{side}_{n}": F.col(f"{n}_{side}") for n in training.shown for side in "12"}
        judged = with_judgement(pairs, described, models, features=True).withColumns(trips)
        columns = [*names, *trips, "fold", "probability", "is_paraphrase", "status"]
        written = run.writer.write_results("pairs", judged, given.table, columns)
    with run.progress.stage("report"):
        held_out = given.with_texts(written).where(
            F.col("fold").isNotNull() & (F.col("status") == OK)
        )
        findings = PairFindings(
            with_edit(held_out), given.labels.targets["paraphrase"], "probability"
        )
        table = metrics_listing(results, "classifier")
        method = (
            f"{FOLDS} folds, grouped by {grouping}; pooled out-of-fold predictions for "
            f"{len(rows):,} pairs. The saved model is fitted on all of them, and says yes from "
            f"probability {base.threshold:.3f}."
        )
        validation = {"folds": FOLDS, "grouped_by": grouping, "threshold": base.threshold}
        metrics = {
            "results": results,
            "by_edit": findings.by_edit(),
            "cross_validation": validation,
        }
        sections = [Section("Cross-validation", [method, table]), *findings.sections()]
        return Outcome(training.title, sections, metrics, f"{table.as_text()}\n\n{method}")


def _labelled(run: Run, given: PairInput, limit: int) -> tuple[pd.DataFrame, str]:
    """`row`, `truth` and `fold` of at most `limit` pairs, and what the folds are grouped by."""
    if "paraphrase" not in given.labels.targets:
        raise given.table.missing("no label column", "Training needs one: name it with --label.")

    @F.pandas_udf("binary")  # type: ignore[call-overload]
    def identity(texts: pd.Series) -> pd.Series:
        return pd.Series([hash_terms([fold(text or "")]) for text in texts])

    pairs = given.pairs(mask=run.settings.mask).withColumn(
        "truth", given.labels.targets["paraphrase"]
    )
    usable = pairs.where((F.col("status") == OK) & F.col("truth").isNotNull())
    if (count := usable.count()) > limit:
        run.progress.warn(f"Training on a random {limit:,} of the {count:,} labelled pairs.")
        order = F.xxhash64("row", F.lit(run.settings.seed))
        chosen = usable.select("row").orderBy(order, "row").limit(limit)
        usable = usable.join(chosen, on="row", how="semi")
    ends = (identity(f"text{side}").alias(f"end{side}") for side in "12")
    labelled = usable.select("row", "truth", *ends).toArrow().to_pandas().sort_values("row")
    check_classes(labelled["truth"].to_numpy())
    first, second = ([end.hex() for end in labelled[f"end{side}"]] for side in "12")
    folds = make_folds(first, second, seed=run.settings.seed)
    check_classes(labelled["truth"].to_numpy(), folds.of_pair)
    if folds.grouping != "linked pairs":
        run.progress.warn(
            "Shared texts link most of the pairs together, so the folds are grouped by first text "
            "instead. A second text can then be in two folds, which may flatter the figures."
        )
    return labelled.assign(fold=folds.of_pair.astype(np.int32)), folds.grouping


def _save(run: Run, model: Model) -> None:
    with tempfile.TemporaryDirectory(prefix="paraspark-") as folder:
        save_model(model, Path(folder))
        for file in Path(folder).iterdir():
            with run.storage.new_file(f"{run.output.draft}/model/{file.name}") as target:
                target.write_bytes(file.read_bytes())
