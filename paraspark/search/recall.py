"""Search recall, as a sample of queries shows it."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from paraspark.search.grid import Integers

# With fewer queries that have a neighbour, a sample can't vouch for fewer clusters than these.
TELLING_QUERIES = 200
SAFE_PROBES = 12


def probes_for(target: float, queries: Integers, ranks: Integers) -> int:
    """The fewest clusters to search for a recall of `target`, with two standard errors to spare.

    Each of the sample's true pairs has its query, and the rank there of its neighbour's cluster.
    """
    _, queries = np.unique(queries, return_inverse=True)
    pairs = np.bincount(queries)
    choices = np.unique(ranks).tolist() or [1]

    def is_enough(probes: int) -> bool:
        return _cautious_share(np.bincount(queries, ranks <= probes), pairs) >= target

    probes = choices[bisect_left(choices[:-1], True, key=is_enough)]
    return int(probes if len(pairs) >= TELLING_QUERIES else max(probes, SAFE_PROBES))


def _cautious_share(hits: NDArray[np.number], pairs: Integers) -> float:
    """A query's pairs are found or missed together, so the error is taken over queries."""
    share = hits.sum() / pairs.sum()
    return float(share - 2 * math.sqrt(((hits - share * pairs) ** 2).sum()) / pairs.sum())
