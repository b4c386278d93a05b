"""The calls that run on Spark."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from paraspark.api.frames import SOURCE, is_spark
from paraspark.api.spark_frames import as_pandas, as_table, beside, workspace
from paraspark.errors import UserError
from paraspark.formats.columns import pair_columns, text_column
from paraspark.formats.header import Header, numbered
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.scorer import Scorer, result_columns
from paraspark.options.files import LabelOptions, PairColumns
from paraspark.options.jobs import MineOptions
from paraspark.options.models import (
    EncoderOptions,
    ModelOptions,
    TrainingOptions,
    WorkOptions,
)
from paraspark.pipelines import score as scoring_pipeline
from paraspark.pipelines.mine import Miner
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import Progress
from paraspark.runs.mine import mining_scorer, opened
from paraspark.runs.model_files import MODEL_FOLDER, local_model, scorer_for
from paraspark.runtime.session import use_this_python
from paraspark.runtime.storage import Storage, shown
from paraspark.steps.pair_function import pair_function
from paraspark.tables.corpus import against_table, corpus_table
from paraspark.tables.pairs import PairTable
from paraspark.tables.table import Table


def score(
    frame: DataFrame,
    columns: PairColumns,
    scoring: ModelOptions,
    options: WorkOptions,
    *,
    explain: bool,
) -> DataFrame:
    with workspace(frame, "score", options.cache) as work:
        table = as_table(frame, work)
        given = PairTable.of(table, columns, LabelOptions(no_labels=True), work.progress.warn)
        scorer = scorer_for(scoring, work.progress, work.storage)
        results = result_columns(explain=explain)
        scored, _ = scoring_pipeline.score(given, scorer=scorer, columns=results, work=work)
        kept = work.scratch.keep(scored.select("row", *table.names, *results))
        return beside(frame, table, kept, results)


def score_stream(
    frame: DataFrame,
    columns: PairColumns,
    scoring: ModelOptions,
    options: WorkOptions,
    *,
    explain: bool,
) -> DataFrame:
    if options.cache:
        raise UserError("A stream can't use cache=. Call score in writeStream.foreachBatch.")
    names, results = numbered(frame.columns), result_columns(explain=explain)
    chosen = pair_columns(Header(SOURCE, names), columns.text1, columns.text2)
    table = Table(SOURCE, names, frame.toDF(*names), 0)
    function = scoring_function(frame.sparkSession, scoring, explain=explain)
    scored = table.rows.withColumn("results", function(*map(table.text, chosen)))
    output = table.output_names(results)
    return scored.select(*names, "results.*").toDF(*output.values())


def scoring_function(spark: SparkSession, scoring: ModelOptions, *, explain: bool) -> Any:
    use_this_python(spark)
    work = Workspace.open(spark, Progress(), cache=None, scratch=None)
    scorer = scorer_for(scoring, work.progress, work.storage)
    return pair_function(spark, scorer, result_columns(explain=explain))


def embed(
    frame: DataFrame, text: str | None, embedding: EncoderOptions, options: WorkOptions
) -> DataFrame:
    with workspace(frame, "embed", options.cache) as work:
        table = as_table(frame, work)
        texts = table.text(text_column(table, text))
        scorer = Scorer(encoder=choose_encoder(embedding, work.progress))
        rows = scoring_pipeline.with_embedding(table.rows, texts, scorer=scorer, work=work)
        return beside(frame, table, work.scratch.keep(rows), ["embedding"])


def mine(
    frame: Any, other_frame: Any, asked: MineOptions, options: WorkOptions
) -> tuple[Any, Any, Mapping[str, Any], Mapping[str, Any]]:
    with workspace(frame, "mine", options.cache) as work, opened(asked, work) as (asked, store):
        given, other = corpus_table(as_table(frame, work), asked.columns, asked.mining), None
        if other_frame is not None:
            table = as_table(other_frame, work, "The other DataFrame")
            other = against_table(table, asked.columns, asked.other, asked.mining)
        miner = Miner(given, other, asked, scorer=mining_scorer(asked, store, work), work=work)
        mined = miner.mine(store, seed=options.seed)
        metrics = miner.metrics(miner.cuts(mined)) if asked.mining.label else {}
        pairs, groups = work.scratch.keep_only(mined.pairs, mined.groups)
        pairs = pairs.orderBy(mined.pair_order).select(*mined.pair_columns)
        results = "row", *mined.group_columns
        groups = beside(frame, given.table, groups, results)
        return pairs if is_spark(frame) else as_pandas(pairs), groups, mined.search, metrics


def train(
    frame: Any,
    output: str | None,
    overwrite: bool,
    columns: PairColumns,
    labels: LabelOptions,
    asked: TrainingOptions,
    options: WorkOptions,
) -> tuple[Mapping[str, Any], Any]:
    from paraspark.pipelines.train import train  # scikit-learn is slow to import.
    from paraspark.pipelines.training.method import default_method
    from paraspark.runs.train import store_model

    with workspace(frame, "train", options.cache) as work:
        storage = work.storage
        target = _model_target(output, storage, overwrite=overwrite) if output else None
        given = PairTable.of(as_table(frame, work), columns, labels, work.progress.warn)
        method = default_method(
            asked, work.progress, partial(local_model, storage), seed=options.seed
        )
        training = train(given, method, seed=options.seed, work=work)
        pairs = training.pairs.select("row", *given.table.names, *training.columns)
        (pairs,) = work.scratch.keep_only(pairs)
        if target:
            store_model(training.model, target, storage)
        metrics = training.metrics(training.findings(given, pairs))
        return metrics, beside(frame, given.table, pairs, training.columns)


def _model_target(output: str, storage: Storage, *, overwrite: bool) -> str:
    """Checked now, and not after the training."""
    target = storage.qualify(output)
    if (entry := storage.entry(target)) and not entry.is_folder:
        raise UserError(f"output={shown(target)} is a file. Name a folder.")
    if storage.entry(f"{target}/{MODEL_FOLDER}") and not overwrite:
        raise UserError(
            f"{shown(target)} holds a model. Name another output, or give overwrite=True."
        )
    return target
