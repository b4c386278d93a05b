"""A report is one self-contained page of sections. The template escapes everything in it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import regex

from paraspark.report.passages import SHOWN_CHARACTERS

STATUSES = {
    "empty_text": "with an empty text",
    "too_long": "with a text that is too long to read",
    "translation_failed": "whose translation failed",
    "no_known_words": "without a known word",
    "rejected": "that could not be read",
}
METRIC_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "mcc": "MCC",
    "always_yes_f1": "Always-yes F1",
}


@dataclass(frozen=True)
class Remark:
    """English that quotes a user's words, which may run the other way."""

    text: str

    @property
    def pieces(self) -> list[str]:
        """Every second one is a quotation, or right-to-left."""
        return regex.split(
            r"(\p{Arabic}(?:[^\p{Latin};\"]*\p{Arabic})?\p{M}*)", self.text[:SHOWN_CHARACTERS]
        )


@dataclass(frozen=True)
class Listing:
    headers: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""

    def as_text(self) -> str:
        """For the terminal."""
        rows = [list(self.headers), *([show(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@dataclass(frozen=True)
class Figure:
    uri: str
    caption: str


@dataclass(frozen=True)
class Section:
    """A block is a paragraph, a `Listing`, a `Figure`, or one of a job's own."""

    title: str
    blocks: Sequence[Any] = field(default_factory=list)


def show(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def metrics_listing(results: Sequence[Mapping[str, Any]], *keys: str) -> Listing:
    titles = METRIC_TITLES | ({"auc": "AUC"} if any("auc" in r for r in results) else {})
    rows = [[_measured(result).get(name) for name in (*keys, *titles)] for result in results]
    return Listing([*(key.capitalize() for key in keys), *titles.values()], rows)


def _measured(result: Mapping[str, Any]) -> dict[str, Any]:
    """A share of no pairs is unknown, not 0, and so is the MCC of one kind of label."""
    of_none = (
        name
        for name, wrong in (("precision", "fp"), ("recall", "fn"))
        if not result["tp"] + result[wrong]
    )
    has_both = result["tp"] + result["fn"] and result["fp"] + result["tn"]
    return {**result, **dict.fromkeys([*of_none, *([] if has_both else ["mcc"])])}


def why_unscored(rows: Mapping[str, Any]) -> str:
    """For `run.json`'s `rows`. Empty if all have a score."""
    statuses = sorted((rows["status"] | {"rejected": rows["rejected"]}).items())
    return ", ".join(f"{n:,} {STATUSES[status]}" for status, n in statuses if n and status != "ok")


def confusion_listing(result: Mapping[str, Any], caption: str) -> Listing:
    rows = [["Said yes", result["tp"], result["fp"]], ["Said no", result["fn"], result["tn"]]]
    return Listing(["", "Labelled yes", "Labelled no"], rows, caption)


def own_file(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def script(name: str) -> dict[str, str]:
    """For a template: its `script`, and the digest by which nothing else is `allowed` to run."""
    source = own_file(name)
    allowed = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    return {"script": source, "allowed": allowed}


def render(
    title: str, sections: Sequence[Section], run: Mapping[str, Any], chosen: Mapping[str, Any]
) -> str:
    """`chosen` has the options that were not left at their defaults."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["show"] = show
    environment.filters["kind"] = lambda value: type(value).__name__
    template = environment.from_string(own_file("page.html"))
    page = {
        "chosen": chosen,
        "title": title,
        "sections": sections,
        "run": run,
        "unscored": why_unscored(run["rows"]),
    }
    return template.render(**page, **script("review.js"))
