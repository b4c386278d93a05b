"""Rough stems, which see through Arabic clitics and Spanish or English endings."""

import re
import unicodedata

ARABIC_PREFIX = re.compile(r"^(?:[وف]?(?:[بك]?ال|لل)(?=..)|[وف]?[بل](?=....)|و(?=...))")
ARABIC_SUFFIX = re.compile(r"(?<=...)(?:هما|كما|ات|ون|ين|ان|ها|هم|هن|كم|نا|وا|يه|ه|ي|ا|ت|ك)$")
LATIN_SUFFIX = re.compile(r"(?<=...)(?:ing|ed|es|os|as|s|e|o|a)$")
LATIN_LETTERS = 6


def is_arabic(word: str) -> bool:
    return "\u0600" <= word[0] <= "\u06ff"


def stem(word: str) -> str:
    """For a folded word."""
    if is_arabic(word):
        return ARABIC_SUFFIX.sub("", ARABIC_PREFIX.sub("", word))
    if not word.isalpha():
        return word
    plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return LATIN_SUFFIX.sub("", plain)[:LATIN_LETTERS] or word
