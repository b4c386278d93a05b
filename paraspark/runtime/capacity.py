"""How much a session can do at once."""

import math
from weakref import WeakKeyDictionary

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.runtime.portable import is_connect, setting

# What is planned for where dynamic allocation has no limit.
MOST_CORES = 1024
_counted: WeakKeyDictionary[SparkSession, int] = WeakKeyDictionary()


def parallelism(spark: SparkSession) -> int:
    if not is_connect(spark):
        return spark.sparkContext.defaultParallelism
    if spark not in _counted:  # A range has a partition for each core.
        _counted[spark] = spark.range(100_000).select(F.spark_partition_id()).distinct().count()
    return _counted[spark]


def cores(rows: DataFrame) -> int:
    """How many tasks can run at once."""
    return max(1, parallelism(rows.sparkSession) // threads_per_task(rows.sparkSession))


def possible_cores(rows: DataFrame) -> int:
    """The same once dynamic allocation has grown. It does so only while tasks are waiting."""
    spark = rows.sparkSession
    if setting(spark, "spark.dynamicAllocation.enabled", "false").lower() != "true":
        return cores(rows)
    executors = int(setting(spark, "spark.dynamicAllocation.maxExecutors", str(MOST_CORES)))
    each = int(setting(spark, "spark.executor.cores", "0")) or cores(rows) * threads_per_task(spark)
    return max(cores(rows), min(MOST_CORES, executors * (each // threads_per_task(spark))))


def threads_per_task(spark: SparkSession) -> int:
    return max(1, int(float(setting(spark, "spark.task.cpus", "1"))))


def tasks_for(rows: DataFrame, count: int, per_task: int) -> int:
    """Whole waves of tasks, so that no core idles at the end."""
    return min(max(count, 1), cores(rows) * max(1, math.ceil(count / per_task / cores(rows))))
