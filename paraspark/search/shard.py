"""One task's part of a search: blocked matrix products against the members that it holds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paraspark.search.centres import Centres
from paraspark.search.grid import Integers, Matrix, lowest_product, on_grid
from paraspark.vectors.packing import cosines

BLOCK_PRODUCTS = 4_000_000
BLOCK_CANDIDATES = 500_000
BLOCK_COSINES = 256
# Further candidates that get their true cosine, since the grid may put near ties out of order.
SPARE = 6


@dataclass(frozen=True)
class Wanted:
    """For each query, its best `count` members at or above `similarity`. Of equals, the earliest.

    In a search of a corpus against `itself`, a query is not its own neighbour.
    """

    count: int
    similarity: float
    itself: bool


class Shard:
    def __init__(self, centres: Centres, ids: Integers, clusters: Integers, vectors: Matrix):
        order = np.lexsort((ids, clusters))
        self._centres = centres
        self._ids, self._of_member, self._vectors = ids[order], clusters[order], vectors[order]
        self._grid = on_grid(self._vectors)
        self._clusters, starts = np.unique(self._of_member, return_index=True)
        self._spans = list(zip(starts, [*starts[1:], len(ids)], strict=True))

    def search(
        self, ids: Integers, reach: Integers, vectors: Matrix, wanted: Wanted
    ) -> Iterator[dict[str, NDArray[np.generic]]]:
        """Columns `query`, `member`, `similarity` and the member's `cluster`."""
        visited = self._centres.nearness(vectors, self._clusters) >= reach[:, None]
        for block in _blocks(visited.sum(axis=1) * (wanted.count + SPARE)):
            rows, members = self._candidates(on_grid(vectors[block]), visited[block], wanted)
            rows += block.start
            similarity = self._cosines(vectors, rows, members)
            kept = similarity >= wanted.similarity
            if wanted.itself:
                kept &= ids[rows] != self._ids[members]
            rows, members, similarity = rows[kept], members[kept], similarity[kept]
            best = _best(rows, similarity, self._ids[members], wanted.count)
            yield {
                "query": ids[rows[best]],
                "member": self._ids[members[best]],
                "similarity": similarity[best],
                "cluster": self._of_member[members[best]],
            }

    def _candidates(
        self, queries: Matrix, visited: NDArray[np.bool_], wanted: Wanted
    ) -> tuple[Integers, Integers]:
        """Places of queries and of members, chosen on the grid."""
        count, lowest = wanted.count + SPARE, lowest_product(wanted.similarity)
        found: list[tuple[Integers, Integers, Matrix]] = []
        for visitors, (start, end) in zip(visited.T, self._spans, strict=True):
            rows, step = np.flatnonzero(visitors), max(1, BLOCK_PRODUCTS // (end - start))
            for block in (rows[i : i + step] for i in range(0, len(rows), step)):
                products = queries[block] @ self._grid[start:end].T
                across, down = _highest(products, count, lowest)
                found.append((block[across], start + down, products[across, down]))
        if not found:
            return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
        rows, members, products = map(np.concatenate, zip(*found, strict=True))
        best = _best(rows, products, self._ids[members], count)
        return rows[best], members[best]

    def _cosines(self, vectors: Matrix, rows: Integers, members: Integers) -> NDArray[np.float64]:
        result = np.zeros(len(rows))
        for start in range(0, len(rows), BLOCK_COSINES):
            block = slice(start, start + BLOCK_COSINES)
            result[block] = cosines(vectors[rows[block]], self._vectors[members[block]])
        return result


def _blocks(candidates: Integers) -> Iterator[slice]:
    """Runs of queries that can't have many more than BLOCK_CANDIDATES between them."""
    _, starts = np.unique(np.cumsum(candidates) // BLOCK_CANDIDATES, return_index=True)
    return map(slice, starts, [*starts[1:], len(candidates)])


def _highest(products: Matrix, count: int, lowest: float) -> tuple[Integers, Integers]:
    """Places of each row's `count` highest products from `lowest` up. Of equals, the leftmost."""
    rows = np.flatnonzero(products.max(axis=1) >= lowest)
    products = products[rows] if len(rows) < len(products) else products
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
    across, down = np.divmod(np.flatnonzero(chosen), products.shape[1])
    return rows[across], down


def _best(rows: Integers, scores: NDArray[np.floating], ids: Integers, count: int) -> Integers:
    """Places of each row's `count` highest scores. Of equals, the lowest id."""
    order = np.lexsort((ids, -scores, rows))
    ordered = rows[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < count]
