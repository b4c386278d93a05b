"""A report is one self-contained page of sections. The template escapes everything in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import regex

from paraspark.model.text.edits import changes
from paraspark.model.text.normalise import WORD, fold

SHOWN_CHARACTERS = 400
# Of two long texts, so much is searched for where they first differ. A little before it is shown.
COMPARED_CHARACTERS = 100_000
LEAD_CHARACTERS = 80
METRIC_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "mcc": "MCC",
    "always_yes_f1": "Always-yes F1",
}


@dataclass(frozen=True)
class Passage:
    """A user's text, in pieces that are marked or not."""

    pieces: list[tuple[str, bool]]

    @property
    def is_arabic(self) -> bool:
        text = "".join(piece for piece, _ in self.pieces)
        return len(regex.findall(r"\p{Arabic}", text)) > len(regex.findall(r"\p{Latin}", text))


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
    title: str
    blocks: Sequence[str | Listing | Figure] = field(default_factory=list)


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
    rows = [[result.get(name) for name in (*keys, *titles)] for result in results]
    return Listing([*(key.capitalize() for key in keys), *titles.values()], rows)


def confusion_listing(result: Mapping[str, Any], caption: str) -> Listing:
    rows = [["Said yes", result["tp"], result["fp"]], ["Said no", result["fn"], result["tn"]]]
    return Listing(["", "Labelled yes", "Labelled no"], rows, caption)


def passage(text: str) -> Passage:
    return Passage(
        [(text[:SHOWN_CHARACTERS] + ("…" if len(text) > SHOWN_CHARACTERS else ""), False)]
    )


def marked_pair(text1: str, text2: str) -> tuple[Passage, Passage]:
    """Both texts, shortened around where they first differ, with the words that differ marked."""
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, text1, text2)))
    is_long = max(len(text1), len(text2)) > SHOWN_CHARACTERS and text1 != text2
    start = text1.rfind(" ", 0, max(shared - LEAD_CHARACTERS, 0)) + 1 if is_long else 0
    return marked(
        *(passage(("…" if start else "") + t[start:]).pieces[0][0] for t in (text1, text2))
    )


def marked(*texts: str) -> tuple[Passage, Passage]:
    """Two whole texts, with the words that differ marked."""
    split = [regex.split(f"({WORD.pattern})", text) for text in texts]
    differences = changes(*([fold(word) for word in pieces[1::2]] for pieces in split))
    differing = [{word for change in differences for word in change[side]} for side in (0, 1)]
    first, second = (
        Passage([(piece, i % 2 == 1 and fold(piece) in words) for i, piece in enumerate(pieces)])
        for pieces, words in zip(split, differing, strict=True)
    )
    return first, second


def render(title: str, sections: Sequence[Section], run: Mapping[str, Any]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["show"] = show
    environment.filters["kind"] = lambda value: type(value).__name__
    source = (Path(__file__).parent / "page.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(title=title, sections=sections, run=run)
