"""The words to look up in pre-trained vectors, and the spelling that AraVec gives them."""

import re

from paraspark.model.text.normalise import WORD, bare, fold

JOINS_NEXT_WORD = ("و", "يا")
AS_ARAVEC = str.maketrans("أإآةى", "اااهي")


def lookup_words(text: str) -> list[str]:
    """Words as written, without diacritics. A lone waw or "ya" joins the next, as in AraVec."""
    words: list[str] = []
    prefix = ""
    for word in WORD.findall(bare(text)):
        if word in JOINS_NEXT_WORD:
            prefix += word
        else:
            words.append(prefix + word)
            prefix = ""
    return [*words, prefix] if prefix else words


def aravec_spelling(word: str) -> str:
    word = re.sub(r"(.)\1{2,}", r"\1\1", bare(word))
    return re.sub(r"([ويا])\1", r"\1", word).translate(AS_ARAVEC)


def spellings(word: str) -> list[str]:
    """What to try, in order. Most vectors keep words as written; AraVec has only its own form."""
    return list(dict.fromkeys([word, aravec_spelling(word), word.lower(), fold(word)]))
