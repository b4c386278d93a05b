"""Finding out what executors lack, before the costly work."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession

from paraspark.errors import UserError
from paraspark.runtime.capacity import parallelism
from paraspark.runtime.session import is_local
from paraspark.runtime.storage import shown


def require_on_executors(
    spark: SparkSession, problem: Callable[[], str | None], *, once: bool = False
) -> None:
    """Raise the first problem found by a task on each core, or by a single task."""
    tasks = 1 if once else parallelism(spark)

    def probe(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        return (pd.DataFrame({"problem": [problem() or ""]}) for _ in batches)

    probed = spark.range(0, tasks, 1, tasks).mapInPandas(probe, "problem string")
    problems = [message for (message,) in probed.collect()]
    for message in filter(None, problems):
        raise UserError(f"On an executor: {message}")


def require_shared(spark: SparkSession, paths: Sequence[str]) -> None:
    """On a cluster, an executor would write its rows to its own disk, and they would be lost."""
    on_disk = [shown(path) for path in paths if path.startswith("file:")]
    if on_disk and not is_local(spark):
        require_on_executors(spark, partial(_unseen, on_disk))


def _unseen(paths: Sequence[str]) -> str | None:
    missing = [path for path in paths if not Path(path).exists()]
    advice = "Use a Hadoop URI, or a disk that every node mounts at the same place."
    return f"{missing[0]} is only on the driver's disk. {advice}" if missing else None
