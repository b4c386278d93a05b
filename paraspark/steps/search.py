"""Each query's nearest members, on executors. Both have an integer `id` and a packed `vector`.

If they have a `scope`, a query finds only the members of its own. Members may know their `cluster`.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from paraspark.model.packing import unpack
from paraspark.runtime.portable import in_partitions
from paraspark.runtime.shipping import Shared, share
from paraspark.search.centres import Centres
from paraspark.search.grid import Integers, Matrix
from paraspark.search.plan import Plan
from paraspark.search.shard import NeighbourLimits, Shard

# `place` is a member's cluster, or a query's reach.
ROUTED = "task int, is_query boolean, id bigint, place bigint, vector binary, scope bigint"
FOUND = "query bigint, member bigint, similarity double, cluster bigint"


def nearest(
    queries: DataFrame, members: DataFrame, plan: Plan, limits: NeighbourLimits
) -> DataFrame:
    """`query`, `member`, `similarity`, the member's `cluster`, and `rank`, from 1 for the best."""
    shared = share(queries.sparkSession, plan)
    scoped = "scope" in members.columns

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
        whole = pa.concat_batches(held)
        held.clear()
        shard = Shard(shared.value.shards.centres, *_arrays(whole), scopes(whole))
        del whole
        for asked in chain([batch.slice(count)], batches):
            yield from map(pa.record_batch, shard.search(*_arrays(asked), limits, scopes(asked)))

    def scopes(batch: pa.RecordBatch) -> Integers | None:
        return batch["scope"].to_numpy() if scoped else None

    routed = _routed(members, shared, is_query=False).union(_routed(queries, shared, is_query=True))
    tasks = in_partitions(routed, plan.tasks, F.col("task")).sortWithinPartitions("is_query")
    return best_of(tasks.drop("task").mapInArrow(search, FOUND), limits.count)


def best_of(candidates: DataFrame, count: int) -> DataFrame:
    """Each query's `count` most similar, with their `rank`."""
    best_first = Window.partitionBy("query").orderBy(F.desc("similarity"), "member")
    ranked = candidates.withColumn("rank", F.row_number().over(best_first))
    return ranked.where(F.col("rank") <= count)


def _routed(points: DataFrame, plan: Shared[Plan], *, is_query: bool) -> DataFrame:
    known = ["cluster"] if "cluster" in points.columns and not is_query else []

    def route(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            ids, vectors = batch["id"].to_numpy(), as_matrix(batch["vector"])
            if is_query:
                routes = plan.value.route_queries(ids, vectors)
            else:
                clusters = batch["cluster"].to_numpy().astype(np.int64) if known else None
                routes = plan.value.route_members(ids, vectors, clusters)
            for rows, tasks, places in routes:
                yield pa.record_batch(
                    {
                        "task": tasks.astype(np.int32),
                        "is_query": np.full(len(rows), is_query),
                        "id": ids[rows],
                        "place": places,
                        "vector": batch["vector"].take(rows),
                        "scope": batch["scope"].take(rows),
                    }
                )

    scope = F.col("scope") if "scope" in points.columns else F.lit(0).cast("bigint")
    return points.select("id", "vector", scope.alias("scope"), *known).mapInArrow(route, ROUTED)


def with_nearest_centre(points: DataFrame, centres: Centres) -> DataFrame:
    """Add `cluster`."""
    shared = share(points.sparkSession, centres)

    @F.pandas_udf("int")  # type: ignore[call-overload]
    def cluster(vectors: pd.Series) -> pd.Series:
        return pd.Series(shared.value.nearest(unpack(vectors)) if len(vectors) else [], dtype="i4")

    return points.withColumn("cluster", cluster("vector"))


def _arrays(batch: pa.RecordBatch) -> tuple[Integers, Integers, Matrix]:
    return batch["id"].to_numpy(), batch["place"].to_numpy(), as_matrix(batch["vector"])


def as_matrix(packed: pa.Array) -> Matrix:
    """Packed vectors, of which there is at least one, without a Python object for each."""
    width = len(packed[0].as_py())
    even = packed.cast(pa.binary(width))
    values = np.frombuffer(even.buffers()[1], "<f4", len(even) * width // 4, even.offset * width)
    return values.reshape(len(even), -1)
