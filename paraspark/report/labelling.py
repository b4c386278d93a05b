"""`label.html`."""

from collections.abc import Mapping, Sequence

import jinja2

from paraspark.core.digests import digest_of_value
from paraspark.io.spreadsheet import Suggestion
from paraspark.report.page import own_file, script
from paraspark.report.passages import marked


def page(suggestions: Sequence[Suggestion], command: str, needed: Mapping[str, int]) -> str:
    """It never shows what the model thinks: that would sway the label. The `command` is what to
    run next, which `needed` so many more of "yes" and of "no"."""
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
    return template.render(
        data={**data, "command": command, "needed": needed}, **script("label.js")
    )
