"""The engine on Spark: DataFrames, and the models on executors."""

import itertools
import math
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike
from py4j.protocol import Py4JJavaError
from pyspark import StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress, note
from paraspark.core.storage import is_remote, literal, shown
from paraspark.engine.base import (
    BATCH_ROWS,
    ROWS_PER_FILE,
    BatchFunction,
    Engine,
    Find,
    Rows,
    Schema,
    arrow_schema,
    as_arrow,
    as_pandas,
)
from paraspark.engine.search.plan import Plan
from paraspark.engine.search.shard import FOUND, NeighbourLimits, search
from paraspark.engine.spark.hadoop import HadoopStorage, storage_of
from paraspark.engine.spark.portable import (
    as_spark_knows,
    cores,
    in_partitions,
    is_connect,
    is_dynamic,
    is_spark_3,
    parallelism,
    possible_cores,
    setting,
    threads_per_task,
    with_setting,
)
from paraspark.engine.spark.session import check_version, is_local, use_this_python
from paraspark.engine.spark.shipping import (
    clear_after_dead_runs,
    find_shipped,
    ship_code,
    ship_folder,
)
from paraspark.model.encoder.runtime import cuda_device

ATTEMPTS = 3
LOST_WORKER = "Python worker exited unexpectedly"
PAIRS_PER_TASK = 100_000
MOST_LISTED_VALUES = 5_000
# A generated id's low bits count the rows of its partition, and its high bits are the partition.
ROW_BITS = 33
# A task buffers a whole row group. Parquet's own 128 MB, checked only every hundred rows or more,
# is too much for a 1 GB JVM.
SMALL_BUFFERS: dict[str, Any] = {
    "parquet.block.size": 16 * 2**20,
    "parquet.page.size.row.check.min": 1,
    "parquet.page.size.row.check.max": 100,
}
# Vectors compress only if they repeat. Spark would then take them for small, and broadcast them.
AS_IN_MEMORY = {"compression": "none", "parquet.enable.dictionary#vector": False}


