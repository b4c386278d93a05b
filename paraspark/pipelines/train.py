"""Trains any recipe: folds first, then features on executors, then the fit on the driver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.cascades import GATE, fit_cascades
from paraspark.fitting.folds import FOLDS, LINKED, Integers, check_classes, make_folds
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import Fit, voter_results
from paraspark.fitting.voters import Truth, fit_wide_vote
from paraspark.frozen.v1.features import Features, Tables
from paraspark.frozen.v1.normalise import fold
from paraspark.frozen.v1.similarity_vector import hash_terms
from paraspark.frozen.v2.cascade import EVERY_PAIR
from paraspark.frozen.v2.examination import NEW_FEATURES
from paraspark.frozen.v2.verdicts import JUDGE_FEATURES
from paraspark.judge.files import JudgeFiles
from paraspark.models.encoder_choice import choose_encoder
from paraspark.models.judge_choice import choose_judge
from paraspark.models.judged_alignment import JudgedAlignment
from paraspark.models.model import Model
from paraspark.models.recipe import Recipe
from paraspark.models.scorer import Scorer
from paraspark.options.models import (
    BALANCED,
    DEFAULT_JUDGE,
    FAST,
    THOROUGH,
    EncoderOptions,
    TrainingOptions,
)
from paraspark.pipelines.describing import TextCounts, describe, on_executors
from paraspark.pipelines.judging import with_evidence
from paraspark.pipelines.pair_findings import PairFindings
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import Progress
from paraspark.runtime.portable import from_arrow, to_arrow
from paraspark.steps.deciding import EncodedTexts, collect_features, with_results
from paraspark.steps.texts import distinct_texts, with_edit
from paraspark.tables.pairs import PairTable
from paraspark.text.status import OK

# The driver holds about 5 kB of features for each, and a few copies of them while it fits.
MAX_PAIRS = 100_000
# In `pairs/` they follow the columns that came before them, and give way to the input's.
LATER_FEATURES = (*NEW_FEATURES, *JUDGE_FEATURES)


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
    judge: JudgeFiles | None = None
    effort: str = FAST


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

    @property
    def yielding(self) -> list[str]:
        return [name for name in self.columns if name in LATER_FEATURES]

    def findings(self, given: PairTable, kept: DataFrame) -> PairFindings:
        """`kept` is `pairs`, once it has been computed."""
        held_out = given.with_texts(kept).where(_is_trained_on())
        edited = with_edit(held_out, self.scorer.spelling.edit)
        return PairFindings(edited, given.labels.targets["paraphrase"], "probability")

    def metrics(self, findings: PairFindings) -> dict[str, Any]:
        folds = {"folds": FOLDS, "grouped_by": self.grouping, "threshold": self.model.threshold}
        return {"results": self.results, "by_edit": findings.by_edit(), "cross_validation": folds}


def default_method(options: TrainingOptions, progress: Progress, *, seed: int) -> Method:
    judge, effort = None, options.effort or BALANCED
    if effort != FAST:
        optional = not (options.judge or options.effort)
        judge = choose_judge(
            options.judge or DEFAULT_JUDGE,
            progress,
            optional=optional,
            models=options.embedding.models,
        )
    about = judge.describe() if judge else None
    goal = Goal(options.target_precision, options.target_recall)
    fit = partial(
        fit_cascades,
        fitter=partial(fit_wide_vote, seed=seed),
        goal=goal,
        gate=EVERY_PAIR if effort == THOROUGH else GATE,
        summary_width=about["width"] if about else 0,
    )
    recipe = JudgedAlignment(options.reading.language, options.reading.mask, about)
    method = Method(recipe, options.embedding, MAX_PAIRS, fit, goal=goal)
    return replace(method, judge=judge, effort=effort) if judge else method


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
    recipe, progress = method.recipe, work.progress
    mask = recipe.options.get("mask", False)
    pairs = given.pairs(recipe.spelling.rewrite(mask=mask))
    with progress.stage("make folds"):
        labelled = pairs.withColumn("truth", given.labels.targets["paraphrase"])
        labels, grouping = _labels_and_folds(labelled, method.limit, seed, progress.warn)
        folds = from_arrow(work.spark, pa.table({name: labels[name] for name in ("row", "fold")}))
        pairs = pairs.join(work.scratch.keep(folds), on="row", how="left")
    encoder = choose_encoder(method.embedding, progress)
    scorer = on_executors(Scorer.of(encoder, recipe, mask=mask), work)
    scorer = replace(scorer, judge=method.judge, effort=method.effort)
    texts, counts = describe(distinct_texts(pairs), scorer, work)
    pairs, inputs = texts.join(pairs, given.table.count), texts.inputs
    check_statuses(dict(pairs.groupBy("status").count().collect()))
    tables = method.fit_tables(pairs.where(_is_trained_on()), texts)
    fit = partial(
        _fit, method=method, scorer=scorer, tables=tables, labels=labels, seed=seed, work=work
    )
    scorers, results = fit(pairs, inputs)
    if method.judge:
        pairs, inputs, counts = with_evidence(pairs, texts, counts, scorers, work)
        scorers, results = fit(pairs, inputs)
    for metric, wanted in (("precision", method.goal.precision), ("recall", method.goal.recall)):
        if wanted and (reached := results[0][metric]) < wanted:
            progress.warn(f"Out of fold, {metric} is {reached:.3f}, short of {wanted:g}.")
    model = scorers[-1].model
    assert model
    later = [name for name in recipe.features if name in LATER_FEATURES]
    names = [name for name in recipe.features if name not in later]
    trips = {f"text{n}_{v}": F.col(f"{v}_{n}") for v in recipe.needs.variants[1:] for n in "12"}
    decided = with_results(
        pairs, inputs, scorers, [*recipe.features, "probability", "is_paraphrase"]
    )
    decided = decided.select("*", *(text.alias(name) for name, text in trips.items()))
    columns = [*names, *trips, "fold", "probability", "is_paraphrase", "status", *later]
    return Training(scorer, model, decided, columns, results, grouping, counts)


def _is_trained_on() -> Column:
    return F.col("fold").isNotNull() & (F.col("status") == OK)


def _fit(
    pairs: DataFrame,
    inputs: Sequence[str],
    *,
    method: Method,
    scorer: Scorer,
    tables: list[Tables],
    labels: pd.DataFrame,
    seed: int,
    work: Workspace,
) -> tuple[list[Scorer], list[dict[str, Any]]]:
    """A scorer without each fold and one with all, and their results out of fold."""
    recipe = method.recipe
    with work.progress.stage("compute features"):
        trained_on = pairs.where(_is_trained_on()).select("row", *inputs)
        rows, features = collect_features(
            trained_on, recipe.featurizer(scorer.lexicon), tables, work.scratch
        )
        labels = labels.set_index("row").loc[rows]
        truth, of_pair = labels["truth"].to_numpy(), labels["fold"].to_numpy()
        check_classes(truth, of_pair)
    if len(tables) == 1:
        tables, features = tables * (FOLDS + 1), features * (FOLDS + 1)
    size = f"{len(rows):,} pairs, {len(recipe.features)} features, {FOLDS} folds"
    with work.progress.stage("fit", size):
        fits = method.fit(features, truth, of_pair)
        results = voter_results(fits, features, truth, of_pair)
    about = {"pairs": len(rows), "positive_share": float(truth.mean()), "seed": seed}
    made = partial(Model, recipe.name, recipe.options, scorer.encoder.describe(), recipe.features)
    models = [
        made(vote, threshold, fitted, about, recipe.feature_version, dict(cuts))
        for (vote, threshold, cuts), fitted in zip(fits, tables, strict=True)
    ]
    return [replace(scorer, model=model) for model in models], results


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
    labelled = to_arrow(usable.select("row", "truth", *ends)).to_pandas().sort_values("row")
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
