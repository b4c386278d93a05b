"""Two texts, rewritten so that only the differences that could matter are left."""

import re
from typing import NamedTuple

from paraspark.legacy.v2.wording import in_standard_words, without_courtesies
from paraspark.model.facts.comparison import compare_facts
from paraspark.model.text.long_pairs import LONG_PAIR, differing_parts
from paraspark.model.text.normalise import is_arabic, remembered
from paraspark.model.text.spelling import MEANS_BY_CASE, unmarked

WORD = re.compile(r"(?<![\w@/#])(?<!\w\.)[^\W\d_]+(?![\w@/]|\.\w)")
ACCENTED = re.compile("[áéíóúÁÉÍÓÚ¿¡]")
MARKED = re.compile("[áéíóúüÁÉÍÓÚأإآة]")
ENDS_IN_ALEF = frozenset("علي الي حتي متي لدي اخري مستشفي مستوي".split())
INITIALS = re.compile(r"(?<![\w-])(?!NOT|NOW|ALL|AND|ANY|NEW|OFF)[A-Z]{2,5}(?![\w-])")
LEFT_OUT_OF_INITIALS = frozenset("of the and de del la y".split())
SLIPPED_IN = re.compile(r"\b(?!و?(?:قبل|بعد|كل|مثل|زي|إذا|اذا|أول|اول) )(\w++) ما (?=(\w+))")


class NormalisedPair(NamedTuple):
    """`texts` are in an order of their own, which is the given one unless `swapped`.
    `differences` and `added` are those of their facts. If `condensed`, they have lost long parts
    that they shared."""

    texts: tuple[str, str]
    swapped: bool
    differences: dict[str, tuple[str, str]]
    added: frozenset[str]
    condensed: bool


def normalise_pair(text1: str, text2: str) -> NormalisedPair:
    """For canonical texts."""
    first, second = (without_courtesies(text) for text in sorted((text1, text2)))
    whole = first, second
    first, second = differing_parts(first, second)
    condensed = (first, second) != whole
    first, second = in_standard_words(first), in_standard_words(second)
    first, second = _with_spelling_of(second, first), _with_spelling_of(first, second)
    first, second = _with_initials_of(second, first), _with_initials_of(first, second)
    first, second = _with_plain_negation(second, first), _with_plain_negation(first, second)
    (first, second), differences, added = compare_facts(first, second)
    texts = _capitalised(first), _capitalised(second)
    return NormalisedPair(texts, text1 > text2, differences, added, condensed)


def _capitalised(text: str) -> str:
    opening = text.split(" ", 1)[0]
    return text[0].upper() + text[1:] if opening.isalpha() and opening.islower() else text


@remembered
def _words(text: str) -> list[tuple[str, str]]:
    """Each unmarked, and as it is written."""
    return [(unmarked(word), word) for word in WORD.findall(text)]


def _with_spelling_of(other: str, text: str) -> str:
    """Takes the hamzas, accents and capitals that `other` gives to the same words."""
    theirs = dict(reversed(_words(other)))
    if all(theirs.get(folded, word) == word for folded, word in _words(text)):
        return text
    accentless, caseless = not ACCENTED.search(text), text[1:].islower()
    careless = accentless and len({m.lower() for m in ACCENTED.findall(other)}) > 1

    def better(match: re.Match[str]) -> str:
        word, folded = match[0], unmarked(match[0])
        their = theirs.get(folded, word)
        if their == word or MEANS_BY_CASE & {word, their}:
            return word
        if word.isupper() and len(word) > 1:
            return their
        if len(MARKED.findall(their)) > len(MARKED.findall(word)):
            # "compro" and "compró" differ in tense, unless the writer types no accents at all.
            tense = their[-1] in "áéó" and len(their) > 3 and not careless
            return their if is_arabic(word) or (accentless and not tense) else word
        if word[-1] in "ىي" and their[-1] in "ىي":
            return min(
                word, their, key=lambda spelling: (spelling[-1] == "ى") != (folded in ENDS_IN_ALEF)
            )
        return their if caseless and their.istitle() and not other.startswith(their) else word

    return WORD.sub(better, text)


def _with_initials_of(other: str, text: str) -> str:
    """Spells out an abbreviation whose words `other` has."""
    if not INITIALS.search(text) or len(other) > LONG_PAIR:
        return text
    words = [word for word in WORD.finditer(other) if word[0] not in LEFT_OUT_OF_INITIALS]
    letters = "".join(unmarked(word[0][0]) for word in words)
    present = set(WORD.findall(text.lower()))

    def spelled_out(initials: re.Match[str]) -> str:
        place = letters.find(initials[0].lower())
        run = words[place : place + len(initials[0])] if place >= 0 else []
        if not run or initials[0] in other or any(word[0].lower() in present for word in run):
            return initials[0]
        # Two letters match too much by chance, unless the words are a name.
        telling = all(len(word[0]) > 2 and (len(run) > 2 or word[0].istitle()) for word in run)
        return other[run[0].start() : run[-1].end()] if telling else initials[0]

    return INITIALS.sub(spelled_out, text)


def _with_plain_negation(other: str, text: str) -> str:
    """ما has many meanings. Slipped in between two words that the other text has side by side,
    it is a negation, which the judge knows better as لا."""
    if len(other) > LONG_PAIR:
        return text
    return SLIPPED_IN.sub(lambda m: f"{m[1]} لا " if f"{m[1]} {m[2]}" in other else m[0], text)
