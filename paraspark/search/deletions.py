"""What a run would delete at another cut, from the pairs that it has."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from paraspark.search.groups import representatives

BLOCK_ROWS = 100_000
COSINE_STEPS = 1000
NO_LABEL = 0
# A pair's score, by the model or by the cosine.
SCORED = np.dtype([("stronger", "i4"), ("weaker", "i4"), ("score", "f8")])
# A row, and the one whose fate it shares: itself, or a copy of it.
FOLLOWER = np.dtype([("number", "i4"), ("node", "i4")])
LABELLED = np.dtype([("number", "i4"), ("label", "i8")])

Records = NDArray[np.void]


class Deletions(TypedDict):
    """Of the `deleted` rows, `labelled` have a label, as their representative has. Of those,
    `crossing` have another label than it."""

    cut: float
    deleted: int
    labelled: int
    crossing: int
    crossing_share: float | None


class Cut(NamedTuple):
    """`cosine` is the plain cut on similarity that deletes about as many."""

    own: Deletions
    cosine: Deletions | None

    def as_json(self, option: str) -> dict[str, Any]:
        """`option` is the one that sets this cut."""
        cosine = {"cosine": _named(self.cosine, "min_similarity")} if self.cosine else {}
        return _named(self.own, option) | cosine


def _named(deletions: Deletions, option: str) -> dict[str, Any]:
    return {option if name == "cut" else name: value for name, value in deletions.items()}


def in_blocks(records: Records) -> Iterator[Records]:
    return (records[start : start + BLOCK_ROWS] for start in range(0, len(records), BLOCK_ROWS))


def matches(links: Records, chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
    return np.column_stack([links["stronger"][chosen], links["weaker"][chosen]])


@dataclass(frozen=True)
class Curve:
    """`links` are SCORED, in the order of `representatives`, and `rows` are FOLLOWER. Their numbers
    are below `count`, and index `labels`."""

    count: int
    links: Records
    rows: Records
    labels: NDArray[np.int64] | None = None
    _known: dict[float, Deletions] = field(default_factory=dict)

    def at(self, cut: float) -> Deletions:
        if cut not in self._known:
            self._known[cut] = self._deletions(cut)
        return self._known[cut]

    def deleting(self, rows: int, lowest: float) -> Deletions:
        """At the cut, from `lowest` up, that comes nearest to deleting so many."""
        steps = range(int(lowest * COSINE_STEPS), COSINE_STEPS + 1)
        place = bisect_left(steps, True, key=lambda s: self.at(s / COSINE_STEPS)["deleted"] <= rows)
        around = (self.at(step / COSINE_STEPS) for step in steps[max(place - 1, 0) : place + 1])
        return min(around, key=lambda found: abs(found["deleted"] - rows))

    def _deletions(self, cut: float) -> Deletions:
        blocks = (matches(block, block["score"] >= cut) for block in in_blocks(self.links))
        chosen = representatives(self.count, blocks)
        deleted = labelled = crossing = 0
        for block in in_blocks(self.rows):
            leaders = chosen[block["node"]]
            gone = leaders != block["number"]
            deleted += int(gone.sum())
            if self.labels is not None:
                own, theirs = self.labels[block["number"][gone]], self.labels[leaders[gone]]
                both = (own != NO_LABEL) & (theirs != NO_LABEL)
                labelled += int(both.sum())
                crossing += int((both & (own != theirs)).sum())
        share = crossing / labelled if labelled else None
        return Deletions(
            cut=cut, deleted=deleted, labelled=labelled, crossing=crossing, crossing_share=share
        )
