"""What a run would have deleted at other thresholds."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from pyspark.sql import functions as F

from paraspark.pipelines.mining.findings import Findings
from paraspark.pipelines.mining.grouping import IN_TURN
from paraspark.search.deletions import FOLLOWER, LABELLED, SCORED, Curve, Cut, in_blocks
from paraspark.steps.spilling import spilled

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99)
SIMILARITIES = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.94, 0.96, 0.98, 0.99)


def cuts(
    found: Findings, threshold: float | None, lowest: float, *, labels: bool, against: bool
) -> list[Cut]:
    """What other thresholds would delete, or without one other similarities. With `labels`, each
    has the plain cosine cut that deletes about as many."""
    with _curves(found, labels=labels, against=against) as curve:
        if threshold is None:
            plain = curve("similarity")
            steps = sorted({lowest, *(step for step in SIMILARITIES if step > lowest)})
            return [Cut(plain.at(step), None) for step in steps]
        model, cosine = curve("probability"), curve("similarity") if labels else None
        results = (model.at(step) for step in sorted({threshold, *THRESHOLDS}))
        return [
            Cut(at, cosine.deleting(at["deleted"], lowest) if cosine else None) for at in results
        ]


@contextmanager
def _curves(found: Findings, *, labels: bool, against: bool) -> Iterator[Callable[[str], Curve]]:
    with ExitStack() as stack:
        rows, known = stack.enter_context(spilled(found.placed, FOLLOWER)), None
        if labels:
            known = np.zeros(found.count, np.int64)
            first, second = (side.select("number", "label") for side in (found.first, found.second))
            with spilled(first.union(second), LABELLED) as labelled:
                for block in in_blocks(labelled):
                    known[block["number"]] = block["label"]

        def curve(by: str) -> Curve:
            links = found.links.withColumn("score", F.coalesce(by, F.lit(-1.0)))
            if against and by == "similarity":
                links = links.withColumn("choice", -F.col(by))
            ordered = stack.enter_context(spilled(links.orderBy(*IN_TURN), SCORED))
            return Curve(found.count, ordered, rows, known)

        yield curve