class SparkEngine(Engine):
    """A job keeps rows as Parquet in its `scratch` folder, which outlives a lost executor. A
    notebook has no such folder, and keeps them on executors' disks, unless those come and go."""

    name = "spark"
    few_pairs = 300

    def __init__(
        self,
        spark: SparkSession,
        progress: Progress | None = None,
        cache: str | None = None,
        scratch: str | None = None,
    ) -> None:
        check_version(spark)
        super().__init__(storage_of(spark), progress or Progress(), cache)
        self.spark, self.threads = spark, threads_per_task(spark)
        use_this_python(spark)
        clear_after_dead_runs(spark)
        ship_code(spark)
        scratch = scratch or self._session_folder()
        self._paths = (f"{scratch}/kept-{n}" for n in itertools.count()) if scratch else None
        self._persisted: list[DataFrame] = []
        self.check_cache()

    def _session_folder(self) -> str | None:
        """A new folder that lasts as long as the session, where dynamic allocation would take an
        executor's rows away with it."""
        if is_connect(self.spark) or is_local(self.spark) or not is_dynamic(self.spark):
            return None
        storage = HadoopStorage(self.spark)
        named = self.spark.sparkContext.getCheckpointDir() or self.cache
        folder = f"{named or storage.home()}/.paraspark-{uuid.uuid4().hex}"
        try:
            if not (named or is_remote(folder)):
                raise FileNotFoundError("the default file system is each node's own disk")
            storage.make_temporary_folder(folder)
        except OSError as error:
            if not setting(self.spark, "spark.dynamicAllocation.cachedExecutorIdleTimeout", ""):
                return None  # Then an executor that holds rows stays.
            raise UserError(
                f"With dynamic allocation, results need a folder that every node reaches, and "
                f"{error}. Give cache=, or call spark.sparkContext.setCheckpointDir."
            ) from None
        self.require_shared(folder)
        return folder

    @property
    def cores(self) -> int:  # type: ignore[override]
        return cores(self.spark)

    @property
    def possible_cores(self) -> int:
        return possible_cores(self.spark)

    def map(self, rows: Rows, function: BatchFunction, schema: Schema) -> Rows:
        def each(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            parts = (b.slice(n, BATCH_ROWS) for b in batches for n in range(0, len(b), BATCH_ROWS))
            for part in parts:
                yield from as_arrow(function(as_pandas(part)), schema).to_batches()

        return rows.mapInArrow(each, from_arrow_schema(arrow_schema(schema)))

    def map_pairs(
        self, pairs: Rows, texts: Rows, on: str, function: BatchFunction, schema: Schema, count: int
    ) -> Rows:
        # One small file would be one task, if Spark then broadcasts the texts.
        pairs = pairs.repartition(self._tasks(count, PAIRS_PER_TASK), "row")
        for side in "12":
            pairs = self.join(
                pairs, texts.toDF(*(name + side for name in texts.columns)), on + side
            )
        # A model remembers the texts that it has just read.
        return self.map(pairs.sortWithinPartitions(on + "1"), function, schema)

    def chunks(self, texts: Rows, count: int, chunks: int, per_task: int) -> Iterator[Rows]:
        """Dealt to tasks like cards, longest first. Adaptive execution goes by bytes, and would
        hand hours of encoding to one core."""
        for number in range(chunks):
            tasks = self._tasks(math.ceil(count / chunks), per_task)
            share = texts.where(F.pmod(F.xxhash64("text"), F.lit(chunks)) == number)
            ordered = share.sortWithinPartitions(F.length("text").desc(), "text")
            place = F.monotonically_increasing_id().bitwiseAND(2**ROW_BITS - 1)
            task = F.pmod(place + F.spark_partition_id(), F.lit(tasks))
            yield in_partitions(ordered.withColumn("task", task), tasks, F.col("task")).drop("task")

    def _tasks(self, count: int, per_task: int) -> int:
        """Whole waves of tasks, so that no core idles at the end."""
        waves = max(1, math.ceil(count / per_task / self.cores))
        return min(max(count, 1), self.cores * waves)

    def nearest(
        self, queries: Rows, members: Rows, plan: Plan, limits: NeighbourLimits
    ) -> pd.DataFrame:
        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            held = []
            for batch in batches:  # The members come first.
                count = len(batch) - batch["is_query"].true_count
                held.append(batch.slice(0, count))
                if count < len(batch):
                    whole, asking = pa.Table.from_batches(held), chain([batch[count:]], batches)
                    yield from search(plan, whole, asking, limits) if len(whole) else ()

        routed = _routed(members, plan, False).union(_routed(queries, plan, True))
        tasks = in_partitions(routed, plan.tasks, F.col("task")).sortWithinPartitions("is_query")
        found = tasks.mapInArrow(run, from_arrow_schema(arrow_schema(FOUND)))
        best_first = Window.partitionBy("query").orderBy(F.desc("similarity"), "member")
        ranked = found.withColumn("rank", F.row_number().over(best_first))
        return self.collect(ranked.where(F.col("rank") <= limits.count).drop("rank"))

    def types(self, rows: Rows) -> dict[str, str]:
        return dict(rows.dtypes)

    def count(self, rows: Rows) -> int:
        return int(rows.count())

    def select(self, rows: Rows, /, *names: str, **renamed: str) -> Rows:
        return rows.select(*names, *renamed.values()).toDF(*names, *renamed)

    def cast(self, rows: Rows, /, **kinds: str) -> Rows:
        return rows.withColumns({name: F.col(name).cast(kind) for name, kind in kinds.items()})

    def where(self, rows: Rows, column: str, values: ArrayLike) -> Rows:
        if len(wanted := np.unique(values)) > MOST_LISTED_VALUES:
            listed = self.upload(pd.DataFrame({column: wanted}), {column: "bigint"})
            return rows.join(listed, on=column, how="semi")
        # As SQL it takes one call to Java, and not one for each value.
        return rows.where(f"{column} IN ({', '.join(map(repr, wanted.tolist())) or 'NULL'})")

    def join(self, rows: Rows, known: Rows, on: str, how: str = "inner") -> Rows:
        return rows.join(known, on=on, how=how)

    def concat(self, *parts: Rows) -> Rows:
        return reduce(lambda first, second: first.unionByName(second), parts)

    def group(self, rows: Rows, /, *on: str, **aggregates: str) -> Rows:
        if not aggregates:
            return rows.select(*on).distinct()
        calls = {"count": "count(*)", "list": "collect_list({})"}
        wanted = (calls.get(how, how + "({})").format(name) for name, how in aggregates.items())
        return rows.groupBy(*on).agg(*map(F.expr, wanted)).toDF(*on, *aggregates)

    def sort(self, rows: Rows, *by: str, count: int) -> Rows:
        files = math.ceil(count / ROWS_PER_FILE)
        parts = rows.repartitionByRange(files, *by) if files > 1 else rows.repartition(1)
        return parts.sortWithinPartitions(*by)

    def map_few(
        self, rows: Rows, function: BatchFunction, schema: Schema, count: int
    ) -> pd.DataFrame:
        """A worker takes seconds to start, so a job on this machine does without. A cluster's
        driver may lack room for a model, and a notebook would keep it."""
        if self._paths and is_local(self.spark):
            return super().map_few(rows, function, schema, count)
        return self.collect(self.map(rows.coalesce(1), function, schema), count)

    def keep(self, rows: Rows) -> Rows:
        """In a notebook on a cluster, two executors hold each part. If both are lost, reading it
        fails: computed again, a caller's rows might come out differently."""
        if self._paths:
            return self.write(rows, next(self._paths))
        local = is_local(self.spark)
        # A checkpoint remembers what Spark inferred of its columns, which can break a union.
        with with_setting(self.spark, "spark.sql.constraintPropagation.enabled", "false"):
            if not is_spark_3():
                level = StorageLevel.DISK_ONLY if local else StorageLevel.DISK_ONLY_2
                return rows.localCheckpoint(storageLevel=level)
            kept = rows.localCheckpoint()
        if not local:
            self._persisted.append(kept.persist(StorageLevel.DISK_ONLY_2))
            kept.count()
        return kept

    def keep_only(self, *results: DataFrame) -> list[DataFrame]:
        earlier, self._persisted = self._persisted, []
        kept = [self.keep(rows) for rows in results]
        for rows in reversed(earlier):
            rows.unpersist()
        return kept

    def collect(self, rows: Rows, limit: int | None = None) -> pd.DataFrame:
        """As blocks of Arrow, a partition at a time, so that they need not fit in Java's heap."""

        def packed(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            return (pa.record_batch({"block": [_as_bytes(b)]}) for b in filter(len, batches))

        if limit:
            return pd.DataFrame(rows.head(limit), columns=rows.columns, dtype=object)
        # The shuffle has all partitions computed at once.
        blocks = rows.mapInArrow(packed, "block binary").hint("rebalance").toLocalIterator()
        tables = [pa.ipc.open_stream(block).read_all() for (block,) in blocks]
        return as_pandas(pa.concat_tables(tables or [arrow_schema(self.types(rows)).empty_table()]))

    def from_arrow(self, table: pa.Table) -> Rows:
        def unpacked(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for block in (block for batch in batches for block in batch["block"]):
                yield from pa.ipc.open_stream(block.as_buffer())

        parts = [table.slice(i, ROWS_PER_FILE) for i in range(0, len(table) or 1, ROWS_PER_FILE)]
        if self._paths is None:
            blocks = self.spark.createDataFrame([(_as_bytes(p),) for p in parts], "block binary")
            return blocks.mapInArrow(unpacked, from_arrow_schema(table.schema))
        folder = next(self._paths)
        for number, part in enumerate(parts):
            with self.storage.new_file(f"{folder}/part-{number:05}.parquet") as path:
                pq.write_table(part, path)
        return self.read([folder], table.schema)

    def read(
        self, folders: Sequence[str], schema: pa.Schema | None = None, keys: Rows = None
    ) -> Rows:
        reader = self.spark.read
        if schema is not None:
            reader = reader.schema(from_arrow_schema(schema, prefer_timestamp_ntz=True))
        rows = reader.parquet(*(literal(as_spark_knows(folder)) for folder in folders))
        return rows if keys is None else rows.join(keys, on=keys.columns[0], how="semi")

    def write(self, rows: Rows, folder: str) -> Rows:
        folder = as_spark_knows(folder)
        options = SMALL_BUFFERS | (AS_IN_MEMORY if "vector" in rows.columns else {})
        for attempt in range(1, ATTEMPTS + 1):
            try:
                rows.write.options(**options).parquet(folder, "overwrite" if attempt > 1 else None)
                break
            except (Py4JJavaError, PySparkException) as error:
                # A cluster retries the task itself. A local master never does.
                if not (is_local(self.spark) and attempt < ATTEMPTS and LOST_WORKER in str(error)):
                    raise
                note("A Python worker died, perhaps for lack of memory. Doing this step again.")
        return self.spark.read.schema(rows.schema).parquet(literal(folder))

    def ship(self, folders: Mapping[Path, str]) -> Find:
        shipped = {path: ship_folder(self.spark, path, key=key) for path, key in folders.items()}
        return partial(find_shipped, shipped)

    def require(self, problem: Callable[[], str | None], *, once: bool = False) -> None:
        tasks = 1 if once else parallelism(self.spark)
        probes = self.spark.range(0, tasks, 1, tasks)
        found = self.map(probes, lambda _: pd.DataFrame({"said": [problem()]}), {"said": "string"})
        for message in filter(None, (said for (said,) in found.collect())):
            raise UserError(f"On an executor: {message}")

    def require_shared(self, *paths: str) -> None:
        """On a cluster, an executor would write its rows to its own disk, and they would be
        lost."""
        on_disk = [shown(path) for path in paths if not is_remote(path)]

        def unseen() -> str | None:
            missing = [path for path in on_disk if not Path(path).exists()]
            advice = "Use a Hadoop URI, or a disk that every node mounts at the same place."
            return f"{missing[0]} is only on the driver's disk. {advice}" if missing else None

        if on_disk and not is_local(self.spark):
            self.require(unseen)

    @staticmethod
    def device_for(device: str) -> str:
        """The GPU that Spark gave this task, if it schedules them."""
        context = TaskContext.get()
        gpus = context.resources().get("gpu") if context and device == "cuda" else None
        return cuda_device(gpus.addresses[0]) if gpus else device


def _as_bytes(rows: pa.Table | pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as stream:
        stream.write(rows)
    return bytes(sink.getvalue())


def _routed(points: DataFrame, plan: Plan, is_query: bool) -> DataFrame:
    """A copy of each point for each of its tasks."""

    def route(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            for rows, tasks, places in plan.route(batch, is_query):
                own = {name: batch[name].take(rows) for name in ("id", "vector", "scope")}
                yield pa.record_batch(own | {"task": tasks, "place": places})

    schema = "id bigint, vector binary, scope bigint, task bigint, place bigint"
    return points.mapInArrow(route, schema).withColumn("is_query", F.lit(is_query))
