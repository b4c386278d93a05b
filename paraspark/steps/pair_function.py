"""The whole model as one function of two columns, for SQL and for streams."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.models.back_translation import ONLINE, BackTranslation
from paraspark.models.scorer import TYPES, Scorer
from paraspark.runtime.capacity import threads_per_task
from paraspark.runtime.shipping import ShippedFolder, ship_folder
from paraspark.steps.embedding import require_runtime, task_device


def pair_function(spark: SparkSession, scorer: Scorer, columns: Sequence[str]) -> Any:
    """A UDF that gives a struct of these `columns`. It shares no work between batches."""
    if isinstance(scorer.recipe, BackTranslation) and scorer.recipe.service in ONLINE:
        raise UserError("An online translator's rate can't be kept to here. Use paraspark.score.")
    require_runtime(spark, scorer.encoder)
    folders = {
        folder: ship_folder(spark, folder, key=key) for folder, key in _folders(scorer).items()
    }
    scorer = replace(scorer, threads=threads_per_task(spark))

    @F.pandas_udf(", ".join(f"{name} {TYPES[name]}" for name in columns))  # type: ignore[call-overload]
    def paraphrase(first: pd.Series, second: pd.Series) -> pd.DataFrame:
        return _moved(scorer, folders).score(_texts(first), _texts(second), columns)

    return paraphrase


def _texts(values: pd.Series | pd.DataFrame) -> list[str | None]:
    """pandas turns whole numbers into floats beside a null, so they could not be read alike."""
    if isinstance(values, pd.DataFrame) or not all(isinstance(v, str) for v in values.dropna()):
        raise UserError("paraphrase takes two strings. Cast anything else to one.")
    return [value if isinstance(value, str) else None for value in values]


def _folders(scorer: Scorer) -> dict[Path, str]:
    """With the keys that the other steps ship them under."""
    pipelines = filter(None, (scorer.needs.spanish, scorer.needs.english))
    keys = {pipeline.folder: pipeline.key for pipeline in pipelines}
    keys[scorer.lexicon()] = f"{scorer.encoder.key}-lexicon"
    keys[scorer.encoder.folder] = scorer.encoder.key
    return keys | ({scorer.judge.folder: scorer.judge.key} if scorer.judge else {})


def _moved(scorer: Scorer, folders: Mapping[Path, ShippedFolder]) -> Scorer:
    def find(folder: Path) -> Path:
        for place in (folders[folder].path(), folder):
            if place.exists():
                return place
        raise UserError(
            "A stream over Spark Connect is not given what its session uploaded. Name a folder "
            "that executors mount at the same place as models=."
        )

    def here(files: Any) -> Any:
        return files and replace(files, folder=find(files.folder))

    if isinstance(recipe := scorer.recipe, BackTranslation):
        recipe = replace(recipe, spanish=here(recipe.spanish), english=here(recipe.english))
    encoder = replace(here(scorer.encoder), device=task_device(scorer.encoder.device))
    lexicon, judge = partial(find, scorer.lexicon()), here(scorer.judge)
    return replace(scorer, encoder=encoder, judge=judge, recipe=recipe, lexicon=lexicon)
