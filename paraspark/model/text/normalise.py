"""Cleaning, words and stems: what all models do to a text.

`clean` removes what a reader can't see, `bare` also what is optional in Arabic writing, and
`fold` also the differences of case and spelling that leave a word the same word.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

import regex

# Together they bound a worker's memory. A text takes 15 kB, or 40 if it is all numbers.
REMEMBERED = 4096
LONGEST = 200  # In characters.

Result = TypeVar("Result")

CLEANING_VERSION = 1  # Of `clean`. Cache keys name it.
# Direction marks, zero-width characters, soft hyphens, and controls other than white space.
INVISIBLE = regex.compile(r"[\p{Cf}\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]+")
# Short vowels, shadda, Quranic signs and tatweel.
ARABIC_MARKS = re.compile("[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640]+")
SAME_LETTER = str.maketrans(
    "أإآٱةىیک" + "٠١٢٣٤٥٦٧٨٩" + "۰۱۲۳۴۵۶۷۸۹" + "٫٬٪’",
    "ااااهييك" + "0123456789" * 2 + ".,%'",
)
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")

ARABIC_PREFIX = re.compile(r"^(?:[وف]?(?:[بك]?ال|لل)(?=..)|[وف]?[بل](?=....)|و(?=...))")
ARABIC_SUFFIX = re.compile(r"(?<=...)(?:هما|كما|ات|ون|ين|ان|ها|هم|هن|كم|نا|وا|يه|ه|ي|ا|ت|ك)$")
LATIN_SUFFIX = re.compile(r"(?<=...)(?:ing|ed|es|os|as|s|e|o|a)$")
LATIN_LETTERS = 6


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """A text is in many pairs, so each is read only once. Callers must not change the result."""
    cached = lru_cache(maxsize=REMEMBERED)(function)
    return wraps(function)(lambda text: (cached if len(text) <= LONGEST else function)(text))


def clean(text: str) -> str:
    """One Unicode form (NFKC), nothing invisible, and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).split())


def bare(text: str) -> str:
    """`clean`, without Arabic diacritics and tatweel."""
    text, marks = ARABIC_MARKS.subn("", clean(text))
    return clean(text) if marks else text


def fold(text: str) -> str:
    """`bare`, in lower case, with one spelling of alef, heh and yeh, and ASCII digits."""
    lower = bare(text).casefold()
    return lower if lower.isascii() else unicodedata.normalize("NFKC", lower).translate(SAME_LETTER)


def words(text: str) -> list[str]:
    """The folded words of a text, without punctuation."""
    return WORD.findall(fold(text))


def is_arabic(word: str) -> bool:
    return "\u0600" <= word[0] <= "\u06ff"


def stem(word: str) -> str:
    """Of a folded word, roughly: without Arabic clitics, or Spanish or English endings."""
    if is_arabic(word):
        return ARABIC_SUFFIX.sub("", ARABIC_PREFIX.sub("", word))
    if not word.isalpha():
        return word
    plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return LATIN_SUFFIX.sub("", plain)[:LATIN_LETTERS] or word
