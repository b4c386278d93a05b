"""The K-means study's metrics and report, from the tables that it wrote."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.core.metrics import Confusion
from paraspark.io.labels import Labels
from paraspark.model.text.edits import EDITS
from paraspark.report import plots
from paraspark.report.page import (
    METRIC_TITLES,
    Listing,
    Section,
    confusion_listing,
    metrics_listing,
)
from paraspark.report.passages import marked_pair
from paraspark.tasks.job import Facts, Outcome

SETTING = ("embedding", "weighting")
EXAMPLES = 8

Rows = Sequence[Mapping[str, Any]]
LARGEST_SIZE = 6
IN_PAPER = {
    "paraphrase": "the paper's Figure 2 and Table 6",
    "similarity-majority": "the paper's Figure 1 and Table 7",
    "similarity-threshold": "the paper's Table 8",
}


def findings(pairs: DataFrame, members: DataFrame, labels: Labels, facts: Facts) -> Outcome:
    clusterings: Rows = facts["clusterings"]
    # Both are bounded by the settings, times a few dozen combinations or sizes.
    counts = _collect(pairs.groupBy(*SETTING, "edit", "same_cluster", *labels.targets).count())
    sizes = members.groupBy(*SETTING, "cluster").agg(F.count("*").alias("size"))
    sizes_seen = _collect(sizes.groupBy(*SETTING, "size").agg(F.count("*").alias("clusters")))

    settings = [{name: clustering[name] for name in SETTING} for clustering in clusterings]
    counts = [row for setting in settings for row in _matching(counts, setting)]
    results = [r for t in labels.targets for s in settings for r in _scored(counts, s, t)]
    by_edit = [
        result
        for target in labels.targets
        for setting in settings
        for edit in EDITS
        for result in _scored(counts, setting | {"edit": edit}, target)
    ]
    first = results[0]["target"] if results else None
    sections = [
        *result_sections(results),
        edit_section(counts, _matching(by_edit, {"target": first})),
        size_section(sizes_seen, clusterings),
    ]
    if first is None:
        rows = [[c["embedding"], c["weighting"], c["sentences"], c["k"]] for c in clusterings]
        summary = Listing(["Embedding", "Weighting", "Sentences", "Clusters"], rows)
    else:
        best = max(_matching(results, {"target": first}), key=lambda result: result["mcc"])
        sections.append(_errors(pairs, best, F.col(first)))
        summary = metrics_listing(results, "target", *SETTING, "pairs")
    metrics = {"results": results, "by_edit": by_edit} if labels.targets else {}
    return Outcome("Arabic K-means study", facts, sections, metrics, summary.as_text())


def _collect(rows: DataFrame) -> list[Mapping[str, Any]]:
    return [row.asDict() for row in rows.collect()]


def _matching(rows: Rows, wanted: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [row for row in rows if wanted.items() <= row.items()]


def _scored(counts: Rows, group: dict[str, str], target: str) -> list[dict[str, Any]]:
    """The group's result, or none if it has no labelled pair."""
    matrix = Confusion.of(
        (r[target], r["same_cluster"], r["count"]) for r in _matching(counts, group)
    )
    result = group | {"target": target, "pairs": matrix.total} | matrix.metrics()
    return [result] if matrix.total else []


def _errors(pairs: DataFrame, best: Mapping[str, Any], truth: Column) -> Section:
    of_setting = pairs.where(
        (pairs.embedding == best["embedding"]) & (pairs.weighting == best["weighting"])
    )
    shown = ("row", "text1", "text2", "edit", "similarity")
    missed = (
        of_setting.where(truth & ~of_setting.same_cluster)
        .select(*shown)
        .orderBy("similarity", "row")
    )
    joined = (
        of_setting.where(~truth & of_setting.same_cluster)
        .select(*shown)
        .orderBy(F.desc("similarity"), "row")
    )
    return error_section(best, *(_collect(e.limit(EXAMPLES)) for e in (missed, joined)))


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
