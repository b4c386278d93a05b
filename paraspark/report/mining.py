"""The sections of a report on a mined corpus."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from paraspark.report import plots
from paraspark.report.page import SHOWN_CHARACTERS, Figure, Listing, Section, marked_pair, passage

STEPS = 100
VERDICTS = {True: "Paraphrase", False: "No paraphrase", None: "Not judged"}
SIZES = {"2": 2, "3": 3, "4": 4, "5–9": 5, "10–99": 10, "100–999": 100, "1,000+": 1000}


class Group(NamedTuple):
    size: int
    id: str
    text: str
    examples: Sequence[str]


def summary(facts: Mapping[str, Any], *, against: bool) -> list[str]:
    rows, mined, search = facts["rows"]["in"], facts["mined"], facts["search"]
    repeated = "a text of the other corpus" if against else "another row"
    share = mined["duplicates"] / max(rows, 1)
    result = (
        f"{mined['duplicates']:,} of {rows:,} rows ({share:.1%}) are duplicates of {repeated}, "
        f"in {mined['groups']:,} groups. {rows - mined['duplicates']:,} rows remain. "
        f"{mined['matches']:,} of {mined['candidates']:,} candidate pairs are matches."
    )
    if search["exact"]:
        return [result, "Search recall 1: every text was compared with every other."]
    recall = "unknown" if search["search_recall"] is None else f"{search['search_recall']:.3f}"
    return [
        result,
        f"Search recall {recall}, on the {search['sample_pairs']:,} pairs that exact search found "
        f"for a sample. Each text searched {search['clusters_searched']:,} of "
        f"{search['clusters']:,} clusters.",
    ]


def results_section(
    lines: Sequence[str],
    lowest: float,
    steps: Sequence[Any],
    by_size: Mapping[int, int],
) -> Section:
    """`steps` counts pairs by `is_paraphrase` and by `step`, their similarity in hundredths."""
    caution = (
        "Search recall is the share of exact search's candidates that this run found. It is not "
        "the share of true paraphrases found: some are less similar than the cut, or past the cap."
    )
    figures = [_similarities(steps, lowest)] if steps else []
    figures += [_sizes(by_size)] if by_size else []
    return Section("Results", [*lines, caution, *figures])


def _similarities(steps: Sequence[Any], lowest: float) -> Figure:
    first = min(int(lowest * STEPS), STEPS - 1)
    counts: dict[str, Any] = {}
    for verdict, name in VERDICTS.items():
        if rows := [row for row in steps if row["is_paraphrase"] is verdict]:
            places = [max(row["step"] - first, 0) for row in rows]
            counts[name] = np.bincount(places, [row["count"] for row in rows], STEPS - first)
    caption = "Candidate pairs by similarity"
    return plots.histogram(counts, caption, x="Similarity", y="Pairs", start=first / STEPS)


def _sizes(by_size: Mapping[int, int]) -> Figure:
    places = np.searchsorted(list(SIZES.values()), list(by_size), side="right") - 1
    counts = np.bincount(places, list(by_size.values()), len(SIZES)).astype(int).tolist()
    return plots.bars(
        list(SIZES), {"": counts}, "Groups by size", x="Rows in the group", y="Groups"
    )


def group_sections(groups: Sequence[Group]) -> list[Section]:
    rows: list[list[Any]] = []
    for group in groups:
        for number, example in enumerate(group.examples):
            head = [group.size, group.id[:SHOWN_CHARACTERS], passage(group.text)]
            rows.append([*(["", "", ""] if number else head), marked_pair(group.text, example)[1]])
    caption = "Words that differ from the representative's are marked."
    listing = Listing(["Rows", "Id", "Representative", "Some of its duplicates"], rows, caption)
    return [Section("The largest groups", [listing])] if groups else []
