"""Three depths of normalisation, and the words of a text.

`clean` removes what a reader can't see, `bare` also what is optional in Arabic writing, and
`fold` also the differences of case and spelling that leave a word the same word.
"""

import re
import unicodedata

import regex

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
