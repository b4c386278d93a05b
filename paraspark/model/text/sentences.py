"""Where a text's sentences start and end."""

import zlib
from collections.abc import Iterator
from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

from paraspark.model.text.status import MAX_CHARACTERS, VISIBLE

ARABIC = regex.compile(r"\p{Arabic}")
LETTER = regex.compile(r"\p{L}")
SPANISH = regex.compile(r"(?i)[¿¡]|\b(?:el|la|los|las|de|que|y|en|un|una|es)\b")
ENGLISH = regex.compile(r"(?i)\b(?:the|of|and|to|in|is|it|that|was|you|for)\b")
ENCLOSING = regex.compile(r"""["'`\p{Pi}\p{Pf}\p{Ps}\p{Pe}]""")
OPENING = regex.compile(rf"(?<=\s){ENCLOSING.pattern}+\Z")
MOST_MARKS = 8
# A line that starts in lower case goes on from the one above.
NEW_LINE = regex.compile(r"\n[^\S\n]*+(?=[^\p{Ll}\s])")
CONTENT = regex.compile(f"(?s){VISIBLE}(?:.*{VISIBLE})?")
# In words. A longer sentence is cut up, so that the encoder reads all of it.
LONG_SENTENCE = 60
USUAL_PIECE = 16
# From each end of a text.
MOST_PIECES = 32


def sentence_spans(text: str, language: str | None = None) -> list[tuple[int, int]]:
    """Offsets in characters, without the space around each. The language tells abbreviations."""
    # sentencex would keep a whole quotation or bracket in one piece.
    sentences = get_sentence_boundaries(language or language_of(text), ENCLOSING.sub(" ", text))
    starts = {_with_opening_marks(text, sentence["start_index"]) for sentence in sentences}
    starts |= {line.end() for line in NEW_LINE.finditer(text)}
    found = (
        CONTENT.search(text, start, min(start + MAX_CHARACTERS, end))
        for first, end in pairwise(sorted({0, *starts, len(text)}))
        for start in range(first, end, MAX_CHARACTERS)
    )
    return [content.span() for content in found if content]


def language_of(text: str) -> str:
    if 2 * len(ARABIC.findall(text)) > len(LETTER.findall(text)):
        return "ar"
    return "es" if len(SPANISH.findall(text)) > len(ENGLISH.findall(text)) else "en"


def _with_opening_marks(text: str, start: int) -> int:
    marks = OPENING.search(text, max(start - MOST_MARKS, 0), start)
    return marks.start() if marks else start


def pieces(text: str) -> list[str]:
    """A long text's distinct sentences. What two texts share gives both the same pieces."""
    sentences = (text[start:end] for start, end in sentence_spans(text))
    found = list(dict.fromkeys(piece for sentence in sentences for piece in _cut(sentence)))
    return found if len(found) <= 2 * MOST_PIECES else found[:MOST_PIECES] + found[-MOST_PIECES:]


def _cut(sentence: str) -> Iterator[str]:
    """After words that are chosen by their letters, and not by their place."""
    words, start = sentence.split(), 0
    for end in range(2, len(words)) if len(words) > LONG_SENTENCE else ():
        is_chosen = zlib.crc32(" ".join(words[end - 2 : end]).encode()) % USUAL_PIECE == 0
        if is_chosen or end - start == LONG_SENTENCE:
            yield " ".join(words[start:end])
            start = end
    yield " ".join(words[start:])
