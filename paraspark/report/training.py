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
COSINE, NEW = "cosine", "new model"
TERMS = (
    "The share of a model's yeses that are right is its precision, and the share of paraphrases "
    "that it finds is its recall. In brackets is each one's 95% confidence interval. "
    "MCC sums up its decisions, from 0 for guessing to 1, and AUC its ranking, from 0.5 to 1. The "
    "new model and the cosine's cut decide only pairs that they were not fitted to."
)

Rows = Sequence[Mapping[str, Any]]


def fair_comparison(figures: Mapping[str, Any], any_doubted: bool) -> Rows:
    """A model does worst on the pairs that it doubts, so almost any other would beat it there."""
    return figures["random_share"] if any_doubted else figures["comparison"]


def verdict(figures: Mapping[str, Any], fair: Rows) -> str:
    """Against the starting model, or else the cosine."""
    _, *start, _ = figures["comparison"]
    name = start[0]["model"] if start else "the cosine"
    if not figures["moved"]:
        return (
            f"These labels give no clear reason to change {name}, so the saved model decides just "
            "as it does. If its decisions are not what you want, label more pairs."
        )
    yes, no = _classes(fair[-1]) if fair else (0, 0)
    is_whole = fair is figures["comparison"]
    sample = f"these {yes + no:,} labels" if is_whole else f"the {yes + no:,} pairs drawn at random"
    sample += f" ({yes:,} yes, {no:,} no)"
    rare, way = ("no", "lower") if no < yes else ("yes", "higher")
    more = f" It needs more that are {rare}: in a corpus, a {way} --min-similarity suggests more."
    if min(yes, no) < FEWEST_TO_MEASURE:
        unfair = " The others were chosen by a model's doubt, and are no fair test."
        return (
            f"From {sample} one can't tell whether the new model is better than {name}: that takes "
            f"{FEWEST_TO_MEASURE} of each.{more if is_whole else unfair}"
        )
    low, high = (baseline := fair[-2])["mcc_behind_interval"]
    how, advice = "not clearly different from", f"Keep to {name}, or label more."
    if low > 0:
        how, advice = "better than", "Use it with --model."
    elif high < 0:
        how, advice = "worse than", f"Keep to {name}, and check the labels."
    if min(yes, no) < min(FEW_OF_A_CLASS, max(yes, no) / 2) and low <= 0:
        advice += more
    return (
        f"On {sample} the new model is {how} {name}: its MCC differs by "
        f"{baseline['mcc_behind']:+.3f} (95% interval {low:+.3f} to {high:+.3f}). {advice}"
    )


def _classes(row: Mapping[str, Any]) -> tuple[int, int]:
    return row["tp"] + row["fn"], row["fp"] + row["tn"]


def comparison_listing(comparison: Rows, caption: str = "") -> Listing:
    def share(row: Mapping[str, Any], key: str, wrong: str) -> str:
        if not (count := row["tp"] + row[wrong]):
            return "none to count"
        low, high = row[f"{key}_interval"]
        return f"{row['tp']:,} of {count:,} ({low:.0%} to {high:.0%})"

    rows = [
        [
            r["model"],
            r["threshold"],
            share(r, "precision", "fp"),
            share(r, "recall", "fn"),
            r["mcc"],
            r["auc"],
        ]
        for r in comparison
    ]
    headers = ["Model", "Threshold", "Yeses that are right", "Paraphrases found", "MCC", "AUC"]
    return Listing(headers, rows, caption)


def sections(
    figures: Mapping[str, Any], said: str, texts: Mapping[int, tuple[str, str]]
) -> list[Section]:
    """`said` is the verdict. `texts` has those of the suspect labels, by row."""
    captions = {
        "comparison": "As score decides, on all labels",
        "random_share": "On only the pairs that were drawn at random",
        "for_mining": "As mine decides",
    }
    tables = [comparison_listing(figures[key], captions[key]) for key in captions if figures[key]]
    return [
        Section("Is it better?", [said, *tables, TERMS]),
        _curve(figures["learning_curve"], figures["comparison"][1:-1]),
        _suspects(figures["suspect_labels"], texts),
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
        series, "Cross-validated, by the number of labels", x="Labels", y="", mark=labels[-1]
    )
    return Section(title, [said, figure])


def _suspects(suspects: Rows, texts: Mapping[int, tuple[str, str]]) -> Section:
    title = "Labels that look wrong"
    if not suspects:
        return Section(title, ["None. The model is never sure of the opposite of a label."])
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
