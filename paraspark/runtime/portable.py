"""What Spark 3.5 or Spark Connect lacks, in a form that every Spark has."""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

TRIES_PER_PARTITION = 16
_changing = threading.RLock()
_keys: dict[int, list[int]] = {}


def is_connect(spark: SparkSession) -> bool:
    module = sys.modules.get("pyspark.sql.connect.session")  # Importing it needs grpc.
    return module is not None and isinstance(spark, module.SparkSession)


def is_spark_3() -> bool:
    return not hasattr(DataFrame, "toArrow")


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


def to_arrow(rows: DataFrame) -> pa.Table:
    """For numbers, texts and bytes."""
    if not is_spark_3():
        return rows.toArrow()
    schema = to_arrow_schema(rows.schema)
    columns = list(zip(*rows.collect(), strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=schema)


def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    if not is_spark_3():
        return spark.createDataFrame(table)
    rows = list(zip(*(column.to_pylist() for column in table.columns), strict=True))
    return spark.createDataFrame(rows, from_arrow_schema(table.schema))
