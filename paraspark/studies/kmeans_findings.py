"""The K-means study's metrics and report, from the tables that it wrote."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.evaluation.metrics import Confusion
from paraspark.model.text.edits import EDITS
from paraspark.report import kmeans as report
from paraspark.report.page import Listing, Section, metrics_listing
from paraspark.runs.facts import Facts
from paraspark.runs.publishing import Outcome
from paraspark.tables.labels import Labels

SETTING = ("embedding", "weighting")
EXAMPLES = 8

Rows = Sequence[Mapping[str, Any]]


def findings(pairs: DataFrame, members: DataFrame, labels: Labels, facts: Facts) -> Outcome:
    clusterings: Rows = facts["clusterings"]
    truths = (truth.alias(target) for target, truth in labels.targets.items())
    # Both are bounded by the settings, times a few dozen combinations or sizes.
    counts = _collect(pairs.groupBy(*SETTING, "edit", "same_cluster", *truths).count())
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
        *report.result_sections(results),
        report.edit_section(counts, _matching(by_edit, {"target": first})),
        report.size_section(sizes_seen, clusterings),
    ]
    if first is None:
        rows = [[c["embedding"], c["weighting"], c["sentences"], c["k"]] for c in clusterings]
        summary = Listing(["Embedding", "Weighting", "Sentences", "Clusters"], rows)
    else:
        best = max(_matching(results, {"target": first}), key=lambda result: result["mcc"])
        sections.append(_errors(pairs, best, labels.targets[first]))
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
    return report.error_section(best, *(_collect(e.limit(EXAMPLES)) for e in (missed, joined)))
