"""Rows take turns, from the strongest down. So some pairs need no decision."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from paraspark.core.progress import note
from paraspark.engine.search.centres import Integers

# The weaker ends from the strongest down, and for each the stronger ends likewise.
IN_TURN = ["weaker_rank", "weaker", "stronger_rank", "stronger"]
BLOCK_LINKS = 100_000
# A round costs Spark a few seconds, and a smaller slice would save less than that.
SLICE_PAIRS, MOST_SLICES = 5_000, 8
# In a chain of rows, each answer can open another pair. After so many, it is decided whole.
MOST_LATE_ROUNDS = 8


def representatives(count: int, matches: pd.DataFrame) -> Integers:
    """For each of `count` numbers, the one that represents it.

    The `matches` are in turn. A number goes to the strongest of its matches that still represents
    itself.
    """
    chosen, ends = np.arange(count), matches[["stronger", "weaker"]].to_numpy()
    view = memoryview(chosen.data)  # Several times as fast as the array, one item at a time.
    for start in range(0, len(ends), BLOCK_LINKS):
        for stronger, weaker in ends[start : start + BLOCK_LINKS].tolist():
            if view[weaker] == weaker and view[stronger] == stronger:
                view[weaker] = stronger
    return chosen


def in_rounds(
    pairs: pd.DataFrame, decide: Callable[[pd.Index], pd.Series], thresholds: Collection[float]
) -> None:
    """Has `decide` score enough of the `pairs` that the groups, at each of the `thresholds`, are
    as if it had scored all. A pair's `score` is NaN if it has none yet.

    Each round takes on a slice of the rows. Those get one pair decided, and the next round decides
    their others if that was no match."""
    pairs = pairs[[*IN_TURN, "score"]].sort_values(IN_TURN)

    def still_open() -> NDArray[np.bool_]:
        may_merge = np.any([_may_merge(pairs, each) for each in thresholds], axis=0)
        return np.asarray(may_merge & pairs["score"].isna())

    if pairs.empty or not (total := int((is_open := still_open()).sum())):
        return
    slices = int(np.clip(total // SLICE_PAIRS, 1, MOST_SLICES))
    slice_of = (is_open.cumsum() - 1) * slices // total
    # A few pairs are not worth a round for each row's first one.
    for number in range(0 if 5 * total >= SLICE_PAIRS else 1, slices + MOST_LATE_ROUNDS):
        is_first = ~pairs["weaker"].where(is_open).duplicated().to_numpy()
        is_due = (slice_of < number) | (is_first & (slice_of == number))
        if len(asked := pairs.index[is_open & is_due]):
            if slices > 1 and number <= slices:
                note(f"Round {number + 1} of {slices + 1}, for up to {total:,} pairs in all.")
            pairs.loc[asked, "score"] = decide(asked)
            if not (is_open := still_open()).any():
                return
    chains = _components(pairs[["weaker", "stronger"]].to_numpy())
    decide(pairs.index[np.isin(chains, chains[is_open]) & pairs["score"].isna()])


def _components(ends: Integers) -> Integers:
    """A number for each pair, which the pairs that it is linked with share."""
    links = coo_array((np.ones(len(ends), bool), tuple(ends.T)), shape=(ends.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][ends[:, 0]])


def _may_merge(pairs: pd.DataFrame, threshold: float) -> pd.Series:
    """By the scores so far: the stronger end stays, and the weaker has no earlier place."""
    is_match, stronger = pairs["score"] >= threshold, pairs["stronger"]
    chosen = representatives(pairs[["weaker", "stronger"]].max(axis=None) + 1, pairs[is_match])
    stays = chosen[stronger] == stronger
    return stays & ~(stays & is_match).groupby(pairs["weaker"]).cummax()
