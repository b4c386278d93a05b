"""A text as paraspark's own recipe reads it."""

from dataclasses import dataclass

import regex

from paraspark.text.cues import expand_contractions, negations_in, number_words, numbers_in
from paraspark.text.normalise import WORD, bare, fold
from paraspark.vectors.lexicon import Lexicon, Word

WORD_OR_SYMBOL = regex.compile(rf"{WORD.pattern}|[\p{{So}}\p{{Sc}}%]")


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
    return regex.sub(r"(?<![0-9]) | (?![0-9])", "", fold(text))


def read(text: str, lexicon: Lexicon, language: str | None) -> Reading:
    plain = expand_contractions(bare(text))
    written = WORD_OR_SYMBOL.findall(plain) or plain.split()
    words = [lexicon.word(word.lower()) for word in written]
    folded = [word.folded for word in words]
    spelled = number_words(language)
    stems = [spelled.get(word.folded, word.stem) for word in words]
    joined = f" {' '.join(folded)} "
    return Reading(
        joined.strip(),
        words,
        stems,
        {joined[i : i + 3] for i in range(len(joined) - 2)},
        negations_in(folded, language),
        numbers_in(fold(plain), folded, language),
        [
            own
            for own, w in zip(stems[1:], written[1:], strict=True)
            if w[0].isupper() and not w.isupper()
        ],
        "?" in plain or "؟" in plain,
    )
