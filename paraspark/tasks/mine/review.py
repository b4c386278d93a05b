"""What a person should see before the duplicates are deleted."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.engine.base import Engine, Rows
from paraspark.report.mining import SHOWN_PAIRS, STEPS, Example, Group, Review
from paraspark.report.page import COMPARED_CHARACTERS
from paraspark.tasks.mine.corpus import NO_LABEL
from paraspark.tasks.mine.grouping import Findings

SHOWN_DELETIONS = 5
LARGEST_GROUPS = 10
SHOWN_MEMBERS = 3
# So many members of a group are looked at, for different wordings to show.
FETCHED_MEMBERS = 30
SCORES = ["probability", "similarity"]


def review(engine: Engine, found: Findings, written: Rows) -> tuple[dict[str, int], Review]:
    """`run.json`'s `mined`, and the examples. `written` is kept, and has the findings' pairs with
    their ids and texts, by their index as `row`."""
    pairs, placed = found.pairs, found.placed.sort_values("row")
    members = placed[placed["number"] != placed["leader"]]
    groups = members.drop_duplicates("leader").set_index("leader")["group_size"].sort_index()
    counts = {"candidates": len(pairs), "matches": int(pairs["is_match"].sum())}
    counts |= {"groups": len(groups), "duplicates": len(members)}

    step = np.floor(pairs["similarity"] * STEPS).clip(upper=STEPS - 1).astype(int)
    verdict = pairs["is_match"].astype(object).where(pairs["probability"].notna(), None)
    steps = Counter(zip(verdict, step, strict=True))

    fate = pairs["weaker"].map(placed.drop_duplicates("node").set_index("node")["leader"])
    weakest = pairs[pairs["is_match"] & (fate == pairs["stronger"])]
    weakest = weakest.sort_values(SCORES, kind="stable")[:SHOWN_PAIRS]
    nearest = pairs[~pairs["is_match"] & (fate == pairs["weaker"])]
    nearest = nearest.sort_values(SCORES, ascending=False, kind="stable")[:SHOWN_PAIRS]
    shown = _fetched(engine, written, "row", [*weakest.index, *nearest.index])

    own, theirs = found.labels[members["number"]], found.labels[members["leader"]]
    crossing = members[(own != theirs) & (own != NO_LABEL) & (theirs != NO_LABEL)]
    crossing = crossing.sort_values(SCORES, ascending=False, kind="stable")[:SHOWN_PAIRS]
    largest = groups.nlargest(LARGEST_GROUPS)
    inside = members[members["leader"].isin(largest.index)].groupby("node").head(SHOWN_MEMBERS)
    inside = inside.groupby("leader").head(FETCHED_MEMBERS)
    rows = pd.concat([first := members[:SHOWN_DELETIONS], crossing, inside])
    gone = _fetched(engine, found.first, "number", rows["number"])
    kept = _fetched(engine, found.second, "number", rows["leader"])

    def deletions(chosen: pd.DataFrame) -> list[Example]:
        return [
            Example(a.id, a.written, b.id, b.written, row.similarity, _or_none(row.probability))
            for row in chosen.itertuples()
            for a, b in [(kept[row.leader], gone[row.number])]
        ]

    def wordings(leader: int) -> list[str]:
        texts = (gone[number].written for number in inside["number"][inside["leader"] == leader])
        return list(dict.fromkeys(texts))[:SHOWN_MEMBERS]

    return counts, Review(
        steps=[{"is_paraphrase": v, "step": s, "count": n} for (v, s), n in steps.items()],
        by_size=groups.value_counts().to_dict(),
        first=deletions(first),
        weakest=_examples(weakest, shown),
        nearest=_examples(nearest, shown),
        largest=[
            Group(size, kept[n].id, kept[n].written, wordings(n)) for n, size in largest.items()
        ],
        crossing=deletions(crossing),
    )


def _fetched(engine: Engine, rows: Rows, by: str, numbers: ArrayLike) -> dict[int, Any]:
    """A few rows by their number, with ids as text, and texts no longer than a report compares."""
    if not np.size(numbers):
        return {}
    ids = {name: "string" for name in engine.types(rows) if name in ("id", "id1", "id2")}
    chosen = engine.cast(engine.where(rows, by, numbers), **ids)

    def shortened(batch: pd.DataFrame) -> pd.DataFrame:
        texts = batch.columns.intersection(["written", "text1", "text2"])
        return batch.assign(**{name: batch[name].str[:COMPARED_CHARACTERS] for name in texts})

    frame = engine.collect(engine.assign(chosen, shortened)).set_index(by)
    return dict(zip(frame.index, frame.itertuples(index=False), strict=True))


def _examples(pairs: pd.DataFrame, shown: Mapping[int, Any]) -> list[Example]:
    examples = []
    for row, first_is_weaker in pairs["first_is_weaker"].items():
        pair = shown[row]
        first, second = (pair.id1, pair.text1), (pair.id2, pair.text2)
        kept, gone = (second, first) if first_is_weaker else (first, second)
        figures = pair.similarity, _or_none(pair.probability)
        examples.append(Example(*kept, *gone, *figures, pair.reasons, pair.decided_by))
    return examples


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
