"""What steps are given to work with, in a job or in a notebook."""

from typing import Any

from pyspark.sql import SparkSession

from paraspark.progress import Progress
from paraspark.runtime.scratch import Scratch
from paraspark.runtime.storage import Storage
from paraspark.settings import Settings
from paraspark.steps.cache import TextCache


class Workspace:
    """`facts` go into a job's `run.json`."""

    def __init__(
        self, spark: SparkSession, settings: Settings, progress: Progress, scratch: str | None
    ) -> None:
        self.spark = spark
        self.settings = settings
        self.progress = progress
        self.storage = Storage(spark)
        self.scratch = Scratch(self.storage, scratch)
        cache = self.storage.qualify(settings.cache) if settings.cache else None
        self.cache = TextCache(self.storage, self.scratch, cache)
        self.facts: dict[str, Any] = {"models": {}, "rows": {}, "texts": {}}
