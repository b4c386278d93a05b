"""What only Spark reads: Parquet in parallel, the tables of its catalog, and a caller's
DataFrame."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.core.errors import UserError
from paraspark.core.storage import Storage, literal, reason_of
from paraspark.engine.base import Engine
from paraspark.engine.spark.engine import ROW_BITS
from paraspark.io.chats import is_turn
from paraspark.io.columns import DERIVED, Traits, is_content, numbered
from paraspark.io.nested_values import json_of
from paraspark.io.sources import CATALOG, TABLE_PREFIX, Source
from paraspark.io.table import NESTED, Table


def read_in_parallel(
    engine: Any, source: Source, sizes: Sequence[int], traits: Mapping[str, Traits]
) -> Table:
    """`sizes` are the files' numbers of rows, not all 0, and `traits` go by the columns' names."""
    filled = [number for number, size in enumerate(sizes) if size]
    reader = engine.spark.read.option("mergeSchema", len(filled) > 1)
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
    # JSON takes one call to Java, and a literal one for each value.
    starts = F.from_json(F.lit(json.dumps([0, *accumulate(sizes)])), "array<bigint>")
    row = F.get(starts, F.col("file")) + F.col("place")
    rows = placed.withColumn("file", file).select(row.alias("row"), "file", *names)
    known = {c: traits[name] for c, name in zip(names, stored.columns, strict=True)}
    return Table(source.name, names, engine, rows, sum(sizes), traits=known)


def table_of(frame: DataFrame, engine: Engine, source: str) -> Table:
    """Read once: a sample, a limit or a shuffle need not give the same rows in the same order."""
    names = numbered(frame.columns)
    kept = engine.keep(frame.toDF(*names).withColumn("row", F.monotonically_increasing_id()))
    part = F.shiftright("row", ROW_BITS)
    sizes: dict[int, int] = dict(sorted(kept.groupBy(part).count().collect()))
    starts = [0, *accumulate(sizes.values())]
    offsets = F.map_from_arrays(
        *(F.lit(numbers).cast("array<bigint>") for numbers in (list(sizes), starts[:-1]))
    )
    row = offsets[part] + F.col("row").bitwiseAND(2**ROW_BITS - 1)
    rows = kept.withColumn("row", row)
    traits: dict[str, Traits] = {}
    for column, name in list(names.items()):
        kind = rows.schema[column].dataType
        chats = is_turn(getattr(getattr(kind, "elementType", kind), "names", ()))
        if chats or (kind.simpleString().startswith(NESTED) and is_content(name)):
            names[derived := f"c{len(names) + 1}"] = json_of(name)
            rows = rows.withColumn(derived, F.to_json(column, {"ignoreNullFields": "false"}))
            traits |= {column: Traits(fields={name: False}, chats=chats), derived: Traits(DERIVED)}
    return Table(source, names, engine, rows, starts[-1], traits=traits)


@contextmanager
def _opened(spark: SparkSession, given: str) -> Iterator[DataFrame]:
    try:
        yield spark.table(given.removeprefix(TABLE_PREFIX))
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


def write_table(engine: Any, given: str, folder: str) -> None:
    """As Parquet, which in older Sparks has no type for a column of nothing but nulls."""
    with _opened(engine.spark, given) as rows:
        voids = {name: F.lit(None).cast("string") for name, kind in rows.dtypes if kind == "void"}
        engine.write(rows.withColumns(voids), folder)
