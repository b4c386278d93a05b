"""paraspark in Python. Arguments are the jobs' options, and a mistake raises `UserError`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from paraspark.api import in_process
from paraspark.api.arguments import OPTIONS, Location, grouped
from paraspark.api.frames import as_frame, is_spark
from paraspark.api.in_process import Comparison
from paraspark.errors import UserError
from paraspark.options.files import CorpusColumns, LabelOptions, PairColumns
from paraspark.options.jobs import MineOptions
from paraspark.options.models import (
    EncoderOptions,
    ModelOptions,
    TrainingOptions,
    WorkOptions,
)
from paraspark.spark_home import use_spark_home

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = [
    "OPTIONS",
    "Comparison",
    "Mined",
    "Trained",
    "compare",
    "embed",
    "mine",
    "register",
    "score",
    "train",
]

Frame = TypeVar("Frame", "DataFrame", pd.DataFrame)


@dataclass(frozen=True)
class Mined(Generic[Frame]):
    """The mine job's two tables, its `run.json`'s `search`, and with `label=` its `metrics`."""

    pairs: Frame
    groups: Frame
    search: Mapping[str, Any]
    metrics: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trained(Generic[Frame]):
    """The train job's `metrics.json`, and its pairs with their out-of-fold predictions."""

    metrics: Mapping[str, Any]
    pairs: Frame


def compare(
    text1: str,
    text2: str,
    *,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    mask: bool = False,
    **options: object,
) -> Comparison:
    """Whether two texts say the same thing, and why. It needs no Spark and no Java."""
    named = {"model": model, "no_classifier": no_classifier, "threshold": threshold, "mask": mask}
    (scoring,) = grouped("compare", named, options, ModelOptions)
    return in_process.compare_texts(text1, text2, scoring)


def score(
    pairs: "DataFrame | pd.DataFrame | Iterable[tuple[str | None, str | None]]",
    *,
    text1: str | None = None,
    text2: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    explain: bool = False,
    mask: bool = False,
    cache: Location | None = None,
    **options: object,
) -> Any:
    """Add the score job's result columns to `pairs`, keeping its rows and their order.

    `options` are more of that job's, such as `language="es"`. A Spark DataFrame gives one, which
    is persisted on executors' disks so that it is computed once. A pandas DataFrame or a list of
    pairs gives pandas with the same index, and is scored in this process, without Java.
    """
    named: dict[str, object] = {"text1": text1, "text2": text2, "model": model}
    named |= {"no_classifier": no_classifier}
    named |= {"threshold": threshold, "explain": explain, "mask": mask, "cache": cache}
    columns, scoring, work = grouped(
        "score", named, options, PairColumns, ModelOptions, WorkOptions
    )
    if is_spark(frame := as_frame(pairs, "score", of_pairs=True)):
        from paraspark.api import on_spark

        return on_spark.score(frame, columns, scoring, work, explain=explain)
    _refuse_cache(work)
    return in_process.score(frame, columns, scoring, explain=explain)


def embed(
    texts: "DataFrame | pd.DataFrame | Iterable[str | None]",
    *,
    text: str | None = None,
    cache: Location | None = None,
    **options: object,
) -> Any:
    """Add `embedding`: the encoder's unit vector for each text, or null if it can't be scored.

    The cosine of two is `score`'s similarity with `no_classifier`. Spark gives Spark, and anything
    else pandas.
    """
    named = {"text": text, "cache": cache}
    columns, embedding, work = grouped(
        "embed", named, options, CorpusColumns, EncoderOptions, WorkOptions
    )
    if is_spark(frame := as_frame(texts, "embed")):
        from paraspark.api import on_spark

        return on_spark.embed(frame, columns.text, embedding, work)
    _refuse_cache(work)
    return in_process.embed(frame, columns.text, embedding)


def mine(
    corpus: "DataFrame | pd.DataFrame | Iterable[str | None]",
    *,
    text: str | None = None,
    id: str | None = None,
    against: "DataFrame | pd.DataFrame | Iterable[str | None] | None" = None,
    against_text: str | None = None,
    against_id: str | None = None,
    min_similarity: float | None = None,
    neighbours: int | None = None,
    search_recall: float | None = None,
    keep_by: str | None = None,
    store: Location | None = None,
    within: str | Sequence[str] | None = None,
    passages: bool = False,
    explain: bool = False,
    label: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    mask: bool = False,
    cache: Location | None = None,
    **options: object,
) -> Mined[Any]:
    """Find the paraphrases in `corpus`, or between it and `against` or a `store`.

    The de-duplicated corpus is the rows of `groups` where `is_representative`. pandas gives
    pandas, and is mined on the active Spark session, or else on a local one for this call.
    """
    named: dict[str, object] = {"text": text, "id": id, "keep_by": keep_by, "cache": cache}
    named |= {"against": None if against is None else "a DataFrame"}
    named |= {"against_text": against_text, "against_id": against_id, "neighbours": neighbours}
    named |= {"min_similarity": min_similarity, "search_recall": search_recall, "mask": mask}
    named |= {"model": model, "no_classifier": no_classifier, "threshold": threshold}
    named |= {
        "store": store,
        "within": within,
        "passages": passages,
        "explain": explain,
        "label": label,
    }
    chosen = grouped("mine", named, options, MineOptions, WorkOptions)
    frames = as_frame(corpus, "mine"), None if against is None else as_frame(against, "against=")
    return Mined(*_on_spark().mine(*frames, *chosen))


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
    **options: object,
) -> Trained[Any]:
    """Fit a model to labelled pairs, as the train job does, and save it as `output`/model.

    `score(..., model=output)` then uses it. pandas gives pandas, on a session as for `mine`.
    """
    named = {"text1": text1, "text2": text2, "label": label, "positive": positive, "mask": mask}
    named |= {"target_precision": target_precision, "target_recall": target_recall, "cache": cache}
    groups = PairColumns, LabelOptions, TrainingOptions, WorkOptions
    chosen = grouped("train", named, options, *groups)
    frame = as_frame(pairs, "train", lists=False)
    return Trained(*_on_spark().train(frame, str(output) if output else None, overwrite, *chosen))


def register(
    spark: "SparkSession",
    name: str = "paraphrase",
    *,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    explain: bool = False,
    mask: bool = False,
    **options: object,
) -> Any:
    """Give the session the SQL function `paraphrase(a, b)`: a struct of `score`'s columns.

    It works on streams too. Also returns it, as a function of two columns.
    """
    named = {"model": model, "no_classifier": no_classifier, "threshold": threshold, "mask": mask}
    (scoring,) = grouped("register", named, options, ModelOptions)
    if not hasattr(spark, "udf"):
        raise UserError(f"register takes a SparkSession, not {type(spark).__name__}.")
    return spark.udf.register(name, _on_spark().scoring_function(spark, scoring, explain=explain))


def _on_spark() -> Any:
    if "pyspark" not in sys.modules:
        use_spark_home()
    return import_module("paraspark.api.on_spark")


def _refuse_cache(work: WorkOptions) -> None:
    if work.cache:
        raise UserError("cache= needs a Spark DataFrame. Leave it out, or pass one.")
