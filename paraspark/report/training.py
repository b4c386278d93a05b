"""The sections of a training report that say whether the new model is better."""

from collections.abc import Mapping, Sequence
from typing import Any

from paraspark.fitting.assessment import SURE, Assessment
from paraspark.report import plots
from paraspark.report.page import Listing, Section, marked_pair

WORTH_A_DOUBLING = 0.01  # In MCC or AUC.

Rows = Sequence[Mapping[str, Any]]


def verdict(comparison: Rows) -> str:
    """Against the starting model, or else the cosine."""
    rival = comparison[-2]
    name = "the cosine" if len(comparison) == 2 else rival["model"]
    low, high = rival["mcc_behind_interval"]
    how = "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
    return (
        f"On these labels the new model is {how} {name}: its MCC differs by "
        f"{rival['mcc_behind']:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )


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


def sections(assessed: Assessment, texts: Mapping[int, tuple[str, str]]) -> list[Section]:
    """`texts` has those of the suspect labels, by row."""
    how = "With 95% intervals. The new model and the cosine's cut are out of fold."
    blocks: list[str | Listing] = [
        verdict(assessed["comparison"]),
        comparison_listing(assessed["comparison"], how),
    ]
    if random_share := assessed["random_share"]:
        count = sum(random_share[0][cell] for cell in ("tp", "fp", "fn", "tn"))
        blocks += [
            "Suggested pairs are mostly hard ones, which lowers the figures above. These "
            f"{count:,} were drawn at random, and are a fair sample of your data:",
            comparison_listing(random_share),
        ]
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
    is_rising = any(last[key] - before[key] >= WORTH_A_DOUBLING for key in ("mcc", "auc"))
    said = (
        f"{'Probably' if is_rising else 'Not quickly'}: from {before['labels']:,} labels to "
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
        f"A model that never saw these is at least {SURE:.0%} sure of the opposite. Check them."
    )
    headers = ["Row", "First text", "Second text", "Label", "Probability"]
    return Section(title, [Listing(headers, rows, caption)])
