"""Parquet input, read in parallel and numbered in the order of its files."""

import json
from itertools import accumulate
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.formats.header import numbered
from paraspark.runtime.storage import Storage, java_reason, literal, shown
from paraspark.tables.sources import Source
from paraspark.tables.table import Table


def read_parquet(spark: SparkSession, storage: Storage, source: Source) -> Table:
    for file in source.files:  # Spark would skip the first kind silently, and log a trace on both.
        if file.name.startswith(("_", ".")):
            raise UserError(f"Spark can't read {shown(file.path)}. Start its name with a letter.")
        if file.size < 12 or storage.last_bytes(file, 4) != b"PAR1":
            raise UserError(f"{shown(file.path)} is not a whole Parquet file.")
    reader = spark.read.option("mergeSchema", len(source.files) > 1)
    if (root := storage.entry(source.path)) and root.is_folder:
        reader = reader.option("basePath", source.path)  # Keeps the columns of day=… folders.
    try:
        stored = reader.parquet(*(literal(file.path) for file in source.files))
    except (PySparkException, Py4JJavaError) as error:
        reason = java_reason(error) if isinstance(error, Py4JJavaError) else str(error)
        raise UserError(f"{source.name} can't be read: {reason.splitlines()[0]}") from None
    names = numbered(stored.columns)
    placed = stored.select(
        F.col("_metadata.file_path").alias("file"),
        F.col("_metadata.row_index").alias("place"),
        *(
            F.col(f"`{name.replace('`', '``')}`").alias(column)
            for column, name in zip(names, stored.columns, strict=True)
        ),
    )
    # One row for each file.
    sizes = sorted(placed.groupBy("file").count().collect(), key=lambda size: unquote(size[0]))
    starts = [0, *accumulate(size[1] for size in sizes)]
    offsets = F.from_json(
        F.lit(json.dumps({size[0]: start for size, start in zip(sizes, starts, strict=False)})),
        "map<string, bigint>",
    )
    rows = placed.select((offsets[F.col("file")] + F.col("place")).alias("row"), *names)
    return Table(source.name, names, rows, starts[-1])
