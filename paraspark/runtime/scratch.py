"""Results that are used more than once. Without this, each Spark action reruns their UDFs."""

import itertools

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from paraspark.runtime.storage import literal


class Scratch:
    """Keeps them as Parquet in a folder, which outlives a lost executor. A notebook has no such
    folder, and there they are kept on executors' disks."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._numbers = itertools.count()

    def keep(self, rows: DataFrame) -> DataFrame:
        if self._folder is None:
            return rows.persist(StorageLevel.DISK_ONLY)
        return write_and_reopen(rows, f"{self._folder}/kept-{next(self._numbers)}")


def write_and_reopen(rows: DataFrame, path: str) -> DataFrame:
    # A task buffers a whole row group; Parquet's 128 MB is too much of a 1 GB heap.
    rows.write.option("parquet.block.size", 16 * 2**20).parquet(path)
    return rows.sparkSession.read.schema(rows.schema).parquet(literal(path))
