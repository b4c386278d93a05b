"""A scorer as executors use it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from pyspark.sql import SparkSession

from paraspark.errors import UserError
from paraspark.model.scorer import Scorer
from paraspark.runtime.capacity import threads_per_task
from paraspark.runtime.probing import require_on_executors
from paraspark.runtime.shipping import ShippedFolder, ship_folder
from paraspark.text.pipelines import NO_SPACY
from paraspark.translation.apertium import Apertium

AnyScorer = TypeVar("AnyScorer", bound=Scorer)


def on_executors(scorer: AnyScorer, spark: SparkSession, *, whole: bool = False) -> AnyScorer:
    """Sends what it needs to decide pairs, and stops now if an executor lacks something. The steps
    that run the encoder and the network send those, unless the model is needed `whole`."""
    if needs := scorer.text_analysis:
        if isinstance(needs.translator, Apertium):
            require_on_executors(spark, needs.translator.problem)
        if needs.spanish or needs.english:
            require_on_executors(spark, lambda: None if find_spec("spacy") else NO_SPACY)
    keys = scorer.folders
    if whole:
        keys |= {scorer.encoder.folder: scorer.encoder.key}
        keys |= {scorer.network.folder: scorer.network.key} if scorer.network else {}
    shipped = {folder: ship_folder(spark, folder, key=key) for folder, key in keys.items()}
    return replace(scorer, find=partial(_find, shipped), threads=threads_per_task(spark))


def _find(shipped: Mapping[Path, ShippedFolder], folder: Path) -> Path:
    for place in (shipped[folder].path(), folder):
        if place.exists():
            return place
    raise UserError(
        "A stream over Spark Connect is not given what its session uploaded. Name a folder "
        "that executors mount at the same place as models=."
    )
