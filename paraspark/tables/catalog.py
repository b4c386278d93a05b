"""`--input table:NAME`: a table or view of the session's catalog."""

from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.runtime.storage import Storage, reason_of
from paraspark.tables.sources import CATALOG, Source

PREFIX = "table:"


def names_a_table(given: str | None) -> bool:
    return bool(given and given.startswith(PREFIX))


def open_table(spark: SparkSession, given: str) -> DataFrame:
    try:
        rows = spark.table(given.removeprefix(PREFIX))
        rows.schema  # noqa: B018 - The name is looked up here.
    except (PySparkException, Py4JJavaError) as error:
        is_missing = "TABLE_OR_VIEW_NOT_FOUND" in str(error)
        reason = "this session's catalog has no such table." if is_missing else reason_of(error)
        raise UserError(f"{given} can't be read: {reason.strip()}") from None
    return rows


def catalog_source(spark: SparkSession, storage: Storage, given: str) -> Source:
    """A view or a database has no files to tell that it changed, so its rows are hashed."""
    rows = open_table(spark, given)
    renamed = rows.toDF(*(f"c{number}" for number in range(len(rows.columns))))
    each = F.xxhash64(F.struct("*").cast("string")).cast("decimal(38,0)")
    count, total = renamed.agg(F.count("*"), F.sum(each)).collect()[0]
    # One of its files stands for its place, which must not be in the output.
    place = next((storage.qualify(unquote(file)) for file in rows.inputFiles()), given)
    digest = f"{rows.schema.simpleString()} {count} {total}"
    return Source(given, place, [], [CATALOG], [], digest)
