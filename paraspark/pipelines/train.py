"""Trains any recipe: folds first, then features on executors, then the fit on the driver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.folds import FOLDS, LINKED, Integers, check_classes, make_folds
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import Fit, fit_calibrated, voter_results
from paraspark.fitting.voters import Truth, fit_wide_vote
from paraspark.frozen.v1.features import Features, Tables
from paraspark.frozen.v1.normalise import fold
from paraspark.frozen.v1.similarity_vector import hash_terms
from paraspark.models.encoder_choice import choose_encoder
from paraspark.models.model import Model
from paraspark.models.recipe import Recipe
from paraspark.models.scorer import Scorer
from paraspark.models.word_alignment import WordAlignment
from paraspark.options.models import EncoderOptions, TrainingOptions
from paraspark.pipelines.describing import TextCounts, describe, on_executors
from paraspark.pipelines.pair_findings import PairFindings
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import EncodedTexts, collect_features, with_results
from paraspark.steps.texts import distinct_texts, with_edit
from paraspark.tables.pairs import PairTable
from paraspark.text.status import OK

# The driver holds about 5 kB of features for each, and a few copies of them while it fits.
MAX_PAIRS = 100_000


@dataclass(frozen=True)
class Method:
    """How a recipe is trained.

    `fit` takes the features under each fit's tables, the labels and the folds. It returns a fit
    for each fold left out, and last the one on all pairs; so does `fit_tables`, from the training
    pairs. More than `limit` labelled pairs are sampled.
    """

    recipe: Recipe
    embedding: EncoderOptions
    limit: int
    fit: Callable[[Sequence[Features], Truth, Integers], list[Fit]]
    fit_tables: Callable[[DataFrame, EncodedTexts], list[Tables]] = lambda *_: [{}]
    goal: Goal = field(default_factory=Goal)


@dataclass(frozen=True)
class Training:
    """`pairs` has the input's columns, `row` and `columns`. `scorer` has the final model."""

    scorer: Scorer
    model: Model
    pairs: DataFrame
    columns: list[str]
    results: list[dict[str, Any]]
    grouping: str
    texts: TextCounts

    def findings(self, given: PairTable, kept: DataFrame) -> PairFindings:
        """`kept` is `pairs`, once it has been computed."""
        held_out = given.with_texts(kept).where(F.col("fold").isNotNull() & (F.col("status") == OK))
        edited = with_edit(held_out, self.scorer.spelling.edit)
        return PairFindings(edited, given.labels.targets["paraphrase"], "probability")

    def metrics(self, findings: PairFindings) -> dict[str, Any]:
        folds = {"folds": FOLDS, "grouped_by": self.grouping, "threshold": self.model.threshold}
        return {"results": self.results, "by_edit": findings.by_edit(), "cross_validation": folds}


def default_method(options: TrainingOptions, *, seed: int) -> Method:
    recipe = WordAlignment(options.reading.language, options.reading.mask)
    goal = Goal(options.target_precision, options.target_recall)
    fit = partial(fit_calibrated, fitter=partial(fit_wide_vote, seed=seed), goal=goal)
    return Method(recipe, options.embedding, MAX_PAIRS, fit, goal=goal)


