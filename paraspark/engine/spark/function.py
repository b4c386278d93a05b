"""The whole model as one function of two columns, for SQL and for streams."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.core.errors import UserError
from paraspark.engine.scoring import all_on_a_worker, score_texts
from paraspark.engine.spark.engine import SparkEngine
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from paraspark.model.scorer import TYPES


def pair_function(spark: SparkSession, scoring: ModelOptions, columns: Sequence[str]) -> Any:
    """A UDF that gives a struct of these `columns`. It shares no work between batches."""
    engine = SparkEngine(spark)
    scorer = open_scorer(scoring, engine.progress, engine.storage)
    if scorer.text_analysis and scorer.text_analysis.is_online:
        raise UserError("An online translator's rate can't be kept to here. Use paraspark.score.")
    opened = all_on_a_worker(engine, scorer)

    @F.pandas_udf(", ".join(f"{name} {TYPES[name]}" for name in columns))  # type: ignore[call-overload]
    def paraphrase(first: pd.Series, second: pd.Series) -> pd.DataFrame:
        return score_texts(*opened(), _texts(first), _texts(second), columns)

    return paraphrase


def _texts(values: pd.Series | pd.DataFrame) -> list[str | None]:
    """pandas turns whole numbers into floats beside a null, so they could not be read alike."""
    if isinstance(values, pd.DataFrame) or not all(isinstance(v, str) for v in values.dropna()):
        raise UserError("paraphrase takes two strings. Cast anything else to one.")
    return [value if isinstance(value, str) else None for value in values]
