"""Delta Lake, to and from plain Parquet: by Spark where it can, or else by `deltalake`."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from typing import Any

import pyarrow as pa

from paraspark.core.digests import files_in
from paraspark.core.errors import UserError
from paraspark.core.machine import temporary_folder
from paraspark.core.storage import Storage, literal, reason_of, shown
from paraspark.engine.base import Engine
from paraspark.io.arrow_files import as_type, storable, write_parquet

# One thread reads the files in the same order every time.
IN_ORDER = {"datafusion.execution.target_partitions": "1"}
# Spark writes such names only with column mapping.
ODD_NAME = re.compile(r"[ ,;{}()\n\t=]")


def delta_session(engine: Any) -> Any:
    """The engine's Spark, if that has Delta Lake. Its jars are of no use without its extension.
    Databricks has both built in."""
    if engine.name == "spark":
        from paraspark.engine.spark.portable import on_databricks, setting

        extensions = setting(engine.spark, "spark.sql.extensions", "")
        if "DeltaSparkSessionExtension" in extensions or on_databricks():
            return engine.spark
    if not find_spec("deltalake"):
        raise UserError(
            "Delta Lake needs Spark with its Delta extension, or: pip install 'paraspark[delta]'"
        )
    return None


def to_parquet(engine: Engine, table: str, folder: str) -> None:
    """The rows that the table has now."""
    storage = engine.storage
    if spark := delta_session(engine):
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        try:
            rows = spark.read.format("delta").load(table)
        except (PySparkException, Py4JJavaError) as error:
            raise _unreadable(table, error) from None
        engine.write(rows, folder)
        return
    with _scanned(storage, table) as tables, storage.new_file(f"{folder}/rows.parquet") as path:
        write_parquet(path, tables)


@contextmanager
def _scanned(storage: Storage, table: str) -> Iterator[Iterator[pa.Table]]:
    """From a copy on the driver, so that Hadoop's settings are the only ones that are needed."""
    from deltalake import DeltaTable, QueryBuilder
    from deltalake.exceptions import DeltaError

    def typed(batch: pa.RecordBatch) -> pa.Table:
        return pa.table(list(map(as_type, batch.columns, schema.types)), schema=schema)

    with storage.local_copy(table) as local:
        try:
            query = QueryBuilder(IN_ORDER).register("given", DeltaTable(local.as_uri()))
            batches = pa.RecordBatchReader.from_stream(query.execute("SELECT * FROM given"))
            schema = pa.schema((field.name, storable(field.type)) for field in batches.schema)
            yield chain([schema.empty_table()], map(typed, batches))
        except (DeltaError, pa.ArrowException, FileNotFoundError) as error:
            raise _unreadable(table, error) from None


def _unreadable(table: str, error: Exception) -> UserError:
    return UserError(f"The Delta table {shown(table)} can't be read: {reason_of(error)}")


def from_parquet(engine: Engine, folder: str, table: str) -> None:
    """Make a new table of a folder's rows."""
    storage = engine.storage
    if spark := delta_session(engine):
        rows = spark.read.parquet(literal(folder))
        is_odd = any(map(ODD_NAME.search, rows.columns))
        mapping: dict[str, Any] = {"delta.columnMapping.mode": "name"} if is_odd else {}
        return rows.write.format("delta").options(**mapping).save(table)
    from deltalake import write_deltalake
    from pyarrow import dataset

    with storage.local_copy(folder) as local, temporary_folder() as draft:
        rows = dataset.dataset([str(path) for path in sorted(local.glob("*.parquet"))])
        write_deltalake(draft, rows.scanner(use_threads=False).to_reader())
        for name in files_in(draft):
            with storage.new_file(f"{table}/{name.as_posix()}") as target:
                shutil.move(draft / name, target)
