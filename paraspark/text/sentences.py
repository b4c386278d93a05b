"""Where a text's sentences start and end."""

import zlib
from collections.abc import Iterator

import regex
from sentencex import get_sentence_boundaries

from paraspark.text.status import MAX_CHARACTERS, VISIBLE

ARABIC = regex.compile(r"\p{Arabic}")
SPANISH = regex.compile("[áéíóúñ¿¡]")
CONTENT = regex.compile(f"(?s){VISIBLE}(?:.*{VISIBLE})?")
# In words. A longer sentence is cut up, so that the encoder reads all of it.
LONG_SENTENCE = 60
USUAL_PIECE = 16
# From each end of a text.
MOST_PIECES = 32


def sentence_spans(text: str, language: str | None = None) -> list[tuple[int, int]]:
    """Offsets in characters, without the space around each. The language tells abbreviations."""
    language = language or ("ar" if ARABIC.search(text) else "es" if SPANISH.search(text) else "en")
    found = (
        CONTENT.search(text, start, min(start + MAX_CHARACTERS, sentence["end_index"]))
        for sentence in get_sentence_boundaries(language, text)
        for start in range(sentence["start_index"], sentence["end_index"], MAX_CHARACTERS)
    )
    return [content.span() for content in found if content]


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