def train(
    given: PairTable,
    method: Method,
    *,
    seed: int,
    work: Workspace,
    check_statuses: Callable[[Mapping[str, int]], object] = lambda _: None,
) -> Training:
    """`check_statuses` sees the rows by status before anything is fitted."""
    recipe, progress = method.recipe, work.progress
    if "paraphrase" not in given.labels.targets:
        raise given.table.missing("no label column", "Training needs one: name it with --label.")
    encoder = choose_encoder(method.embedding, progress)
    scorer = on_executors(Scorer.of(encoder, recipe, mask=recipe.options.get("mask", False)), work)
    pairs = given.pairs(scorer.rewrite)
    with progress.stage("make folds"):
        labelled = pairs.withColumn("truth", given.labels.targets["paraphrase"])
        labels, grouping = _labels_and_folds(labelled, method.limit, seed, progress.warn)
        folds = work.spark.createDataFrame(labels[["row", "fold"]], "row bigint, fold int")
        pairs = pairs.join(work.scratch.keep(folds), on="row", how="left")
    texts, counts = describe(distinct_texts(pairs), scorer, work)
    pairs = texts.join(pairs, given.table.count)
    with progress.stage("compute features"):
        check_statuses(dict(pairs.groupBy("status").count().collect()))
        trained_on = pairs.where(F.col("fold").isNotNull() & (F.col("status") == OK))
        tables = method.fit_tables(trained_on, texts)
        inputs, featurizer = (
            trained_on.select("row", *texts.inputs),
            recipe.featurizer(scorer.lexicon),
        )
        rows, features = collect_features(inputs, featurizer, tables, work.scratch)
        labels = labels.set_index("row").loc[rows]
        truth, of_pair = labels["truth"].to_numpy(), labels["fold"].to_numpy()
        check_classes(truth, of_pair)
    if len(tables) == 1:
        tables, features = tables * (FOLDS + 1), features * (FOLDS + 1)
    names = recipe.features
    with progress.stage("fit", f"{len(rows):,} pairs, {len(names)} features, {FOLDS} folds"):
        fits = method.fit(features, truth, of_pair)
        results = voter_results(fits, features, truth, of_pair)
    for metric, wanted in (("precision", method.goal.precision), ("recall", method.goal.recall)):
        if wanted and (reached := results[0][metric]) < wanted:
            progress.warn(f"Out of fold, {metric} is {reached:.3f}, short of {wanted:g}.")
    about = {"pairs": len(rows), "positive_share": float(truth.mean()), "seed": seed}
    models = [
        Model(
            recipe.name,
            recipe.options,
            encoder.describe(),
            names,
            *fit,
            fitted,
            about,
            recipe.feature_version,
        )
        for fit, fitted in zip(fits, tables, strict=True)
    ]
    scorers = [replace(scorer, model=model) for model in models]
    decided = with_results(pairs, texts.inputs, scorers, [*names, "probability", "is_paraphrase"])
    trips = {f"text{n}_{v}": F.col(f"{v}_{n}") for v in recipe.needs.variants[1:] for n in "12"}
    columns = [*names, *trips, "fold", "probability", "is_paraphrase", "status"]
    return Training(
        scorer, models[-1], decided.withColumns(trips), columns, results, grouping, counts
    )


def _labels_and_folds(
    pairs: DataFrame, limit: int, seed: int, warn: Callable[[str], None]
) -> tuple[pd.DataFrame, str]:
    """`row`, `truth` and `fold` of at most `limit` pairs, and what the folds are grouped by."""

    @F.pandas_udf("binary")  # type: ignore[call-overload]
    def identity(texts: pd.Series) -> pd.Series:
        return pd.Series([hash_terms([fold(text or "")]) for text in texts])

    usable = pairs.where((F.col("status") == OK) & F.col("truth").isNotNull())
    if (count := usable.count()) > limit:
        warn(f"Training on a random {limit:,} of the {count:,} labelled pairs.")
        chosen = usable.select("row").orderBy(F.xxhash64("row", F.lit(seed)), "row").limit(limit)
        usable = usable.join(chosen, on="row", how="semi")
    ends = (identity(f"text{side}").alias(f"end{side}") for side in "12")
    labelled = usable.select("row", "truth", *ends).toArrow().to_pandas().sort_values("row")
    check_classes(labelled["truth"].to_numpy())
    first, second = ([end.hex() for end in labelled[f"end{side}"]] for side in "12")
    folds = make_folds(first, second, seed=seed)
    check_classes(labelled["truth"].to_numpy(), folds.of_pair)
    if folds.grouping != LINKED:
        warn(
            "Shared texts link most of the pairs together, so the folds are grouped by first text "
            "instead. A second text can then be in two folds, which may flatter the figures."
        )
    return labelled.assign(fold=folds.of_pair.astype(np.int32)), folds.grouping
