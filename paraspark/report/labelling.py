"""`label.html`, and the report of the job that writes it."""

from collections.abc import Sequence

import jinja2
import numpy as np

from paraspark.core.digests import digest_of_value
from paraspark.io.spreadsheet import DOUBT, RANDOM, Suggestion
from paraspark.report import plots
from paraspark.report.page import Section, own_file, script
from paraspark.report.passages import marked

BINS = 20


def page(suggestions: Sequence[Suggestion], command: str) -> str:
    """It never shows what the model thinks, or why a pair was chosen: that would sway the label.
    The `command` is what to run next."""
    pairs = [
        {
            "texts": [
                {"pieces": text.pieces, "arabic": text.is_arabic}
                for text in marked(suggestion.text1, suggestion.text2)
            ],
            "cells": [cell or "" for cell in suggestion.cells()],
        }
        for suggestion in suggestions
    ]
    data = {"id": digest_of_value(suggestions)[:24], "columns": Suggestion._fields, "pairs": pairs}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(own_file("label.html"))
    return template.render(data=data, command=command, **script("label.js"))


def summary(suggestions: Sequence[Suggestion], pool: int, open_pairs: int) -> list[str]:
    by_chance = sum(suggestion.chosen_by == RANDOM for suggestion in suggestions)
    among = f"{pool:,}" if pool == open_pairs else f"a random {pool:,} of the {open_pairs:,}"
    return [
        f"{len(suggestions):,} pairs to label, out of {among}: {len(suggestions) - by_chance:,} "
        f"doubtful and varied ones, and {by_chance:,} drawn at random to measure a model on."
    ]


def sections(
    lines: Sequence[str], suggestions: Sequence[Suggestion], probabilities: Sequence[float]
) -> list[Section]:
    kinds = np.array([suggestion.chosen_by for suggestion in suggestions])
    counts = {
        name: np.histogram(np.array(probabilities)[kinds == kind], BINS, (0, 1))[0]
        for name, kind in (("Doubtful", DOUBT), ("Random", RANDOM))
    }
    figure = plots.histogram(counts, "What the model makes of them", x="Probability", y="Pairs")
    return [Section("What next", lines), Section("The suggested pairs", [figure])]
