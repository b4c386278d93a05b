"""Why a pair was decided as it was, in plain words."""

from collections.abc import Sequence
from itertools import groupby

import regex

from paraspark.model.format4.rules import CONTRADICTION, Objection
from paraspark.model.text.normalise import WORD, fold, stem

WORD_OR_SYMBOL = regex.compile(rf"{WORD.pattern}(?:['’]\p{{L}}+)?|[\p{{So}}\p{{Sc}}\p{{Sm}}%]")
UNRELATED = "they are about different things"
MOST_REASONS = 3
QUOTED_CHARACTERS = 60
ORDINALS = ("first", "second")


def unmatched_phrases(text1: str, text2: str) -> list[list[str]]:
    """Each text's runs of words that the other lacks, as they stand in it."""
    words = [list(WORD_OR_SYMBOL.finditer(text)) for text in (text1, text2)]
    stems = [[stem(fold(word[0]) or word[0]) for word in side] for side in words]
    phrases = []
    for side, ours, theirs in zip(words, stems, map(set, stems[::-1]), strict=True):
        places = groupby(range(len(side)), [own not in theirs for own in ours].__getitem__)
        runs = [[side[place] for place in run] for lacking, run in places if lacking]
        phrases.append([run[0].string[run[0].start() : run[-1].end()] for run in runs])
    return [[" ".join(phrase.split()) for phrase in side] for side in phrases]


def objected(objections: Sequence[Objection]) -> str:
    def worded(objection: Objection) -> str:
        quoted = ", ".join(_short(words) or "none" for words in objection.quoted)
        return f"{objection.reason}: {quoted}" if quoted else objection.reason

    return "; ".join(map(worded, objections[:MOST_REASONS]))


def explained(relation: str | None, unmatched: Sequence[Sequence[str]]) -> str:
    """For a pair that the network decided."""
    first, second = phrases = [_short(" … ".join(side)) for side in unmatched]
    if relation == "same":
        reworded = f"; reworded: {first} / {second}" if first and second else ""
        return f"they are close in meaning{reworded}"
    opening = "they contradict each other; " if relation == CONTRADICTION else ""
    adding = {"first_says_more": 0, "second_says_more": 1}.get(relation or "")
    if adding is None or not phrases[adding]:
        adding = None if bool(first) == bool(second) else int(bool(second))
    if adding is not None:
        return f"{opening}the {ORDINALS[adding]} adds: {phrases[adding]}"
    if first:
        return f"{opening}the words differ: {first} / {second}"
    return f"{opening}the order or the forms of their words differ"


def _short(words: str) -> str:
    return words if len(words) <= QUOTED_CHARACTERS else f"{words[:QUOTED_CHARACTERS]}…"
