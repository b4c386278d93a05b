"""Something exact in a text, which a neural model reads only roughly."""

from collections.abc import Hashable
from typing import NamedTuple

# What a fact could mean: a scale, such as "mass", and a value on it.
Meanings = frozenset[tuple[str, Hashable]]


class Fact(NamedTuple):
    """`gists` are what is left of its meanings when a writer leaves out a unit or a year. One
    that is not `firm` may be no fact at all, like the "a" of "a day". `rough` ones are rounded
    when they are converted, and `estimated` ones follow a word such as "about"."""

    kind: str
    start: int
    end: int
    meanings: Meanings
    gists: Meanings = frozenset()
    firm: bool = True
    rough: bool = False
    estimated: bool = False


def blanked(text: str, facts: list[Fact]) -> str:
    """With nothing left to find where these facts stand."""
    parts, place = [], 0
    for fact in sorted(facts, key=lambda fact: fact.start):
        parts += [text[place : fact.start], "\0" * (fact.end - max(fact.start, place))]
        place = max(place, fact.end)
    return "".join([*parts, text[place:]])
