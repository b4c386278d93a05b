"""Words for units, months and weekdays, from Unicode's CLDR. `builders/vocabulary.py` made them."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from importlib.resources import files
from typing import NamedTuple, TypeVar

ARABIC_CLITICS = re.compile(r"[وف]?(?:لل|[بل]?(?:ال)?)")

Meaning = TypeVar("Meaning")


class Unit(NamedTuple):
    """`factor` and `offset` lead to the scale's base. `rough` units are converted by rounding."""

    scale: str
    factor: Decimal
    offset: Decimal
    rough: bool


_STORED = json.loads(files(__package__).joinpath("vocabulary.json").read_bytes())
_UNITS = {
    name: Unit(scale, Decimal(factor), Decimal(offset), rough)
    for name, (scale, factor, offset, rough) in _STORED["units"].items()
}
# Spellings are unmarked and have no spaces. A few symbols are there in their own case too.
UNITS = {word: [_UNITS[name] for name in names] for word, names in _STORED["spellings"].items()}
# Arabic says "two days" in one word.
DUALS = {word: [_UNITS[name] for name in names] for word, names in _STORED["duals"].items()}
MONTHS: dict[str, int] = _STORED["months"]
SHORT_MONTHS: dict[str, int] = _STORED["short_months"]
WEEKDAYS: dict[str, int] = _STORED["weekdays"]


def look_up(word: str, table: Mapping[str, Meaning]) -> Meaning | None:
    """An Arabic word may have "and", a preposition or the article before it."""
    if word in table or word.isascii():
        return table.get(word)
    clitics = ARABIC_CLITICS.match(word)
    ends = range(1, min(clitics.end() if clitics else 0, len(word) - 2) + 1)
    return next((table[word[end:]] for end in ends if word[end:] in table), None)
