"""Results that are used more than once. Without this, each Spark action reruns their UDFs."""

import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from paraspark.progress import note
from paraspark.runtime.portable import is_connect, is_spark_3, with_setting
from paraspark.runtime.session import is_local
from paraspark.runtime.storage import Storage, literal

ATTEMPTS = 3
LOST_WORKER = "Python worker exited unexpectedly"
# A task buffers a whole row group. Parquet's own 128 MB, checked only every hundred rows or more,
# is too much for a 1 GB JVM.
SMALL_BUFFERS: dict[str, Any] = {
    "parquet.block.size": 16 * 2**20,
    "parquet.page.size.row.check.min": 1,
    "parquet.page.size.row.check.max": 100,
}
# Vectors compress only if they repeat. Spark would then take them for small, and broadcast them.
AS_IN_MEMORY = {"compression": "none", "parquet.enable.dictionary#vector": False}


class Scratch:
    """Keeps them as Parquet in a folder, which outlives a lost executor. A notebook has no such
    folder, and there they are kept on executors' disks."""

    def __init__(self, storage: Storage, folder: str | None) -> None:
        self._storage = storage
        self._folder = folder
        self._numbers = itertools.count()
        self._persisted: list[DataFrame] = []

    def keep(self, rows: DataFrame) -> DataFrame:
        if self._folder is None and is_connect(rows.sparkSession):
            return self.checkpoint(rows)  # Each request would carry the whole plan so far.
        if self._folder is None:
            self._persisted.append(rows)
            return rows.persist(StorageLevel.DISK_ONLY)
        return write_and_reopen(rows, self._new_path())

    def checkpoint(self, rows: DataFrame) -> DataFrame:
        """Kept, and never computed again: for a loop, whose plans would otherwise grow with each
        round, and for rows that might come out differently. In a notebook on a cluster, two
        executors hold each. If both are lost, reading them fails."""
        if self._folder is not None:
            return self.keep(rows)
        local = is_local(rows.sparkSession)
        # A checkpoint remembers what Spark inferred of its columns, which can break a union.
        with with_setting(rows.sparkSession, "spark.sql.constraintPropagation.enabled", "false"):
            if not is_spark_3():
                level = StorageLevel.DISK_ONLY if local else StorageLevel.DISK_ONLY_2
                return rows.localCheckpoint(storageLevel=level)
            kept = rows.localCheckpoint()
        if not local:
            self._persisted.append(kept.persist(StorageLevel.DISK_ONLY_2))
            kept.count()
        return kept

    def keep_only(self, *results: DataFrame) -> list[DataFrame]:
        """In a notebook: compute and keep these, then free all that they were made from."""
        earlier, self._persisted = self._persisted, []
        kept = [self.checkpoint(rows) for rows in results]
        for rows in reversed(earlier):
            rows.unpersist()
        return kept

    def stream(self, rows: DataFrame) -> Iterator[dict[str, Any]]:
        """Compute the rows in parallel, then hand them to the driver in order."""
        if self._folder is None:
            (kept := self.keep(rows)).count()
            return (row.asDict() for row in kept.toLocalIterator())
        write_and_reopen(rows, path := self._new_path())
        return stored_rows(self._storage, path)

    def _new_path(self) -> str:
        return f"{self._folder}/kept-{next(self._numbers)}"


def write_and_reopen(rows: DataFrame, path: str) -> DataFrame:
    """`path` must be new."""
    options: dict[str, Any] = SMALL_BUFFERS | (AS_IN_MEMORY if "vector" in rows.columns else {})
    for attempt in range(1, ATTEMPTS + 1):
        try:
            rows.write.options(**options).parquet(path, "overwrite" if attempt > 1 else None)
            break
        except (Py4JJavaError, PySparkException) as error:
            # A cluster retries the task itself. A local master never does.
            local = is_local(rows.sparkSession)
            if not (local and attempt < ATTEMPTS and LOST_WORKER in str(error)):
                raise
            note("A Python worker died, perhaps for lack of memory. Doing this step again.")
    return rows.sparkSession.read.schema(rows.schema).parquet(literal(path))


def stored_rows(storage: Storage, folder: str) -> Iterator[dict[str, Any]]:
    """A Parquet folder's rows in order, a few at a time. Spark reads the largest file first."""
    for file in storage.children(folder):
        if file.name.endswith(".parquet"):
            with storage.local_copy(file.path) as path, pq.ParquetFile(path) as part:
                for batch in part.iter_batches(batch_size=256):
                    yield from batch.to_pylist()
