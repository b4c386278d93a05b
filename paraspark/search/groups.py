"""Groups without chains: every text was matched with its representative directly."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

CLOSEST = 2  # Of a row's candidates, a network decides so many, and one more.
LINK = np.dtype([("stronger", "i4"), ("weaker", "i4")])


def representatives(count: int, matches: Iterable[NDArray[np.integer]]) -> NDArray[np.int32]:
    """For each of `count` numbers, the one that represents it.

    `matches` are blocks of (stronger, weaker), ordered by the weaker's strength and then by the
    stronger's, from strongest to weakest. A number goes to the strongest of its matches that still
    represents itself.
    """
    chosen = np.arange(count, dtype=np.int32)
    view = memoryview(chosen.data)  # Several times as fast as the array, one item at a time.
    for block in matches:
        for stronger, weaker in block.tolist():
            if view[weaker] == weaker and view[stronger] == stronger:
                view[weaker] = stronger
    return chosen
