"""The sections of a report on questions that were matched to a list."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from paraspark.report.page import Listing, Section
from paraspark.report.passages import passage
from paraspark.report.topics import bars

SHOWN_ENTRIES = 500
SHOWN_DOUBTS = 50
SHOWN_TOPICS = 30
DOUBT = 0.25  # How far from the threshold a probability is still in doubt.


def uses(rows: pd.DataFrame, entry_of: pd.Series) -> pd.DataFrame:
    """The most used entries: the `match` that is each one's first row, and its `count`."""
    counts = rows["match"][rows["is_match"]].map(entry_of).value_counts()
    counts = counts.reindex(entry_of.unique(), fill_value=0).sort_values(
        ascending=False, kind="stable"
    )
    return counts[:SHOWN_ENTRIES].rename("count").rename_axis("match").reset_index()


def doubtful(rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The distinct questions that are nearest to the threshold."""
    rows = rows.drop_duplicates("node").assign(doubt=(rows["match_probability"] - threshold).abs())
    rows = rows[rows["doubt"] < DOUBT].nsmallest(SHOWN_DOUBTS, "doubt")
    return rows.sort_values("match_probability", ascending=False)


def summary(counts: Mapping[str, Any], metrics: Mapping[str, Any]) -> list[str]:
    asked, matched = counts["questions"], counts["matched"]
    lines = [
        f"{matched:,} of {asked:,} questions ({matched / max(asked, 1):.0%}) match an entry. "
        f"They use {counts['entries_used']:,} of the list's {counts['entries']:,} entries.",
        "Every question is listed with its closest entry. That is a match only where is_match is "
        f"true, from a probability of {counts['threshold']:g}.",
    ]
    if metrics:
        lines.append(
            f"By the labels, {metrics['right']:,} matches are right and {metrics['wrong']:,} "
            f"wrong. The list has an entry for {metrics['answerable']:,} of the questions."
        )
    return lines


def sections(
    lines: Sequence[str],
    used: pd.DataFrame,
    doubts: pd.DataFrame,
    questions: pd.DataFrame,
    entries: pd.DataFrame,
    lacking: pd.DataFrame,
    asked: int,
) -> list[Section]:
    """`questions` and `entries` have the `id` and `written` text of the rows that are shown.
    `lacking` has the topics of the unmatched questions, among so many that were `asked`."""

    def cells(rows: pd.DataFrame, row: float) -> list[Any]:
        if pd.isna(row):
            return ["", ""]
        return [str(rows["id"][int(row)]), passage(rows["written"][int(row)])]

    by_use = [
        [count, *cells(entries, row)]
        for row, count in zip(used["match"], used["count"].tolist(), strict=True)
    ]
    in_doubt = [
        [
            *cells(questions, row["row"]),
            row["is_match"],
            row["match_probability"],
            *cells(entries, row["match"]),
            *cells(entries, row["runner_up"]),
        ]
        for row in doubts.to_dict("records")
    ]
    headers = (
        "Id",
        "Question",
        "Matched",
        "Probability",
        "Entry",
        "Best entry",
        "Entry",
        "Runner-up",
    )
    gaps = (
        "The topics of the questions that match no entry. Click one to see examples. Write an "
        "entry for it. If it has one, add such a question to the list as a new row with that "
        "entry's id, and name the column of ids with --against-id."
    )
    advice = (
        "The questions that are nearest to the threshold. If too many of the matched ones are "
        "wrong, raise --threshold. If too many of the others are right, lower it."
    )
    most = f"The {SHOWN_ENTRIES} most used" if len(used) == SHOWN_ENTRIES else ""
    found = [Section("Summary", lines)]
    if len(lacking):
        found.append(Section("What the list lacks", [gaps, bars(lacking[:SHOWN_TOPICS], asked)]))
    if by_use:
        found.append(
            Section("Entries by use", [Listing(["Questions", "Id", "Entry"], by_use, most)])
        )
    if in_doubt:
        found.append(Section("Doubtful matches", [advice, Listing(headers, in_doubt)]))
    return found
