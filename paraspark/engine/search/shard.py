"""One task's part of a search: blocked matrix products against the members that it holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from paraspark.engine.search.centres import (
    Doubles,
    Integers,
    Matrix,
    as_matrix,
    cosines_between,
    fine,
)
from paraspark.engine.search.plan import Plan

BLOCK_PRODUCTS = 2_000_000
BLOCK_CANDIDATES = 500_000
# Far more than float32's rounding moves a cosine.
TOLERANCE = 1e-4
FOUND = {"query": "bigint", "member": "bigint", "similarity": "double", "cluster": "bigint"}


@dataclass(frozen=True)
class NeighbourLimits:
    """For each query, its best `count` members at or above `similarity`. Of equals, the earliest.

    In a search of a corpus against `itself`, a query is not its own neighbour.
    """

    count: int
    similarity: float
    itself: bool


Batch = Any  # An Arrow table, or a batch of one.


def search(
    plan: Plan, members: Batch, queries: Iterable[Batch], limits: NeighbourLimits
) -> Iterator[pa.RecordBatch]:
    """FOUND, for points with `id`, `vector`, `scope` and the `place` that the plan gave them. A
    query finds only the members of its own scope."""
    shard = _Shard(*_arrays(members))
    for ids, places, scopes, vectors in map(_arrays, filter(len, queries)):
        visited = plan.visited(vectors, places, shard.clusters)
        for block in _blocks(visited.sum(axis=1) * limits.count):
            yield from shard.best(ids[block], vectors[block], visited[block], limits, scopes[block])


def _arrays(points: Batch) -> tuple[Any, ...]:
    numbers = (points[name].to_numpy() for name in ("id", "place", "scope"))
    return *numbers, as_matrix(points["vector"])


class _Shard:
    def __init__(self, ids: Integers, clusters: Integers, scopes: Integers, vectors: Matrix):
        order = np.lexsort((ids, clusters))
        self._ids, self._of_member, self._vectors = ids[order], clusters[order], vectors[order]
        self._scopes, self._fine = scopes[order], fine(self._vectors)
        self.clusters, starts = np.unique(self._of_member, return_index=True)
        self._spans = list(zip(starts, [*starts[1:], len(ids)], strict=True))

    def best(
        self,
        ids: Integers,
        vectors: Matrix,
        visited: NDArray[np.bool_],
        limits: NeighbourLimits,
        scopes: Integers,
    ) -> Iterator[pa.RecordBatch]:
        if candidates := list(self._candidates(ids, vectors, visited, limits, scopes)):
            queries, members, similarity = map(np.concatenate, zip(*candidates, strict=True))
            best = _best(queries, similarity, self._ids[members], limits.count)
            members = members[best]
            found = queries[best], self._ids[members], similarity[best], self._of_member[members]
            yield pa.record_batch(list(found), list(FOUND))

    def _candidates(
        self,
        ids: Integers,
        vectors: Matrix,
        visited: NDArray[np.bool_],
        limits: NeighbourLimits,
        scopes: Integers,
    ) -> Iterator[tuple[Integers, Integers, Doubles]]:
        """The best of each cluster: queries' ids, members' places, and their cosines.

        A quick product in float32 rules most texts out. Only the rest get an exact one.
        """
        queries, is_scoped = fine(vectors), scopes.any() or self._scopes.any()
        for visitors, (start, end) in zip(visited.T, self._spans, strict=True):
            rows, step = np.flatnonzero(visitors), max(1, BLOCK_PRODUCTS // (end - start))
            for block in (rows[i : i + step] for i in range(0, len(rows), step)):
                near = vectors[block] @ self._vectors[start:end].T >= limits.similarity - TOLERANCE
                if limits.itself:
                    near[_same(ids[block], self._ids[start:end])] = False
                if is_scoped:
                    near &= scopes[block, None] == self._scopes[start:end]
                asking = block[near.any(axis=1)]
                if not len(asking):
                    continue
                members = start + np.flatnonzero(near.any(axis=0))
                others = (
                    self._fine[members] if len(members) < end - start else self._fine[start:end]
                )
                cosines = cosines_between(queries[asking], others)
                if limits.itself:
                    cosines[_same(ids[asking], self._ids[members])] = -1
                if is_scoped:
                    cosines[scopes[asking, None] != self._scopes[members]] = -1
                across, down = _highest(cosines, limits.count, limits.similarity)
                yield ids[asking[across]], members[down], cosines[across, down]


def _same(ids: Integers, ordered: Integers) -> tuple[Integers, Integers]:
    """The places in both of the ids that they share."""
    places = np.searchsorted(ordered, ids).clip(max=len(ordered) - 1)
    shared = np.flatnonzero(ordered[places] == ids)
    return shared, places[shared]


def _blocks(candidates: Integers) -> Iterator[slice]:
    """Runs of queries that can't have many more than BLOCK_CANDIDATES between them."""
    _, starts = np.unique(np.cumsum(candidates) // BLOCK_CANDIDATES, return_index=True)
    return map(slice, starts, [*starts[1:], len(candidates)])


def _highest(products: Doubles, count: int, lowest: float) -> tuple[Integers, Integers]:
    """Places of each row's `count` highest products from `lowest` up. Of equals, the leftmost."""
    chosen = products >= lowest
    crowded = np.flatnonzero(np.count_nonzero(chosen, axis=1) > count)
    if len(crowded):
        dense = products[crowded]
        cut = np.partition(dense, -count, axis=1)[:, -count, None]
        within = dense >= cut
        for row in np.flatnonzero(np.count_nonzero(within, axis=1) > count):
            surplus = np.count_nonzero(within[row]) - count
            within[row, np.flatnonzero(dense[row] == cut[row])[-surplus:]] = False
        chosen[crowded] = within
    return np.divmod(np.flatnonzero(chosen), products.shape[1])


def _best(rows: Integers, scores: Doubles, ids: Integers, count: int) -> Integers:
    """Places of each row's `count` highest scores. Of equals, the lowest id."""
    order = np.lexsort((ids, -scores, rows))
    ordered = rows[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < count]
