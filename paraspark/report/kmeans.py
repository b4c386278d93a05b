"""The sections of the K-means study's report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from paraspark.model.text.edits import EDITS
from paraspark.report import plots
from paraspark.report.page import (
    METRIC_TITLES,
    Listing,
    Section,
    confusion_listing,
    marked_pair,
    metrics_listing,
)

Rows = Sequence[Mapping[str, Any]]
LARGEST_SIZE = 6
IN_PAPER = {
    "paraphrase": "the paper's Figure 2 and Table 6",
    "similarity-majority": "the paper's Figure 1 and Table 7",
    "similarity-threshold": "the paper's Table 8",
}


def setting_of(row: Mapping[str, Any], separator: str = ", ") -> str:
    weighting = "" if row["weighting"] == "none" else f"{separator}{row['weighting']}"
    return f"{row['embedding']}{weighting}"


def result_sections(results: Rows) -> list[Section]:
    if not results:
        return [Section("Results", ["No pair has a label, so nothing is scored."])]
    advice = (
        "A pair counts as a paraphrase when both sentences fall in one cluster. Read each F1 "
        "against the F1 of always saying yes. MCC is 0 for chance and 1 for no errors."
    )
    table = metrics_listing(results, "target", "embedding", "weighting", "pairs")
    matrices = [confusion_listing(r, f"{setting_of(r)}: {r['target']}") for r in results]
    targets = dict.fromkeys(result["target"] for result in results)
    figures = [_recall_and_precision([r for r in results if r["target"] == t]) for t in targets]
    return [
        Section("Results", [advice, table]),
        Section("Recall and precision", figures),
        Section("Confusion matrices", matrices),
    ]


def _recall_and_precision(results: Rows) -> plots.Figure:
    target = results[0]["target"]
    series = {METRIC_TITLES[m]: [r[m] for r in results] for m in ("recall", "precision", "mcc")}
    caption = f"{target.capitalize()}, as in {IN_PAPER[target]}"
    return plots.bars([setting_of(r, "\n") for r in results], series, caption)


def edit_section(together: Rows, by_edit: Rows) -> Section:
    """`together` counts pairs by setting, `edit` and `same_cluster`."""
    pairs: Counter[tuple[str, str]] = Counter()
    same: Counter[tuple[str, str]] = Counter()
    for row in together:
        if row["same_cluster"] is not None:
            pairs[setting_of(row), row["edit"]] += row["count"]
            same[setting_of(row), row["edit"]] += row["count"] * row["same_cluster"]
    settings = list(dict.fromkeys(setting for setting, _ in pairs))
    rows = [
        [
            edit,
            most,
            *(same[s, edit] / pairs[s, edit] if pairs[s, edit] else None for s in settings),
        ]
        for edit in EDITS
        if (most := max((pairs[s, edit] for s in settings), default=0))
    ]
    blocks = [Listing(["Edit", "Pairs", *settings], rows, "The share of pairs in one cluster")]
    if by_edit:
        scores = metrics_listing(by_edit, "embedding", "weighting", "edit", "pairs")
        blocks.append(Listing(scores.headers, scores.rows, f"Against {by_edit[0]['target']}"))
    return Section("By edit", blocks)


def size_section(sizes: Rows, clusterings: Rows) -> Section:
    """`sizes` counts clusters by setting and `size`."""
    series = {setting_of(clustering): [0] * LARGEST_SIZE for clustering in clusterings}
    for row in sizes:
        series[setting_of(row)][min(row["size"], LARGEST_SIZE) - 1] += row["clusters"]
    groups = [*map(str, range(1, LARGEST_SIZE)), f"{LARGEST_SIZE} or more"]
    figure = plots.bars(groups, series, "Cluster sizes", x="Sentences", y="Clusters")
    rows = [[setting_of(c), c["sentences"], c["k"], c["sse"]] for c in clusterings]
    listing = Listing(["Setting", "Sentences", "k", "Sum of squared errors"], rows)
    return Section("Clusters", [figure, listing])


def error_section(best: Mapping[str, Any], missed: Rows, joined: Rows) -> Section:
    def listing(errors: Rows, caption: str) -> Listing:
        rows = [
            [e["row"], *marked_pair(e["text1"], e["text2"]), e["edit"], e["similarity"]]
            for e in errors
        ]
        return Listing(["Row", "First text", "Second text", "Edit", "Cosine"], rows, caption)

    about = (
        f"For the setting with the best MCC on {best['target']}: {setting_of(best)}. "
        "Words that differ are marked."
    )
    kinds = (missed, "Labelled yes, but in two clusters"), (joined, "Labelled no, but in one")
    listings: list[str | Listing] = [
        listing(errors, caption) for errors, caption in kinds if errors
    ]
    return Section("Example errors", [about, *(listings or ["There are none."])])
