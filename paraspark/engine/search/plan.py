"""How a search is cut into tasks of bounded memory and time.

The vectors that are searched (members) are split into shards. A shard holds several clusters that
lie close together, so that a query goes to few shards, or else one piece of an oversized cluster.
A shard with too many queries for one task has several lanes, each with all of its members.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from paraspark.engine.search.centres import (
    BLOCK_ROWS,
    Centres,
    Doubles,
    Integers,
    Matrix,
    as_matrix,
)

SHARD_MEMBERS = 30_000
BUCKET_MEMBERS = 500
# Comparisons for a task: some seconds of work, and enough to be worth starting one.
MOST_WORK = 1e9
LEAST_WORK = 5e7
# Bringing a query to a task takes as long as this many comparisons.
QUERY_WORK = 3_000

# Rows of the batch, the task that each goes to, and a member's cluster or a query's reach.
Routes = tuple[Integers, Integers, Integers]


@dataclass(frozen=True)
class Shards:
    """For each cluster: its expected `sizes`, its `first` shard and how many `pieces` it has."""

    centres: Centres
    sizes: Doubles
    first: Integers
    pieces: Integers

    @classmethod
    def of(cls, centres: Centres, sizes: Doubles) -> "Shards":
        pieces = np.ceil(np.maximum(sizes, 1) / SHARD_MEMBERS).astype(np.int64)
        first = np.zeros_like(pieces)
        count, room = 0, -1.0
        for cluster in _neighbouring_order(centres):
            if sizes[cluster] > room:
                count, room = count + pieces[cluster], SHARD_MEMBERS
            first[cluster] = count - pieces[cluster]
            room -= sizes[cluster]
        return cls(centres, sizes, first, pieces)

    def __len__(self) -> int:
        return int((self.first + self.pieces).max())

    def of_clusters(self, clusters: Integers) -> tuple[Integers, Integers]:
        """Every piece of each cluster: its place in `clusters`, and its shard."""
        places, pieces = _counted(self.pieces[clusters])
        return places, self.first[clusters[places]] + pieces


class Plan(Protocol):
    @property
    def tasks(self) -> int: ...

    def route(self, points: pa.RecordBatch, is_query: bool) -> Iterator[Routes]: ...

    def visited(self, vectors: Matrix, places: Integers, clusters: Integers) -> NDArray[np.bool_]:
        """Which of these `clusters` each query searches. `places` are as it was routed."""


@dataclass(frozen=True)
class ScopePlan:
    """For small scopes, each of which is searched in full. A scope is a hash, so it tells which
    of the `buckets` it is in, and a bucket stands for a cluster."""

    buckets: int
    tasks: int

    @classmethod
    def of(cls, members: int, *, cores: int) -> "ScopePlan":
        buckets = math.ceil(members / BUCKET_MEMBERS)
        return cls(buckets, min(buckets, max(cores, math.ceil(members / SHARD_MEMBERS))))

    def route(self, points: pa.RecordBatch, is_query: bool) -> Iterator[Routes]:
        buckets = points["scope"].to_numpy() % self.buckets
        yield np.arange(len(points)), buckets % self.tasks, buckets

    def visited(self, vectors: Matrix, places: Integers, clusters: Integers) -> NDArray[np.bool_]:
        return places[:, None] == clusters


@dataclass(frozen=True)
class ClusterPlan:
    """A query searches its nearest `probes` clusters. Each shard has its number of `lanes`."""

    shards: Shards
    probes: int
    lanes: Integers

    @classmethod
    def of(cls, shards: Shards, probes: int, visits: Doubles, *, cores: int) -> "ClusterPlan":
        """`visits` is the number of queries that each cluster can expect."""
        clusters, pieces = shards.of_clusters(np.arange(len(shards.centres)))
        per_piece = visits * shards.sizes / shards.pieces
        comparisons = np.bincount(pieces, per_piece[clusters], len(shards))
        queries = np.zeros(len(shards))
        np.maximum.at(queries, pieces, visits[clusters])
        work = comparisons + QUERY_WORK * queries
        budget = np.clip(work.sum() / (2 * cores), LEAST_WORK, MOST_WORK)
        return cls(shards, probes, np.maximum(np.round(work / budget), 1).astype(np.int64))

    @property
    def tasks(self) -> int:
        return int(self.lanes.sum())

    def route(self, points: pa.RecordBatch, is_query: bool) -> Iterator[Routes]:
        ids, vectors = points["id"].to_numpy(), as_matrix(points["vector"])
        if is_query:
            return self._route_queries(ids, vectors)
        if "cluster" in points.schema.names:
            return self._route_members(ids, points["cluster"].to_numpy().astype(np.int64))
        return self._route_members(ids, self.shards.centres.nearest(vectors))

    def visited(self, vectors: Matrix, places: Integers, clusters: Integers) -> NDArray[np.bool_]:
        return self.shards.centres.nearness(vectors, clusters) >= places[:, None]

    def _route_members(self, ids: Integers, clusters: Integers) -> Iterator[Routes]:
        shards = self.shards.first[clusters] + _scattered(ids) % self.shards.pieces[clusters]
        for rows, lanes in _in_blocks(*_counted(self.lanes[shards])):
            yield rows, self._task(shards[rows], lanes), clusters[rows]

    def _route_queries(self, ids: Integers, vectors: Matrix) -> Iterator[Routes]:
        count = len(self.shards)
        for start in range(0, len(ids), BLOCK_ROWS):
            nearness = self.shards.centres.nearness(vectors[start : start + BLOCK_ROWS])
            reach = self.shards.centres.reach(nearness, self.probes)
            queries, clusters = np.nonzero(nearness >= reach[:, None])
            places, pieces = self.shards.of_clusters(clusters)
            visited = np.zeros((len(reach), count), dtype=bool)
            visited[queries[places], pieces] = True
            for rows, shards in _in_blocks(*np.nonzero(visited)):
                lanes = _scattered(ids[start + rows]) % self.lanes[shards]
                yield start + rows, self._task(shards, lanes), reach[rows]

    def _task(self, shards: Integers, lanes: Integers) -> Integers:
        return (np.cumsum(self.lanes) - self.lanes)[shards] + lanes


def visits_of(centres: Centres, sample: Matrix, probes: int) -> Doubles:
    """The share of the sample that searches each cluster."""
    visits = np.zeros(len(centres))
    for start in range(0, len(sample), BLOCK_ROWS):
        nearness = centres.nearness(sample[start : start + BLOCK_ROWS])
        visits += (nearness >= centres.reach(nearness, probes)[:, None]).sum(axis=0)
    return visits / len(sample)


def _neighbouring_order(centres: Centres) -> Integers:
    if len(centres) < 3:
        return np.arange(len(centres))
    from scipy.cluster.hierarchy import leaves_list, ward  # Executors never need it.

    return leaves_list(ward(centres.grid))


def _counted(counts: Integers) -> tuple[Integers, Integers]:
    """(i, 0), (i, 1) … (i, counts[i] - 1) for each i, as two arrays."""
    places = np.repeat(np.arange(len(counts)), counts)
    return places, np.arange(len(places)) - (np.cumsum(counts) - counts)[places]


def _in_blocks(first: Integers, second: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Each route carries a copy of its vector, so only so many are made at a time."""
    size = 4 * BLOCK_ROWS
    return ((first[i : i + size], second[i : i + size]) for i in range(0, len(first), size))


def _scattered(ids: Integers) -> Integers:
    """Fibonacci hashing, since a file's kinds of row may repeat with any period."""
    return ((ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)).astype(
        np.int64
    )
