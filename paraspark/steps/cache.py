"""Costly results for each text, in append-only Parquet.

    CACHE/KIND/v1/MAKER/SEGMENT/part-*.parquet

A run only adds segments, under new names, and a segment counts once its `_finished` file lists
its parts. So a killed run leaves nothing that is read, and runs need no lock: two that compute
the same text store it twice, and readers take one copy.
"""

import json
import math
import re
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.progress import note
from paraspark.runtime.probing import require_shared
from paraspark.runtime.scratch import Scratch, write_and_reopen
from paraspark.runtime.storage import REFUSALS, Entry, Storage, literal, reason_of, shown
from paraspark.steps.texts import TEXTS_PER_TASK, balanced
from paraspark.stopping import on_stop

FORMAT = "v1"
FINISHED = "_finished"
USED = "_used"
KINDS = ("embeddings", "translations", "verdicts")
SEGMENT = re.compile(r"\d{8}T\d{6}-[0-9a-f]{12}")
DAY_SECONDS = 86_400
# An unfinished segment younger than this may belong to a run that is still at work.
ABANDONED_SECONDS = DAY_SECONDS

Step = Callable[[DataFrame], DataFrame]
Watch = Callable[[DataFrame], Callable[[int], None]]


@dataclass(frozen=True)
class CacheHits:
    """`rows` has `key` and the results. `computed` of the `texts` were not in the cache."""

    rows: DataFrame
    texts: int
    computed: int


@dataclass(frozen=True)
class TextCache:
    """With no `root`, results last only as long as the run."""

    storage: Storage
    scratch: Scratch
    root: str | None = None

    def check_writable(self, spark: SparkSession) -> None:
        probe = f"{self.root}/.probe-{uuid.uuid4().hex}"
        try:
            self.storage.write_text(probe, "")
            require_shared(spark, [probe])
        except REFUSALS as error:
            root = shown(str(self.root))
            raise UserError(f"--cache {root} can't be written: {reason_of(error)}") from None
        finally:
            self.storage.delete(probe)

    def look_up(
        self,
        texts: DataFrame,
        compute: Step,
        *,
        kind: str,
        maker: str,
        columns: str,
        chunk: int,
        per_task: int = TEXTS_PER_TASK,
        watch: Watch | None = None,
    ) -> CacheHits:
        """Results for the distinct `key` and `text` of `texts`.

        `compute` turns the missing ones into rows of `key` and `columns` (a schema), `chunk`
        texts at a time: that is the most work that a crash loses. `watch` is shown the missing
        texts, and what it returns is told how many are done.
        """
        folder = f"{self.root}/{kind}/{FORMAT}/{maker}"
        stored = self._stored(texts, folder, columns) if self.root else None
        if stored is None:
            texts = texts.withColumn("segment", F.lit(None).cast("string"))
        else:
            newest = stored.groupBy("key").agg(F.max("segment").alias("segment"))
            texts = texts.join(newest, on="key", how="left")
        texts = self.scratch.keep(texts)
        # A row for each segment.
        counts: dict[str | None, int] = dict(texts.groupBy("segment").count().collect())
        missing = counts.pop(None, 0)
        parts = [texts.sparkSession.createDataFrame([], f"key binary, {columns}")]
        if stored is not None and counts:
            for segment in counts:
                self._mark_used(f"{folder}/{segment}")
            hits = texts.select("key", "segment").dropna()
            parts = [stored.join(hits, on=["key", "segment"], how="semi").drop("segment")]
            note(f"{sum(counts.values()):,} from the cache, {missing:,} new")
        new = texts.where(F.col("segment").isNull()).drop("segment")
        chunks = math.ceil(missing / chunk) if self.root or watch else min(missing, 1)
        tell = watch(new) if watch and missing else None
        for number in range(chunks):
            share = new.where(F.pmod(F.xxhash64("key"), F.lit(chunks)) == number)
            results = compute(balanced(share, math.ceil(missing / chunks), per_task))
            parts.append(
                self._append(results, folder) if self.root else self._kept(results, now=bool(tell))
            )
            if tell:
                tell(missing * (number + 1) // chunks)
        used = parts if counts or not missing else parts[1:]
        return CacheHits(
            reduce(lambda a, b: a.unionByName(b), used), missing + sum(counts.values()), missing
        )

    def _mark_used(self, segment: str) -> None:
        """Where a file's time can't be set, as on S3, a new file tells it."""
        before = self.storage.entry(marker := f"{segment}/{FINISHED}")
        self.storage.touch(marker)
        if before and self.storage.entry(marker) == before:
            with suppress(*REFUSALS):
                self.storage.write_text(f"{segment}/{USED}", "")

    def _kept(self, results: DataFrame, *, now: bool) -> DataFrame:
        kept = self.scratch.keep(results)
        if now:  # A notebook would compute them only when they are first read.
            kept.count()
        return kept

    def _stored(self, texts: DataFrame, folder: str, columns: str) -> DataFrame | None:
        whole = [s.path for s in self.storage.children(folder) if s.is_folder and self._is_whole(s)]
        reader = texts.sparkSession.read.schema(f"key binary, {columns}, segment string")
        return reader.parquet(*map(literal, whole)) if whole else None

    def _parts(self, segment: str) -> dict[str, int]:
        files = self.storage.children(segment)
        return {file.name: file.size for file in files if file.name.endswith(".parquet")}

    def _is_whole(self, segment: Entry) -> bool:
        marker = f"{segment.path}/{FINISHED}"
        if self.storage.entry(marker) is None:
            return False
        if self.storage.read_text(marker) == json.dumps(self._parts(segment.path)):
            return True
        note(f"Passing over {shown(segment.path)}: its files are not as they were written.")
        return False

    def _append(self, results: DataFrame, folder: str) -> DataFrame:
        name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:12]}"
        with on_stop(partial(self.storage.delete, segment := f"{folder}/{name}")):
            written = write_and_reopen(results.withColumn("segment", F.lit(name)), segment)
        self.storage.write_text(f"{segment}/{FINISHED}", json.dumps(self._parts(segment)))
        return written.drop("segment")


def prune(storage: Storage, root: str, *, unused_seconds: float) -> tuple[int, int]:
    """Delete the segments that no run has used for that long. Returns their count and bytes."""
    count = size = 0
    for kind in KINDS:
        for segment in storage.glob(f"{literal(root)}/{kind}/{FORMAT}/*/*"):
            if not (segment.is_folder and SEGMENT.fullmatch(segment.name)):
                continue
            files = storage.files(segment.path)
            marker = [file for file in files if file.name in (FINISHED, USED)]
            # On S3, a folder's time is always now.
            idle = time.time() - max(entry.modified for entry in marker or files or [segment])
            if idle >= max(unused_seconds, 0 if marker else ABANDONED_SECONDS):
                storage.delete(f"{segment.path}/{FINISHED}")  # First, so that no half is read.
                storage.delete(segment.path)
                count, size = count + 1, size + sum(file.size for file in files)
    return count, size
