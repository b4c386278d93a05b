"""The spreadsheet that `suggest` writes, `label.html` saves and `train` reads."""

import re
from typing import NamedTuple

from paraspark.formats.spreadsheet import FORMULA, as_cell

CHOSEN_BY = "chosen_by"
RANDOM, DOUBT = "random", "doubt"
_GUARDED = f"^'(?='*(?:{FORMULA.pattern}))"
# For Spark, which reads it back: the apostrophe that `cells` has put before a text.
GUARD = f"(?U){_GUARDED}"


class Suggestion(NamedTuple):
    """Its fields are the spreadsheet's columns. A pair of an input of pairs has one id, twice."""

    text1: str
    text2: str
    label: None
    chosen_by: str
    id1: str | None
    id2: str | None

    def cells(self) -> list[object]:
        """A text that starts as if it had been guarded gets an apostrophe too."""
        return [f"'{v}" if v and re.match(_GUARDED, v) else as_cell(v) for v in self]
