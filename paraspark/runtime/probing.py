"""Finding out what executors lack, before the costly work."""

from collections.abc import Callable

from pyspark.sql import SparkSession

from paraspark.errors import UserError


def require_on_executors(
    spark: SparkSession, problem: Callable[[], str | None], *, once: bool = False
) -> None:
    """Raise the first problem found by a task on each core, or by a single task."""
    tasks = 1 if once else spark.sparkContext.defaultParallelism
    found = spark.sparkContext.parallelize(range(tasks), tasks).map(lambda _: problem()).collect()
    for message in filter(None, found):
        raise UserError(f"On an executor: {message}")
