"""Rows take turns, from the strongest down. So some pairs need no decision."""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np
import pandas as pd

from paraspark.core.progress import note
from paraspark.engine.search.centres import Integers

# The weaker ends from the strongest down, and for each the stronger ends likewise.
IN_TURN = ["weaker_rank", "weaker", "stronger_rank", "stronger"]
BLOCK_LINKS = 100_000
# A round costs Spark a few seconds, and a smaller slice would save less than that.
SLICE_PAIRS, MOST_SLICES = 5_000, 8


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
    pairs: pd.DataFrame, decide: Callable[[pd.Index], pd.DataFrame], thresholds: Iterable[float]
) -> pd.DataFrame:
    """What `decide` says of enough of the `pairs` that the groups, at each of the `thresholds`,
    are as if it had said it of all. It gives a `score` to each pair that it is asked about.

    Each round takes on a slice of the rows. Those get one pair decided, and the next round decides
    their others if that was no match."""
    if (slices := min(len(pairs) // SLICE_PAIRS, MOST_SLICES)) < 2:
        return decide(pairs.index)
    pairs, parts = pairs[IN_TURN].sort_values(IN_TURN).assign(score=np.nan), []
    slice_of = np.arange(len(pairs)) * slices // len(pairs)
    for number in count():
        is_open = np.any([_may_merge(pairs, each) for each in thresholds], axis=0)
        is_open &= pairs["score"].isna().to_numpy() & (slice_of <= number)
        is_first = ~pairs["weaker"].where(is_open).duplicated().to_numpy()
        if len(asked := pairs.index[is_open & (is_first | (slice_of < number))]):
            note(
                f"Round {number + 1} of about {slices + 1}, for up to {len(pairs):,} pairs in all."
            )
            parts.append(decided := decide(asked))
            pairs.loc[asked, "score"] = decided["score"].reindex(asked).fillna(-1.0)
        elif number >= slices:
            break
    return pd.concat(parts)


def _may_merge(pairs: pd.DataFrame, threshold: float) -> pd.Series:
    """By the scores so far: the stronger end stays, and the weaker has no earlier place."""
    is_match, stronger = pairs["score"] >= threshold, pairs["stronger"]
    chosen = representatives(pairs[["weaker", "stronger"]].max(axis=None) + 1, pairs[is_match])
    stays = chosen[stronger] == stronger
    return stays & ~(stays & is_match).groupby(pairs["weaker"]).cummax()
