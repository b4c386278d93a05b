"""The calls that need no Spark."""

from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from paraspark.api.frames import as_frame, header_of, texts_in, with_columns
from paraspark.errors import UserError
from paraspark.formats.columns import pair_columns, text_column
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import Scorer, result_columns
from paraspark.model.text.status import EMPTY, MAX_CHARACTERS, OK, TOO_LONG, status_of
from paraspark.options.files import PairColumns
from paraspark.options.models import EncoderOptions, ModelOptions
from paraspark.progress import Progress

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


def compare_texts(text1: str, text2: str, scoring: ModelOptions) -> Comparison:
    for place, text in (("first", text1), ("second", text2)):
        if not isinstance(text, str):
            raise UserError(f"compare takes two strings, and the {place} is {type(text).__name__}.")
        if (status := status_of(text)) != OK:
            raise UserError(f"The {place} text {UNSCORABLE[status]}.")
    frame = as_frame([(text1, text2)], "compare", of_pairs=True)
    scorer = open_scorer(scoring, Progress(announces=False))
    columns = [field.name for field in fields(Comparison)]
    (row,) = scorer.score(texts_in(frame, "c1"), texts_in(frame, "c2"), columns).to_dict("records")
    if pd.isna(row["similarity"]):
        raise UserError("The model's translator failed on one of the texts.")
    values: dict[str, Any] = {name: None if pd.isna(x) else x for name, x in row.items()}
    return Comparison(**values)


def score(
    frame: pd.DataFrame, columns: PairColumns, scoring: ModelOptions, *, explain: bool
) -> pd.DataFrame:
    chosen = pair_columns(header_of(frame), columns.text1, columns.text2)
    texts1, texts2 = (texts_in(frame, column) for column in chosen)
    scorer = open_scorer(scoring, Progress())
    results = scorer.score(texts1, texts2, result_columns(explain=explain))
    return with_columns(frame, results)


def embed(frame: pd.DataFrame, text: str | None, embedding: EncoderOptions) -> pd.DataFrame:
    texts = texts_in(frame, text_column(header_of(frame), text))
    vectors = Scorer(encoder=choose_encoder(embedding, Progress())).embed(texts)
    return with_columns(frame, pd.Series(vectors, dtype=object).to_frame("embedding"))
