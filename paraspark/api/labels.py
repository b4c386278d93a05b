"""The functions of the label loop: `suggest` and `train`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Never

import pandas as pd

from paraspark.api.calls import Frame, Location, Texts, engine_for, grouped
from paraspark.core.errors import UserError
from paraspark.core.storage import Storage, shown
from paraspark.engine.texts import on_workers
from paraspark.io.frames import as_frame, as_table, beside
from paraspark.io.options import LabelOptions, PairColumns
from paraspark.io.pairs import PairTable
from paraspark.io.spreadsheet import CHOSEN_BY, Suggestion
from paraspark.model.opening import MODEL_FOLDER, open_scorer
from paraspark.model.options import WorkOptions
from paraspark.tasks.train.options import SuggestOptions, TrainingOptions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Trained(Generic[Frame]):
    """The train job's `metrics.json`, and its pairs with their out-of-fold predictions."""

    metrics: Mapping[str, Any]
    pairs: Frame


def suggest(
    rows: Texts,
    *,
    count: int | None = None,
    labelled: "DataFrame | pd.DataFrame | None" = None,
    text: str | None = None,
    text1: str | None = None,
    text2: str | None = None,
    id: str | None = None,
    label: str | None = None,
    positive: object = None,
    min_similarity: float | None = None,
    neighbours: int | None = None,
    search_recall: float | None = None,
    model: Location | None = None,
    mask: bool = False,
    cache: Location | None = None,
    device: str | None = None,
    models: Location | None = None,
    seed: int | None = None,
    **options: Never,
) -> pd.DataFrame:
    """Draw pairs to label, for `train`.

    Args:
        rows: A corpus, in which similar pairs are found; or a DataFrame of pairs.
        count: How many to draw. By default 200, and at most 1,000.
        labelled: An earlier result with its labels filled in. Those pairs are left out.
        text: The corpus's column, unless it has a usual name. Or `text1` and `text2`, for pairs.
        id: The column that `id1` and `id2` quote. By default they are places, counted from 0.
        label, positive: As for `train`. Pairs that have a label are left out.
        min_similarity, neighbours, search_recall: As for `mine`.
        model, cache and the rest: As for `score`.

    Returns:
        A pandas DataFrame with `text1`, `text2`, an empty `label`, `id1` and `id2`.

    Example:
        >>> texts = ["Where is my card?", "Where's my new card?", "I want a refund."]
        >>> paraspark.suggest(texts, count=1).text2.tolist()
        ["Where's my new card?"]
    """
    asked, work = grouped("suggest", locals() | {"labelled": None}, SuggestOptions, WorkOptions)
    from paraspark.tasks.train.labelled import require_labels  # These are slow to import.
    from paraspark.tasks.train.suggest import draw, pairs_or_corpus_in

    frame = as_frame(rows, "suggest")
    known = None if labelled is None else as_frame(labelled, "labelled=", lists=False)
    with engine_for(frame, "suggest", work, asked.scoring.model, also=known) as engine:
        given, earlier = pairs_or_corpus_in(as_table(frame, engine), asked), None
        if known is not None:
            table = as_table(known, engine, "The labelled DataFrame")
            require_labels(earlier := PairTable.of(table, PairColumns(), LabelOptions()))
        scorer = on_workers(engine, open_scorer(asked.scoring, engine.progress, engine.storage))
        pairs = draw(given, earlier, asked, scorer, work.seed).pairs
        engine.keep_only()
        return pairs.assign(label=None)[[n for n in Suggestion._fields if n != CHOSEN_BY]]


def train(
    pairs: "DataFrame | pd.DataFrame",
    *,
    output: Location | None = None,
    overwrite: bool = False,
    text1: str | None = None,
    text2: str | None = None,
    label: str | None = None,
    positive: object = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
    mask: bool = False,
    cache: Location | None = None,
    start_from: Location | None = None,
    judge: Location | None = None,
    effort: str | None = None,
    language: str | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    seed: int | None = None,
    **options: Never,
) -> Trained[Any]:
    """Adapt the model to labelled pairs.

    Args:
        pairs: A DataFrame with two texts and a label.
        output: The model is saved as `output`/model, for `score(..., model=output)`.
        overwrite: Replace a model that is there.
        label: The labels' column, unless it has a usual name such as `label`.
        positive: The label that means paraphrase. Not needed for 1/0, true/false or yes/no.
        target_precision, target_recall: Choose the threshold for one of these, not the best MCC.
        start_from: The model to adapt, or "none".
        judge: An entailment model's hub name or folder, to read pairs in the network's place.
        text1, text2, effort and the rest: As for `score`.

    Returns:
        The cross-validation's `metrics`, and the `pairs` with their out-of-fold predictions.

    Example:
        >>> trained = paraspark.train(pd.read_csv("labels.csv"), output="model")  # doctest: +SKIP
        >>> paraspark.score(pairs, model="model")  # doctest: +SKIP
    """
    groups = grouped("train", locals(), PairColumns, LabelOptions, TrainingOptions, WorkOptions)
    (columns, labels, asked, work), frame = groups, as_frame(pairs, "train", lists=False)
    from paraspark.tasks.train import job, labelled, start, thresholds, training  # Slow to import.

    with engine_for(frame, "train", work, str(output or ""), asked.start_from) as engine:
        target = _model_target(str(output), engine.storage, overwrite) if output else None
        labelled.require_labels(given := PairTable.of(as_table(frame, engine), columns, labels))
        goal = thresholds.Goal(asked.target_precision, asked.target_recall)
        with start.opened_start(asked, engine.progress, engine.storage) as opened:
            trained = training.train(given, opened, goal, seed=work.seed)
            (rows,) = engine.keep_only(trained.pairs)
            if target:
                job.store_model(trained, target, engine.storage)
        return Trained(trained.metrics(), beside(frame, given.table, rows, trained.columns))


def _model_target(output: str, storage: Storage, overwrite: bool) -> str:
    """Checked now, and not after the training."""
    target = storage.qualify(output)
    if (entry := storage.entry(target)) and not entry.is_folder:
        raise UserError(f"output={shown(target)} is a file. Name a folder.")
    if storage.entry(f"{target}/{MODEL_FOLDER}") and not overwrite:
        raise UserError(
            f"{shown(target)} holds a model. Name another output, or give overwrite=True."
        )
    return target
