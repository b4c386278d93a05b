"""What Spark 3.5 or Spark Connect lacks, in a form that every Spark has."""

import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from weakref import WeakKeyDictionary

import pyspark
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.core.spark_home import release_of

TRIES_PER_PARTITION = 16
_changing = threading.RLock()
_keys: dict[int, list[int]] = {}

# Under dynamic allocation, work is cut up for so many times the cores that are there, and at least
# for so many. A part of it is a segment of the cache, and is all that a crash loses.
GROWTH, LEAST_CORES = 2, 16
_counted: WeakKeyDictionary[SparkSession, int] = WeakKeyDictionary()


def is_connect(spark: SparkSession) -> bool:
    module = sys.modules.get("pyspark.sql.connect.session")  # Importing it needs grpc.
    return module is not None and isinstance(spark, module.SparkSession)


def is_spark_3() -> bool:
    """By its number: Databricks gives its 3.5 some of 4's methods, and not others."""
    return release_of(pyspark.__version__) < (4, 0)


def on_databricks() -> bool:
    return "DATABRICKS_RUNTIME_VERSION" in os.environ


def as_spark_knows(path: str) -> str:
    """Databricks mounts volumes and DBFS as folders for Python. Its Spark has other names."""
    if not on_databricks():
        return path
    return re.sub(r"^file:/+(?:dbfs/|(?=Volumes/))", "dbfs:/", path)


def is_dynamic(spark: SparkSession) -> bool:
    """Whether executors come and go."""
    return setting(spark, "spark.dynamicAllocation.enabled", "false").lower() == "true"


def setting(spark: SparkSession, name: str, default: str) -> str:
    with suppress(PySparkException):  # A managed Connect server hides most of its settings.
        return spark.conf.get(name, None) or default
    return default


@contextmanager
def with_setting(spark: SparkSession, name: str, value: str) -> Iterator[None]:
    """For a moment, where the session allows it."""
    with _changing, ExitStack() as stack:
        before = setting(spark, name, "")
        with suppress(PySparkException):
            spark.conf.set(name, value)
            stack.callback(
                lambda: spark.conf.set(name, before) if before else spark.conf.unset(name)
            )
        yield


def in_partitions(rows: DataFrame, count: int, number: Column) -> DataFrame:
    """Put each row in the partition that has its `number`, from 0 and below `count`."""
    if count == 1:
        return rows.repartition(1)
    keys = F.from_json(F.lit(json.dumps(_keys_for(rows.sparkSession, count))), "array<int>")
    return rows.repartition(count, F.get(keys, number.cast("int")))


def _keys_for(spark: SparkSession, count: int) -> list[int]:
    """For each partition, a number that Spark hashes to it. Asking starts no job."""
    tries = TRIES_PER_PARTITION * count
    while count not in _keys:
        hashed = f"transform(sequence(0, {tries}), key -> pmod(hash(key), {count}))"
        ((partitions,),) = spark.sql(f"SELECT {hashed} FROM VALUES (0)").collect()
        found = {partition: key for key, partition in enumerate(partitions)}
        if len(found) == count:
            _keys[count] = [found[partition] for partition in range(count)]
        tries *= 2
    return _keys[count]


def parallelism(spark: SparkSession) -> int:
    if not is_connect(spark):
        return spark.sparkContext.defaultParallelism
    if spark not in _counted:  # A range has a partition for each core.
        _counted[spark] = spark.range(100_000).select(F.spark_partition_id()).distinct().count()
    return _counted[spark]


def cores(spark: SparkSession) -> int:
    """How many tasks can run at once."""
    return max(1, parallelism(spark) // threads_per_task(spark))


def possible_cores(spark: SparkSession) -> int:
    """The same with room for dynamic allocation to grow. It does so only while tasks wait."""
    if not is_dynamic(spark):
        return cores(spark)
    wanted = max(LEAST_CORES, GROWTH * cores(spark))
    executors = int(setting(spark, "spark.dynamicAllocation.maxExecutors", str(wanted)))
    each = int(setting(spark, "spark.executor.cores", "0")) or parallelism(spark)
    return max(cores(spark), min(wanted, executors * (each // threads_per_task(spark))))


def threads_per_task(spark: SparkSession) -> int:
    return max(1, int(float(setting(spark, "spark.task.cpus", "1"))))
