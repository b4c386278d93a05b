"""What a run would delete at another cut, from the pairs that it has."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from paraspark.report.mining import Cut, Deletions
from paraspark.tasks.corpus import NO_LABEL
from paraspark.tasks.mine.grouping import Findings
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.turns import representatives

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99)
SIMILARITIES = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.94, 0.96, 0.98, 0.99)
COSINE_STEPS = 1000


def cuts(found: Findings, threshold: float | None, asked: MineOptions) -> list[Cut]:
    """What other thresholds would delete, or without one other similarities. With labels, each
    has the plain cosine cut that deletes about as many."""
    lowest, links = asked.lowest_similarity, found.links
    if asked.other.against:  # There a cosine would choose the closest.
        links = links.sort_values(["similarity", "stronger"], ascending=[False, True])
    by_cosine = cache(partial(_deletions, replace(found, links=links), "similarity"))
    if threshold is None:
        steps = sorted({lowest, *(step for step in SIMILARITIES if step > lowest)})
        return [Cut(by_cosine(step), None) for step in steps]

    def as_many(rows: int) -> Deletions:
        steps = [n / COSINE_STEPS for n in range(int(lowest * COSINE_STEPS), COSINE_STEPS + 1)]
        place = bisect_left(steps, True, key=lambda step: by_cosine(step)["deleted"] <= rows)
        around = map(by_cosine, steps[max(place - 1, 0) : place + 1])
        return min(around, key=lambda each: abs(each["deleted"] - rows))

    results = (_deletions(found, "score", step) for step in sorted({threshold, *THRESHOLDS}))
    return [Cut(at, as_many(at["deleted"]) if asked.mining.label else None) for at in results]


def label_metrics(at: Sequence[Cut], threshold: float | None, asked: MineOptions) -> dict[str, Any]:
    """What `metrics.json` says of `--label`."""
    name = "min_similarity" if threshold is None else "threshold"
    own = asked.lowest_similarity if threshold is None else threshold
    steps = [cut.as_json(name) for cut in at]
    chosen = next(step for step in steps if step[name] == own)
    return {"label": asked.mining.label, **chosen, "thresholds": steps}


def _deletions(found: Findings, by: str, cut: float) -> Deletions:
    links = found.links[["stronger", "weaker"]][found.links[by].to_numpy() >= cut]
    numbers = found.placed["number"].to_numpy()
    leaders = representatives(len(found.labels), links)[found.placed["node"]]
    gone = (leaders != numbers) & ~np.isin(numbers, found.kept)
    goes_now = found.placed["leader"].to_numpy() != numbers
    own, theirs = found.labels[numbers[gone]], found.labels[leaders[gone]]
    both = (own != NO_LABEL) & (theirs != NO_LABEL)
    labelled, crossing = int(both.sum()), int((both & (own != theirs)).sum())
    share = crossing / labelled if labelled else None
    return Deletions(
        cut=cut,
        deleted=int(gone.sum()),
        spared=int((goes_now & ~gone).sum()),
        added=int((gone & ~goes_now).sum()),
        labelled=labelled,
        crossing=crossing,
        crossing_share=share,
    )
