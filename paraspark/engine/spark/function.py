"""The whole model as one function of two columns, for SQL and for streams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.core.errors import UserError
from paraspark.engine.local import LocalEngine
from paraspark.engine.pairs import score_texts
from paraspark.engine.spark.engine import SparkEngine
from paraspark.engine.texts import on_workers
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from paraspark.model.scorer import TYPES


def pair_function(spark: SparkSession, scoring: ModelOptions, columns: Sequence[str]) -> Any:
    """A UDF that gives a struct of these `columns`. It shares no work between batches."""
    engine = SparkEngine(spark)
    scorer, device_for = open_scorer(scoring, engine.progress, engine.storage), engine.device_for
    if scorer.text_analysis and scorer.text_analysis.is_online:
        raise UserError("An online translator's rate can't be kept to here. Use paraspark.score.")
    scorer = on_workers(engine, scorer, whole=True)

    @F.pandas_udf(", ".join(f"{name} {TYPES[name]}" for name in columns))  # type: ignore[call-overload]
    def paraphrase(first: pd.Series, second: pd.Series) -> pd.DataFrame:
        # The stamp is that of the driver's folder.
        encoder = replace(scorer.encoder, device=device_for(scorer.encoder.device), stamp=None)
        here = LocalEngine(threads=scorer.threads, find=scorer.find)
        return score_texts(
            here, replace(scorer, encoder=encoder), _texts(first), _texts(second), columns
        )

    return paraphrase


def _texts(values: pd.Series | pd.DataFrame) -> list[str | None]:
    """pandas turns whole numbers into floats beside a null, so they could not be read alike."""
    if isinstance(values, pd.DataFrame) or not all(isinstance(v, str) for v in values.dropna()):
        raise UserError("paraphrase takes two strings. Cast anything else to one.")
    return [value if isinstance(value, str) else None for value in values]
