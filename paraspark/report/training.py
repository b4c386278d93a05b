"""The sections of a training report that say whether the new model is better."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from paraspark.report import plots
from paraspark.report.page import Listing, Section
from paraspark.report.passages import marked_pair

WORTH_A_DOUBLING = 0.01  # In MCC or AUC.
FEW_OF_A_CLASS = 50
FEWEST_TO_MEASURE = 10
SURE = 0.9  # A label looks wrong if the model is so sure of the opposite.
TERMS = (
    "Precision is the share of a model's yeses that are right, and recall the share of paraphrases "
    "that it finds. MCC sums up its decisions, from 0 for guessing to 1, and AUC its ranking, from "
    "0.5 to 1. The new model and the cosine's cut decide only pairs that they were not fitted to."
)

Rows = Sequence[Mapping[str, Any]]


def verdict(comparison: Rows) -> str:
    """Against the starting model, or else the cosine."""
    baseline, new = comparison[-2:]
    name = "the cosine" if len(comparison) == 2 else baseline["model"]
    low, high = baseline["mcc_behind_interval"]
    how, advice = "not clearly different from", f"Keep to {name}, or label more."
    if low > 0:
        how, advice = "better than", "Use it with --model."
    elif high < 0:
        how, advice = "worse than", f"Keep to {name}, and check the labels."
    yes, no = _classes(new)
    if min(yes, no) < min(FEW_OF_A_CLASS, max(yes, no) / 2) and low <= 0:
        rare, way = ("no", "lower") if no < yes else ("yes", "higher")
        advice += (
            f" It needs more that are {rare}: in a corpus, a {way} --min-similarity suggests more."
        )
    return (
        f"On these {yes + no:,} labels ({yes:,} yes, {no:,} no) the new model is {how} {name}: its "
        f"MCC differs by {baseline['mcc_behind']:+.3f} (95% interval {low:+.3f} to {high:+.3f}). "
        f"{advice}"
    )


def _classes(row: Mapping[str, Any]) -> tuple[int, int]:
    return row["tp"] + row["fn"], row["fp"] + row["tn"]


def comparison_listing(comparison: Rows, caption: str = "") -> Listing:
    def spanned(row: Mapping[str, Any], key: str) -> str:
        low, high = row[f"{key}_interval"]
        return f"{row[key]:.2f} ({low:.2f} to {high:.2f})"

    rows = [
        [
            r["model"],
            r["threshold"],
            *(spanned(r, k) for k in ("precision", "recall", "mcc")),
            r["auc"],
        ]
        for r in comparison
    ]
    return Listing(["Model", "Threshold", "Precision", "Recall", "MCC", "AUC"], rows, caption)


def sections(assessed: Mapping[str, Any], texts: Mapping[int, tuple[str, str]]) -> list[Section]:
    """`texts` has those of the suspect labels, by row."""
    blocks: list[str | Listing] = [
        verdict(assessed["comparison"]),
        comparison_listing(assessed["comparison"], "As score decides, with 95% intervals"),
        TERMS,
    ]
    if for_mining := assessed["for_mining"]:
        blocks.append(
            comparison_listing(for_mining, "At the stricter cuts from which mine deletes")
        )
    if random_share := assessed["random_share"]:
        yes, no = _classes(random_share[0])
        said = (
            f"Most suggested pairs are hard ones. Only {yes + no:,} were drawn at random from the "
            f"candidates ({yes:,} yes, {no:,} no)"
        )
        if min(yes, no) < FEWEST_TO_MEASURE:
            blocks.append(f"{said}, too few of a class to measure on by themselves.")
        else:
            blocks += [f"{said}, and show what to expect:", comparison_listing(random_share)]
    return [
        Section("Is it better?", blocks),
        _curve(assessed["learning_curve"], assessed["comparison"][1:-1]),
        _suspects(assessed["suspect_labels"], texts),
    ]


def _curve(points: Rows, start: Rows) -> Section:
    title = "Would more labels help?"
    if len(points) < 2:
        return Section(title, ["There are too few labels to tell, so very likely they would."])
    before, last = points[-2:]
    worthwhile = WORTH_A_DOUBLING * math.log2(last["labels"] / before["labels"])
    rising = sum(last[key] - before[key] >= worthwhile for key in ("mcc", "auc"))
    said = (
        f"{('Not quickly', 'Perhaps', 'Probably')[rising]}: from {before['labels']:,} labels to "
        f"{last['labels']:,}, MCC went from {before['mcc']:.3f} to {last['mcc']:.3f}, and AUC from "
        f"{before['auc']:.3f} to {last['auc']:.3f}."
    )
    points = [*({**row, "labels": 0} for row in start), *points]
    labels = [point["labels"] for point in points]
    series = {key.upper(): (labels, [point[key] for point in points]) for key in ("mcc", "auc")}
    figure = plots.steps(
        series, "Out of fold, by the number of labels", x="Labels", y="", mark=labels[-1]
    )
    return Section(title, [said, figure])


def _suspects(suspects: Rows, texts: Mapping[int, tuple[str, str]]) -> Section:
    title = "Labels that look wrong"
    if not suspects:
        return Section(title, [f"None: the model never gives a label less than {1 - SURE:.0%}."])
    rows = [
        [s["row"], *marked_pair(*texts[s["row"]]), s["label"], s["probability"]] for s in suspects
    ]
    caption = (
        f"A model that never saw these is at least {SURE:.0%} sure of the opposite. "
        "Check them: the model may be the one that is wrong. "
        "Rows count from 0, below the header."
    )
    headers = ["Row", "First text", "Second text", "Label", "Probability"]
    return Section(title, [Listing(headers, rows, caption)])
