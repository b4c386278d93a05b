"""The spreadsheet that `suggest` writes, `label.html` saves and `train` reads."""

from typing import NamedTuple

CHOSEN_BY = "chosen_by"
RANDOM, DOUBT = "random", "doubt"


class Suggestion(NamedTuple):
    """Its fields are the spreadsheet's columns. A pair of an input of pairs has one id, twice."""

    text1: str
    text2: str
    label: None
    chosen_by: str
    id1: str | None
    id2: str | None
