"""A text as paraspark's own recipe reads it."""

from dataclasses import dataclass

import regex
from rapidfuzz.distance import Prefix

from paraspark.legacy.v1.lexicon import Lexicon, Word
from paraspark.legacy.v1.negation import expand_contractions, negations_in
from paraspark.legacy.v1.numbers import numbers_in
from paraspark.model.facts.number_words import number_words
from paraspark.model.text.normalise import WORD, bare, clean, fold

WORD_OR_SYMBOL = regex.compile(rf"{WORD.pattern}|[\p{{So}}\p{{Sc}}\p{{Sm}}%]")
SPACING = regex.compile(r"(?<![0-9]) | (?![0-9])")  # Between two digits, a space means something.
SENTENCE_END = regex.compile(r"(?<=[.!?؟]) ")
# In words.
LONG_START = 20
CONTEXT = 2


@dataclass(frozen=True, slots=True)
class Reading:
    """`names` has the stems of capitalised words, but for the first word."""

    joined: str
    words: list[Word]
    stems: list[str]
    trigrams: set[str]
    negations: list[str]
    numbers: list[str]
    names: list[str]
    asks: bool


def spelling(text: str) -> str:
    """Equal for texts that differ only in case, spacing, diacritics, tatweel or Unicode form."""
    return SPACING.sub("", fold(text))


def read(text: str, lexicon: Lexicon, language: str | None) -> Reading:
    plain = expand_contractions(bare(text))
    written = WORD_OR_SYMBOL.findall(plain) or plain.split()
    words = [lexicon.word(word.lower()) for word in written]
    folded = [word.folded for word in words]
    spelled = number_words(language)
    stems = [str(spelled.get(word.folded, word.stem)) for word in words]
    joined = f" {' '.join(folded)} "
    asks = "?" in plain or "؟" in plain
    return Reading(
        joined.strip(),
        words,
        stems,
        {joined[i : i + 3] for i in range(len(joined) - 2)},
        negations_in(folded, language, asks=asks),
        numbers_in(fold(plain), folded, language),
        [
            stem
            for stem, w in zip(stems[1:], written[1:], strict=True)
            if w[0].isupper() and not w.isupper()
        ],
        asks,
    )


def without_common_parts(text1: str, text2: str) -> tuple[str, str] | None:
    """What is left of two long texts without the sentences that they share, or else without a
    long common start. None if they have neither."""
    split = [[(spelling(s), s) for s in SENTENCE_END.split(clean(t))] for t in (text1, text2)]
    shared = {key for key, _ in split[0]} & {key for key, _ in split[1]}
    rest = [" ".join(sentence for key, sentence in part if key not in shared) for part in split]
    first, second = (part.split() for part in rest)
    alike = Prefix.similarity([*map(fold, first)], [*map(fold, second)])
    if alike > LONG_START:
        rest = [" ".join(part[alike - CONTEXT :]) for part in (first, second)]
    elif not shared or not any(rest):
        return None
    return rest[0], rest[1]
