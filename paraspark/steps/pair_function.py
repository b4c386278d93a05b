"""The whole model as one function of two columns, for SQL and for streams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.model.scorer import TYPES, Scorer
from paraspark.steps.embedding import require_runtime, task_device
from paraspark.steps.shipped_model import on_executors
from paraspark.translation.online import Online


def pair_function(spark: SparkSession, scorer: Scorer, columns: Sequence[str]) -> Any:
    """A UDF that gives a struct of these `columns`. It shares no work between batches."""
    if (needs := scorer.text_analysis) and isinstance(needs.translator, Online):
        raise UserError("An online translator's rate can't be kept to here. Use paraspark.score.")
    require_runtime(spark, scorer.encoder)
    scorer = on_executors(scorer, spark, whole=True)

    @F.pandas_udf(", ".join(f"{name} {TYPES[name]}" for name in columns))  # type: ignore[call-overload]
    def paraphrase(first: pd.Series, second: pd.Series) -> pd.DataFrame:
        encoder = replace(scorer.encoder, device=task_device(scorer.encoder.device))
        return replace(scorer, encoder=encoder).score(_texts(first), _texts(second), columns)

    return paraphrase


def _texts(values: pd.Series | pd.DataFrame) -> list[str | None]:
    """pandas turns whole numbers into floats beside a null, so they could not be read alike."""
    if isinstance(values, pd.DataFrame) or not all(isinstance(v, str) for v in values.dropna()):
        raise UserError("paraphrase takes two strings. Cast anything else to one.")
    return [value if isinstance(value, str) else None for value in values]
