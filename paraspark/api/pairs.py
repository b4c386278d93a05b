"""The functions of pairs, and `embed`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Never, Unpack

import pandas as pd

from paraspark.api.calls import (
    Location,
    RareOptions,
    engine_for,
    grouped,
)
from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.engine.local import LocalEngine
from paraspark.engine.pairs import ROW
from paraspark.engine.scoring import score_pairs, score_texts
from paraspark.engine.texts import distinct_texts, encode, on_workers
from paraspark.io.columns import pair_columns, text_column
from paraspark.io.frames import (
    as_frame,
    as_table,
    beside,
    header_of,
    is_spark,
    texts_in,
    with_columns,
)
from paraspark.io.options import LabelOptions, PairColumns
from paraspark.io.pairs import PairTable
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.opening import open_scorer
from paraspark.model.options import EncoderOptions, ModelOptions, WorkOptions
from paraspark.model.packing import unpack
from paraspark.model.scorer import result_columns
from paraspark.model.text.status import EMPTY, MAX_CHARACTERS, OK, TOO_LONG, status_of
from paraspark.tasks.mine.options import CorpusColumns

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

PAIRS_AT_ONCE = 100_000  # Bounds the vectors that are held.
UNSCORABLE = {EMPTY: "is empty", TOO_LONG: f"is past the limit of {MAX_CHARACTERS:,} characters"}


@dataclass(frozen=True)
class Comparison:
    """The columns of `score` with `explain`, for one pair."""

    similarity: float
    probability: float | None
    is_paraphrase: bool | None
    edit: str
    truncated: bool
    reasons: str | None
    unmatched1: str | None
    unmatched2: str | None
    relation: str | None
    decided_by: str | None
    request_probability: float | None


def compare(
    text1: str,
    text2: str,
    *,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    mask: bool = False,
    effort: str | None = None,
    language: str | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    **options: Unpack[RareOptions],
) -> Comparison:
    """Whether two texts say the same thing, and why.

    Args:
        text1, text2: The texts, in Arabic, Spanish or English.
        model, threshold, effort and the rest: As for `score`.

    Returns:
        The decision, its probability and its reasons.

    Example:
        >>> paraspark.compare("Take 5 mg every morning.", "Take 5 g every morning.").is_paraphrase
        False
    """
    (scoring,) = grouped("compare", locals(), ModelOptions)
    return compare_texts(text1, text2, scoring)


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
    effort: str | None = None,
    language: str | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    seed: int | None = None,
    **options: Unpack[RareOptions],
) -> Any:
    """Say for each pair whether its two texts mean the same.

    Args:
        pairs: A DataFrame, or a list of pairs of texts.
        text1, text2: Their columns, unless those have usual names such as `text1` and `text2`.
        model: A built-in model's name, or the folder that `train` wrote.
        no_classifier: Give only the encoder's similarity.
        threshold: The probability from which a pair is a paraphrase. By default, the model's.
        explain: Add the reasons, and the words that only one text has.
        mask: Treat all numbers as alike, and so too URLs and e-mail addresses.
        cache: A folder that keeps all costly results between calls, with any reasons.
        effort: "fast", "balanced" or "thorough".
        language: "ar", "es" or "en", for the older models. By default, each text's own.
        encoder, precision, device: Another sentence-transformers model; "int8" or "float32";
            "cpu" or "cuda".
        models: A folder that `paraspark fetch` has filled, in place of downloads.
        seed: For everything random.

    Returns:
        The same rows in the same order, with `similarity`, `probability`, `is_paraphrase` and the
        score job's other columns.

    Example:
        >>> pairs = [("Do you ship to Peru?", "Do you deliver to Peru?"), ("Yes.", "No.")]
        >>> paraspark.score(pairs).is_paraphrase.tolist()
        [True, False]
    """
    chosen = grouped("score", locals(), PairColumns, ModelOptions, WorkOptions)
    return score_frame(as_frame(pairs, "score", of_pairs=True), *chosen, explain=explain)


def embed(
    texts: "DataFrame | pd.DataFrame | Iterable[str | None]",
    *,
    text: str | None = None,
    cache: Location | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    seed: int | None = None,
    **options: Never,
) -> Any:
    """Give each text its vector. The cosine of two is `score`'s similarity with `no_classifier`.

    Args:
        texts: A DataFrame, or a list of texts.
        text: Their column, unless it has a usual name such as `text`.
        cache, encoder and the rest: As for `score`.

    Returns:
        The same rows with `embedding`: a unit vector, or null for a text that can't be scored.

    Example:
        >>> paraspark.embed(["Hace frío."]).embedding[0].shape
        (384,)
    """
    columns, embedding, work = grouped(
        "embed", locals(), CorpusColumns, EncoderOptions, WorkOptions
    )

    def usable(batch: pd.DataFrame) -> pd.DataFrame:
        return batch[batch["text"].map(status_of) == OK]

    def unpacked(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(embedding=list(unpack(batch["vector"])))

    with engine_for(frame := as_frame(texts, "embed"), "embed", work) as engine:
        table = as_table(frame, engine)
        rows = engine.assign(table.texts(text=text_column(table, columns.text)), usable)
        vectors = encode(
            engine, distinct_texts(engine, rows, "text"), choose_encoder(embedding, engine.progress)
        )
        rows = engine.map(
            engine.join(rows, vectors, "text"), unpacked, ROW | {"embedding": "array<float>"}
        )
        every = engine.join(engine.select(table.rows, "row"), rows, "row", "left")
        return beside(frame, table, every, ["embedding"])


def register(
    spark: "SparkSession",
    name: str = "paraphrase",
    *,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    explain: bool = False,
    mask: bool = False,
    effort: str | None = None,
    language: str | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    **options: Unpack[RareOptions],
) -> Any:
    """Give a session the SQL function `paraphrase(a, b)`: a struct of `score`'s columns.

    Args:
        spark: The session. The function works on its streams too.
        name: The function's name in SQL.
        model, threshold, effort and the rest: As for `score`.

    Returns:
        The function, of two columns.

    Example:
        >>> paraspark.register(spark)  # doctest: +SKIP
        >>> spark.sql("SELECT paraphrase(question, title).probability FROM pairs")  # doctest: +SKIP
    """
    (scoring,) = grouped("register", locals(), ModelOptions)
    if not hasattr(spark, "udf"):
        raise UserError(f"register takes a SparkSession, not {type(spark).__name__}.")
    from paraspark.engine.spark.function import pair_function

    return spark.udf.register(name, pair_function(spark, scoring, result_columns(explain=explain)))


def compare_texts(text1: str, text2: str, scoring: ModelOptions) -> Comparison:
    for place, text in (("first", text1), ("second", text2)):
        if not isinstance(text, str):
            raise UserError(f"compare takes two strings, and the {place} is {type(text).__name__}.")
        if (status := status_of(text)) != OK:
            raise UserError(f"The {place} text {UNSCORABLE[status]}.")
    frame, progress = (
        as_frame([(text1, text2)], "compare", of_pairs=True),
        Progress(announces=False),
    )
    texts, columns = (
        (texts_in(frame, "c1"), texts_in(frame, "c2")),
        list(Comparison.__annotations__),
    )
    scored = score_texts(
        LocalEngine(progress=progress), open_scorer(scoring, progress), *texts, columns
    )
    (row,) = scored.to_dict("records")
    if pd.isna(row["similarity"]):
        raise UserError("The model's translator failed on one of the texts.")
    values: dict[str, Any] = {name: None if pd.isna(x) else x for name, x in row.items()}
    return Comparison(**values)


def score_frame(
    frame: Any, columns: PairColumns, scoring: ModelOptions, work: WorkOptions, *, explain: bool
) -> Any:
    results = result_columns(explain=explain)
    with engine_for(frame, "score", work, scoring.model) as engine:
        if is_spark(frame):
            given = PairTable.of(as_table(frame, engine), columns, LabelOptions(no_labels=True))
            scorer = on_workers(engine, open_scorer(scoring, engine.progress, engine.storage))
            scored = score_pairs(engine, given.rows, scorer, results, given.table.count)
            (scored,) = engine.keep_only(scored)
            return beside(frame, given.table, scored, results)
        first, second = (
            texts_in(frame, c) for c in pair_columns(header_of(frame), columns.text1, columns.text2)
        )
        scorer = on_workers(engine, open_scorer(scoring, engine.progress, engine.storage))
        parts = (slice(n, n + PAIRS_AT_ONCE) for n in range(0, len(frame) or 1, PAIRS_AT_ONCE))
        return with_columns(
            frame,
            pd.concat(score_texts(engine, scorer, first[p], second[p], results) for p in parts),
        )
