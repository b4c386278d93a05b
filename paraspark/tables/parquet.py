"""Parquet that Spark can read as it is: in parallel, and numbered in the order of its files."""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate
from urllib.parse import unquote

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.formats.arrow_files import open_parquet, parquet_schema, reading
from paraspark.formats.header import Traits, numbered
from paraspark.runtime.storage import Entry, Storage, literal, reason_of, shown
from paraspark.tables.sources import Source
from paraspark.tables.table import Table, by_file

MARK = b"PAR1"
# A file ends with its footer's length, in four bytes, and the mark.
TAIL_BYTES = 8


def footer_of(storage: Storage, file: Entry) -> tuple[pa.Schema, int]:
    """A file's schema and number of rows, without fetching the rest."""
    tail = storage.last_bytes(file, TAIL_BYTES) if file.size >= TAIL_BYTES else b""
    length = int.from_bytes(tail[: -len(MARK)], "little") + TAIL_BYTES
    if not tail.endswith(MARK) or len(MARK) + length > file.size:
        raise UserError(f"{shown(file.path)} is not a whole Parquet file.")
    with reading(shown(file.path), "Parquet"):
        footer = open_parquet(pa.BufferReader(MARK + storage.last_bytes(file, length)))
    return parquet_schema(footer), footer.metadata.num_rows


def read_in_parallel(
    spark: SparkSession, source: Source, sizes: Sequence[int], traits: Mapping[str, Traits]
) -> Table:
    """`sizes` are the files' numbers of rows, not all 0, and `traits` go by the columns' names."""
    filled = [number for number, size in enumerate(sizes) if size]
    reader = spark.read.option("mergeSchema", len(filled) > 1)
    try:  # Given files and no base, Spark makes no columns of their folders.
        stored = reader.parquet(*(literal(source.files[number].path) for number in filled))
    except (PySparkException, Py4JJavaError) as error:
        raise UserError(f"{source.name} can't be read: {reason_of(error)}") from None
    names = numbered(stored.columns)
    placed = stored.select(
        F.col("_metadata.file_path").alias("path"),
        F.col("_metadata.row_index").alias("place"),
        *(
            F.col(f"`{name.replace('`', '``')}`").alias(column)
            for column, name in zip(names, stored.columns, strict=True)
        ),
    )
    file = F.lit(filled[0])
    if len(filled) > 1:  # Spark spells paths its own way. There is one row for each file.
        paths = sorted(
            (path for (path,) in placed.select("path").distinct().collect()), key=unquote
        )
        numbers = json.dumps(dict(zip(paths, filled, strict=True)))
        file = F.from_json(F.lit(numbers), "map<string, int>")[F.col("path")]
    row = by_file([0, *accumulate(sizes)], "bigint") + F.col("place")
    rows = placed.withColumn("file", file).select(row.alias("row"), "file", *names)
    known = {c: traits[name] for c, name in zip(names, stored.columns, strict=True)}
    return Table(source.name, names, rows, sum(sizes), traits=known)
