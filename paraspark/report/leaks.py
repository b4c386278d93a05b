"""The sections of a report on leaks."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from paraspark.io.subsets import Subsets
from paraspark.report.mining import Files
from paraspark.report.page import Listing, Section
from paraspark.report.passages import marked_pair, passage

SHOWN_OF_A_KIND = 700
# Each kind's title, and what it means.
KINDS = {
    "reworded": ("Reworded", "It says the same in other words or in another language."),
    "near": ("Nearly the same", "Only a name or a number is changed."),
    "exact": ("Copied", "It has the same words, perhaps inside a prompt or a longer text."),
}


def to_show(leaks: pd.DataFrame) -> pd.Series:
    """The `row`s of each kind that are least sure."""
    return (
        leaks.sort_values(["probability", "row"]).groupby("leak_kind").head(SHOWN_OF_A_KIND)["row"]
    )


def summary(facts: Mapping[str, Any], metrics: Mapping[str, Any]) -> list[str]:
    counts, rows = facts["leaks"], facts["rows"]["in"]
    total = sum(counts.values())
    lines = [
        f"{total:,} of {rows:,} test rows ({total / max(rows, 1):.1%}) are in the "
        f"{facts['against']['in']:,} training rows: {counts['exact']:,} copied, "
        f"{counts['reworded']:,} reworded, {counts['near']:,} with another name or number."
    ]
    if metrics:
        lines.append(
            f"Of {metrics['labelled']:,} leaks with a label, {metrics['same_label']:,} have the "
            "label of their source."
        )
    return lines


def sections(
    lines: Sequence[str], facts: Mapping[str, Any], leaks: pd.DataFrame, files: Subsets
) -> list[Section]:
    """`leaks` has the job's columns, and each test row's `id` and `written` text."""
    counts, rows = facts["leaks"], max(facts["rows"]["in"], 1)
    shares = [
        [title, counts[kind], f"{counts[kind] / rows:.1%}", meaning]
        for kind, (title, meaning) in KINDS.items()
    ]
    by_kind = Listing(["Kind", "Rows", "Share", "The test row is in the training data"], shares)
    found = [Section("Summary", [*lines, by_kind, Files(files.kept, files.removed)])]
    for kind, (title, _) in KINDS.items():
        own = leaks[leaks["leak_kind"] == kind].sort_values(["probability", "row"])
        shown = []
        for leak in own.to_dict("records"):
            texts = leak["written"], leak["source_text"]
            test, source = marked_pair(*texts) if kind == "near" else map(passage, texts)
            shown.append([str(leak["id"]), test, leak["source_id"], source, leak["probability"]])
        caption = (
            f"The {len(own):,} least sure of {counts[kind]:,}" if len(own) < counts[kind] else ""
        )
        headers = "Id", "Test row", "Id", "Training row, or its passage", "Probability"
        found += [Section(title, [Listing(headers, shown, caption)])] if shown else []
    return found
