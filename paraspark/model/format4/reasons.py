"""Why a pair was decided as it was, in whole sentences."""

from collections.abc import Sequence
from itertools import groupby

import regex

from paraspark.model.format4.rules import Objection
from paraspark.model.text.normalise import WORD, fold, remembered, stem

WORD_OR_SYMBOL = regex.compile(rf"{WORD.pattern}(?:['’]\p{{L}}+)?|[\p{{So}}\p{{Sc}}\p{{Sm}}%]")
COPIES, UNRELATED = "They are the same text.", "They are about different things."
MOST_REASONS = 3
QUOTED_CHARACTERS = 60
ORDINALS = ("first", "second")


def unmatched_phrases(text1: str, text2: str) -> list[list[str]]:
    """Each text's runs of words that the other lacks, as they stand in it."""
    words = [list(WORD_OR_SYMBOL.finditer(text)) for text in (text1, text2)]
    stems = [[_stem(word[0]) for word in side] for side in words]
    phrases = []
    for side, ours, theirs in zip(words, stems, map(set, stems[::-1]), strict=True):
        places = groupby(range(len(side)), [own not in theirs for own in ours].__getitem__)
        runs = [[side[place] for place in run] for lacking, run in places if lacking]
        phrases.append([run[0].string[run[0].start() : run[-1].end()] for run in runs])
    return [[" ".join(phrase.split()) for phrase in side] for side in phrases]


@remembered
def _stem(word: str) -> str:
    return stem(fold(word) or word)


def objected(objections: Sequence[Objection]) -> str:
    def worded(objection: Objection) -> str:
        quoted = " against ".join(_quoted(w) if w else "none" for w in objection.quoted)
        return f"{objection.reason.capitalize()}{': ' if quoted else ''}{quoted}."

    return " ".join(map(worded, objections[:MOST_REASONS]))


def explained(relation: str | None, unmatched: Sequence[Sequence[str]]) -> str:
    """For a pair that the network decided. It quotes a text only where that differs in one place:
    scraps from several would explain nothing."""
    first, second = phrases = [_quoted(side[0]) if len(side) == 1 else "" for side in unmatched]
    lacking = [side for side, own in enumerate(unmatched) if own]
    swap = f" The first has {first} where the second has {second}." if first and second else ""
    if relation == "same":
        return f"They say the same thing{' in other words' if lacking else ''}.{swap}"
    adding = {"first_says_more": 0, "second_says_more": 1}.get(relation or "")
    opening = "They differ in meaning."
    if adding is not None:
        opening = f"The {ORDINALS[adding]} says more than the {ORDINALS[1 - adding]}."
    if not lacking:
        return f"{opening} Their words have another order, or other forms."
    if len(lacking) == 1 and phrases[side := lacking[0]]:
        return f"{opening} Only the {ORDINALS[side]} has {phrases[side]}."
    return opening + swap


def _quoted(words: str) -> str:
    return f'"{words}"' if len(words) <= QUOTED_CHARACTERS else f'"{words[:QUOTED_CHARACTERS]}…"'
