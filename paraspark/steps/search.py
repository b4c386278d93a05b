"""Each query's nearest members, on executors. Both have an integer `id` and a packed `vector`."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from paraspark.search.grid import Integers, Matrix
from paraspark.search.plan import Plan
from paraspark.search.shard import NeighbourLimits, Shard

# `place` is a member's cluster, or a query's reach.
ROUTED = "task int, is_query boolean, id bigint, place bigint, vector binary"
FOUND = "query bigint, member bigint, similarity double, cluster bigint"


def nearest(
    queries: DataFrame, members: DataFrame, plan: Plan, limits: NeighbourLimits
) -> DataFrame:
    """`query`, `member`, `similarity`, the member's `cluster`, and `rank`, from 1 for the best."""
    shared = queries.sparkSession.sparkContext.broadcast(plan)

    def search(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        held = []
        for batch in batches:
            count = len(batch) - batch["is_query"].true_count
            held += [batch.slice(0, count)] if count else []
            if count < len(batch):
                break
        else:
            return  # No queries came.
        if not held:
            return
        shard = Shard(shared.value.shards.centres, *_arrays(pa.concat_batches(held)))
        held.clear()
        for asked in chain([batch.slice(count)], batches):
            yield from map(pa.record_batch, shard.search(*_arrays(asked), limits))

    routed = _routed(members, shared, is_query=False).union(_routed(queries, shared, is_query=True))
    tasks = routed.repartitionById(plan.tasks, "task").sortWithinPartitions("is_query")
    candidates = tasks.drop("task").mapInArrow(search, FOUND)
    best_first = Window.partitionBy("query").orderBy(F.desc("similarity"), "member")
    ranked = candidates.withColumn("rank", F.row_number().over(best_first))
    return ranked.where(F.col("rank") <= limits.count)


def _routed(points: DataFrame, plan: Broadcast[Plan], *, is_query: bool) -> DataFrame:
    def route(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        routes = plan.value.route_queries if is_query else plan.value.route_members
        for batch in filter(len, batches):
            ids = batch["id"].to_numpy()
            for rows, tasks, places in routes(ids, as_matrix(batch["vector"])):
                yield pa.record_batch(
                    {
                        "task": tasks.astype(np.int32),
                        "is_query": np.full(len(rows), is_query),
                        "id": ids[rows],
                        "place": places,
                        "vector": batch["vector"].take(rows),
                    }
                )

    return points.select("id", "vector").mapInArrow(route, ROUTED)


def _arrays(batch: pa.RecordBatch) -> tuple[Integers, Integers, Matrix]:
    return batch["id"].to_numpy(), batch["place"].to_numpy(), as_matrix(batch["vector"])


def as_matrix(packed: pa.Array) -> Matrix:
    """Packed vectors, of which there is at least one, without a Python object for each."""
    width = len(packed[0].as_py())
    even = packed.cast(pa.binary(width))
    values = np.frombuffer(even.buffers()[1], "<f4", len(even) * width // 4, even.offset * width)
    return values.reshape(len(even), -1)
