"""Groups without chains: every text was matched with its representative directly."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

HOPEFULS = 2
# `guess` is the features' probability. A pair that is `pending` is doubted, not yet heard, and
# could be a match.
LINK = np.dtype(
    [
        *(("stronger", "i4"), ("weaker", "i4"), ("guess", "f4")),
        *(("is_match", "?"), ("doubted", "?"), ("pending", "?")),
    ]
)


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


def deciding(count: int, links: Iterable[NDArray[np.void]]) -> Iterator[int]:
    """The places of the links that the judge must hear, if its answers were as they now seem.

    `links` are blocks of LINK, ordered as for `representatives`. Of a number's links to
    representatives, the judge hears the one that would merge it and, before that one, any of the
    HOPEFULS that the features rate highest. Once nothing is left to hear, every merge is settled.
    """
    is_member = bytearray(count)
    rows = enumerate(link for block in links for link in block.tolist())
    for weaker, own in groupby(rows, lambda row: row[1][1]):
        usable = [(place, *link[2:]) for place, link in own if not is_member[link[0]]]
        doubted = [(-guess, place) for place, guess, _, is_doubted, _ in usable if is_doubted]
        hopeful = [place for _, place in sorted(doubted)[:HOPEFULS]]
        for place, _, is_match, _, is_pending in usable:
            if is_pending and (is_match or place in hopeful):
                yield place
            if is_match:
                is_member[weaker] = True
                break
