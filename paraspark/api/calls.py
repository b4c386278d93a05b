"""What the functions share: their options, and the choice of an engine."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar

import pandas as pd

from paraspark.core.errors import UserError, listed
from paraspark.core.options import build, options_of, refuse_exclusive
from paraspark.core.storage import is_remote
from paraspark.engine.base import Engine
from paraspark.engine.local import LocalEngine
from paraspark.io.frames import (
    is_spark,
)
from paraspark.model.options import WorkOptions
from paraspark.run.lifecycle import opened_storage
from paraspark.tasks.corpus import CorpusTable

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Location = str | os.PathLike[str]
Frame = TypeVar("Frame", "DataFrame", pd.DataFrame)
Texts: TypeAlias = "DataFrame | pd.DataFrame | Iterable[str | None]"


class RareOptions(TypedDict, total=False):
    """Those of a model that the Spanish study trained."""

    spacy_model: Location
    english_spacy_model: Location
    translator: str
    translator_url: str
    translator_rate: float
    translator_timeout: float


def grouped(function: str, arguments: Mapping[str, Any], *groups: Any) -> list[Any]:
    """An instance of each of the `groups` of options, from a call's `arguments`."""
    known = {name for group in groups for name in options_of(group)}
    more = arguments["options"]
    if unknown := set(more) - (known & set(RareOptions.__annotations__)):
        raise UserError(
            f"{function} has no option {listed(unknown)}. See help(paraspark.{function})."
        )
    values = {name: value for name, value in {**arguments, **more}.items() if value is not None}
    refuse_exclusive([name for name, value in values.items() if value is not False])
    return [build(g, {k: v for k, v in values.items() if k in options_of(g)}) for g in groups]


@contextmanager
def engine_for(
    frame: Any, job: str, work: WorkOptions, *paths: str | None, also: Any = None
) -> Iterator[Engine]:
    """A Spark DataFrame's session, or else this process. Then a path that is not on this disk is
    opened through Spark. So are mine's and train's where a session is active, which may have
    another default file system."""
    if (on_spark := next(filter(is_spark, (frame, also)), None)) is not None:
        from paraspark.engine.spark.engine import SparkEngine

        yield SparkEngine(on_spark.sparkSession, cache=work.cache)
        return
    sql, paths = sys.modules.get("pyspark.sql"), (*paths, work.cache)
    is_active = job in ("mine", "train") and sql and sql.SparkSession.getActiveSession()
    hadoop = any(map(is_remote, paths)) or bool(is_active and any(paths))
    with opened_storage(job, hadoop=hadoop, connect=True) as storage:
        yield LocalEngine(storage, cache=work.cache)


def index_labels(frame: Any, corpus: CorpusTable) -> pd.Index | None:
    """Of pandas' index, where they stand for ids."""
    return None if is_spark(frame) or corpus.ids != "row" else frame.index
