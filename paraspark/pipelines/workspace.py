"""Where a pipeline works, in a job or in a notebook."""

from dataclasses import dataclass

from pyspark.sql import SparkSession

from paraspark.progress import Progress
from paraspark.runtime.disk_storage import storage_of
from paraspark.runtime.scratch import Scratch
from paraspark.runtime.session import check_version
from paraspark.runtime.shipping import clear_after_dead_runs, ship_code
from paraspark.runtime.storage import Storage
from paraspark.steps.cache import TextCache


@dataclass(frozen=True)
class Workspace:
    spark: SparkSession
    progress: Progress
    scratch: Scratch
    cache: TextCache
    storage: Storage

    @classmethod
    def open(
        cls, spark: SparkSession, progress: Progress, *, cache: str | None, scratch: str | None
    ) -> "Workspace":
        """Sends paraspark to the executors, and checks the cache."""
        check_version(spark)
        storage = storage_of(spark)
        kept = Scratch(storage, scratch)
        texts = TextCache(storage, kept, storage.qualify(cache) if cache else None)
        clear_after_dead_runs(spark)
        ship_code(spark)
        if texts.root:
            texts.check_writable(spark)
        return cls(spark, progress, kept, texts, storage)
