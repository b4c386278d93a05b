"""Delta Lake, to and from plain Parquet: by Spark where it can, or else by `deltalake`."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from paraspark.core.digests import files_in
from paraspark.core.errors import UserError
from paraspark.core.machine import temporary_folder
from paraspark.core.storage import Storage, literal, reason_of, shown
from paraspark.engine.base import Engine
from paraspark.io.arrow_files import as_type, storable, write_parquet
from paraspark.io.sources import DELTA_LOG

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
    from deltalake import QueryBuilder
    from deltalake.exceptions import DeltaError

    def typed(batch: pa.RecordBatch) -> pa.Table:
        return pa.table(list(map(as_type, batch.columns, schema.types)), schema=schema)

    with storage.local_copy(table) as local, temporary_folder() as folder:
        try:
            query = QueryBuilder(IN_ORDER).register("given", _opened(local, folder))
            batches = pa.RecordBatchReader.from_stream(query.execute("SELECT * FROM given"))
            schema = pa.schema(
                (field.name, _plain(storable(field.type))) for field in batches.schema
            )
            yield chain([schema.empty_table()], map(typed, batches))
        except (DeltaError, pa.ArrowException, FileNotFoundError) as error:
            raise _unreadable(table, error) from None


def _plain(kind: pa.DataType) -> pa.DataType:
    """Without Delta's notes on its fields, and without NOT NULL: under a struct that is null,
    deltalake gives such a field nulls all the same."""
    if pa.types.is_struct(kind):
        return pa.struct((field.name, _plain(field.type)) for field in kind)
    if pa.types.is_map(kind):
        return pa.map_(_plain(kind.key_type), _plain(kind.item_type))
    return pa.list_(_plain(kind.value_type)) if pa.types.is_list(kind) else kind


def _opened(table: Path, folder: Path) -> Any:
    """Through links in an empty `folder`, since deltalake decodes a % in the table's path twice.

    It also refuses widened types, though it casts each file to the table's types anyway. So among
    the links, one more commit drops that feature."""
    from deltalake import DeltaTable

    (folder / DELTA_LOG).mkdir()
    for path in (*table.iterdir(), *(table / DELTA_LOG).iterdir()):
        if path.name != DELTA_LOG:
            (folder / path.relative_to(table)).symlink_to(path.absolute())
    protocol = (opened := DeltaTable(folder)).protocol()
    readers, writers = (
        [name for name in names or () if not name.startswith("typeWidening")]
        for names in (protocol.reader_features, protocol.writer_features)
    )
    if readers == (protocol.reader_features or []):
        return opened
    plain = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": readers,
        "writerFeatures": writers,
    }
    commit = folder / DELTA_LOG / f"{opened.version() + 1:020}.json"
    with commit.open("x") as file:  # Never through a link, into the user's table.
        json.dump({"protocol": plain}, file)
    return DeltaTable(folder)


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
