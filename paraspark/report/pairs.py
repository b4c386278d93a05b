"""The sections of a report on scored pairs.

They are made from counts of pairs by `step` (the score in hundredths), `edit`, `truth` and
`is_paraphrase`, with the `sum` of their scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paraspark.core.metrics import Confusion
from paraspark.model.text.edits import EDITS
from paraspark.report import plots
from paraspark.report.page import (
    Figure,
    Listing,
    Remark,
    Section,
    confusion_listing,
    metrics_listing,
)
from paraspark.report.passages import marked_pair

STEPS = 100
CLASSES = {True: "Labelled yes", False: "Labelled no", None: "Pairs without a label"}

HOW_EDITED = (
    "How the words of the first text change into the second's. A permutation only reorders them. "
    "An expansion replaces some by more words, and a reduction by fewer."
)

Rows = Sequence[Mapping[str, Any]]


def _by_step(counts: Rows, *truths: bool | None, of: str = "count") -> NDArray[np.float64]:
    """Negative cosines go in the first step."""
    rows = [row for row in counts if row["truth"] in truths]
    steps = np.array([max(row["step"], 0) for row in rows], dtype=int)
    return np.bincount(steps, [row[of] for row in rows], minlength=STEPS).astype(float)


def score_section(counts: Rows, score: str) -> Section:
    classes = {name: _by_step(counts, truth) for truth, name in CLASSES.items()}
    classes = {
        name: binned.reshape(-1, 2).sum(axis=1) for name, binned in classes.items() if binned.any()
    }
    figures = [plots.histogram(classes, f"Pairs by {score}", x=score.capitalize(), y="Pairs")]
    yes, no = _by_step(counts, True), _by_step(counts, False)
    if yes.any() and no.any():
        figures += _curves(yes, no, score)
        if score == "probability":
            figures.append(_calibration(yes, no, _by_step(counts, True, False, of="sum")))
    return Section(score.capitalize(), figures)


def _curves(yes: NDArray[np.float64], no: NDArray[np.float64], score: str) -> list[Figure]:
    hits, said = np.cumsum(yes[::-1])[::-1], np.cumsum((yes + no)[::-1])[::-1]
    cuts = np.flatnonzero(said) / STEPS
    precision, recall = hits[said > 0] / said[said > 0], hits[said > 0] / yes.sum()
    by_cut = {"Precision": (cuts, precision), "Recall": (cuts, recall)}
    return [
        plots.lines(by_cut, "Precision and recall by threshold", x=f"Threshold on {score}"),
        plots.lines({"": (recall, precision)}, "Precision-recall curve", x="Recall", y="Precision"),
    ]


def _calibration(*by_step: NDArray[np.float64]) -> Figure:
    yes, no, sums = (sums_by_step.reshape(10, -1).sum(axis=1) for sums_by_step in by_step)
    filled = yes + no > 0
    pairs = (yes + no)[filled]
    series = {"The model": (sums[filled] / pairs, yes[filled] / pairs), "Ideal": ([0, 1], [0, 1])}
    return plots.lines(
        series, "Calibration, in ten bins", x="Mean probability", y="Share labelled yes"
    )


def edit_section(counts: Rows, score: str, by_edit: Rows) -> Section:
    rows = []
    for edit in EDITS:
        of_edit = [row for row in counts if row["edit"] == edit]
        if pairs := sum(row["count"] for row in of_edit):
            rows.append([edit, pairs, sum(row["sum"] for row in of_edit) / pairs])
    scored = [metrics_listing(by_edit, "edit", "pairs")] if by_edit else []
    return Section(
        "By edit", [HOW_EDITED, Listing(["Edit", "Pairs", f"Mean {score}"], rows), *scored]
    )


def example_section(pairs: Rows, score: str) -> Section:
    columns = {"Same": "is_paraphrase", score.capitalize(): score, "Reasons": "reasons"}
    columns = {title: name for title, name in columns.items() if pairs[0].get(name) is not None}
    rows = [
        [pair["row"], *marked_pair(pair["text1"], pair["text2"])]
        + [Remark(pair[name]) if name == "reasons" else pair[name] for name in columns.values()]
        for pair in pairs
    ]
    caption = "From the most alike down. Words that differ are marked. Rows count from 0."
    headers = ["Row", "First text", "Second text", *columns]
    return Section("Some of the pairs", [Listing(headers, rows, caption)])


def error_section(matrix: Confusion, errors: Rows) -> Section:
    blocks: list[str | Listing] = [confusion_listing(asdict(matrix), "")]
    for truth, caption in ((True, "Labelled yes, said no"), (False, "Labelled no, said yes")):
        examples = sorted(
            (e for e in errors if e["truth"] == truth), key=lambda e: e["score"], reverse=not truth
        )
        if rows := [
            [e["row"], *marked_pair(e["text1"], e["text2"]), e["edit"], e["score"]]
            for e in examples
        ]:
            headers = ["Row", "First text", "Second text", "Edit", "Probability"]
            blocks.append(
                Listing(
                    headers,
                    rows,
                    f"{caption}, the most confident first. Words that differ are marked.",
                )
            )
    return Section("Errors", blocks)
