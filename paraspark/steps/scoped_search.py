"""A search within scopes. Small ones are compared in full, and large ones share the clusters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from paraspark.runtime.capacity import tasks_for
from paraspark.search.centres import BLOCK_ROWS, EVERY_CLUSTER, Centres, Index
from paraspark.search.plan import SHARD_MEMBERS
from paraspark.search.shard import NeighbourLimits, Shard
from paraspark.steps import neighbours
from paraspark.steps.neighbours import Neighbours, Points, Search
from paraspark.steps.search import FOUND, as_matrix, best_of

LARGEST_SMALL_SCOPE = SHARD_MEMBERS
POINTS_PER_TASK = 100_000


def find(search: Search, recall: float, index: Index | None = None) -> Neighbours:
    """With an `index`, the members have their `cluster` in it."""

    def run(part: Search) -> Neighbours:
        return part.by_index(index) if index else part.run(recall)

    queries, members = search.queries.rows, search.members.rows
    is_small = search.queries.count * search.members.count <= neighbours.EXACT_COMPARISONS
    if "scope" not in members.columns or (is_small and not index):
        return run(search)
    members = members.join(queries.select("scope"), on="scope", how="semi")
    sizes = (points.groupBy("scope").count() for points in (queries, members))
    large = next(sizes).union(next(sizes)).where(F.col("count") > LARGEST_SMALL_SCOPE)
    is_large = F.col("scope").isin(sorted({scope for scope, _ in large.collect()}))
    few = replace(search, queries=Points(queries.where(~is_large), search.queries.count))
    found = _in_full(replace(few, members=Points(members.where(~is_large), search.members.count)))
    if not (many := Points.of(queries.where(is_large))).count:
        return found
    others = Points.of(search.members.rows.where(is_large))
    return found.joined(run(replace(search, queries=many, members=others)))


def _in_full(search: Search) -> Neighbours:
    one_more = replace(search.limits, count=search.limits.count + 1)

    def compare(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for whole in _whole_scopes(batches):
            yield from _compared(whole, one_more)

    queries, members = (
        points.rows.select("scope", "id", "vector", F.lit(is_query).alias("is_query"))
        for points, is_query in ((search.queries, True), (search.members, False))
    )
    tasks = tasks_for(members, search.queries.count + search.members.count, POINTS_PER_TASK)
    ordered = queries.union(members).repartition(tasks, "scope").sortWithinPartitions("scope")
    best = search.scratch.keep(best_of(ordered.mapInArrow(compare, FOUND), one_more.count))
    return Neighbours.of_ranked(best, search.limits.count, 1, 1)


def _whole_scopes(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """From rows in order of scope: a scope, or several that have about a block between them."""
    held: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        held.append(batch)
        if held[0]["scope"][0] == batch["scope"][-1]:
            continue
        rows = pa.concat_batches(held)
        starts = np.unique(rows["scope"].to_numpy(), return_index=True)[1]
        cuts = [*starts[np.unique(starts // BLOCK_ROWS, return_index=True)[1]], starts[-1]]
        yield from (rows[start:end] for start, end in pairwise(cuts) if start < end)
        held = [rows[starts[-1] :]]
    if held:
        yield pa.concat_batches(held)


def _compared(rows: pa.RecordBatch, limits: NeighbourLimits) -> Iterator[pa.RecordBatch]:
    asks = rows["is_query"].to_numpy(zero_copy_only=False)
    if asks.all():
        return
    ids, scopes, vectors = (
        rows["id"].to_numpy(),
        rows["scope"].to_numpy(),
        as_matrix(rows["vector"]),
    )
    one_cluster = np.zeros((~asks).sum(), np.int64)
    shard = Shard(Centres.of(vectors[:1]), ids[~asks], one_cluster, vectors[~asks], scopes[~asks])
    for block in np.array_split(np.flatnonzero(asks), 1 + asks.sum() // BLOCK_ROWS):
        reach = np.full(len(block), EVERY_CLUSTER)
        if len(block):
            found = shard.search(ids[block], reach, vectors[block], limits, scopes[block])
            yield from map(pa.record_batch, found)
