"""`--input table:NAME`: a table or view of the session's catalog."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.runtime.scratch import write_and_reopen
from paraspark.runtime.storage import Storage, reason_of
from paraspark.tables.sources import CATALOG, Source

PREFIX = "table:"


def names_a_table(given: str | None) -> bool:
    return bool(given and given.startswith(PREFIX))


@contextmanager
def _opened(spark: SparkSession, given: str) -> Iterator[DataFrame]:
    try:
        yield spark.table(given.removeprefix(PREFIX))
    except (PySparkException, Py4JJavaError) as error:
        is_missing = "TABLE_OR_VIEW_NOT_FOUND" in str(error)
        reason = "this session's catalog has no such table." if is_missing else reason_of(error)
        raise UserError(f"{given} can't be read: {reason.strip()}") from None


def catalog_source(spark: SparkSession, storage: Storage, given: str) -> Source:
    """A view or a database has no files to tell that it changed, so its rows are hashed."""
    with _opened(spark, given) as rows:
        renamed = rows.toDF(*(f"c{number}" for number in range(len(rows.columns))))
        # Spark's hash passes over a null, and refuses a map.
        values = ((F.isnull(name), F.col(name).cast("string")) for name in renamed.columns)
        each = F.xxhash64(*chain.from_iterable(values)).cast("decimal(38,0)")
        count, total = renamed.agg(F.count("*"), F.sum(each)).collect()[0]
        # One of its files stands for its place, which must not be in the output.
        place = next((storage.qualify(unquote(file)) for file in rows.inputFiles()), given)
    return Source(given, place, [], [CATALOG], [], f"{rows.schema.simpleString()} {count} {total}")


def write_table(spark: SparkSession, given: str, folder: str) -> None:
    """As Parquet, which in older Sparks has no type for a column of nothing but nulls."""
    with _opened(spark, given) as rows:
        voids = {name: F.lit(None).cast("string") for name, kind in rows.dtypes if kind == "void"}
        write_and_reopen(rows.withColumns(voids), folder)
