"""Users' texts as a page shows them: marked where two differ, and folded where they don't."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import regex
from rapidfuzz.distance import Indel, Postfix, Prefix

from paraspark.model.text.normalise import WORD, fold

SHOWN_CHARACTERS = 400
CONTEXT = 80  # Characters that stay in sight on each side of a difference.
LONGEST_FOLD = 1_500
MOST_CHARACTERS = 6_000
MOST_WORDS = 20_000  # Between the first difference and the last. A diff takes their square.
PLAIN, MARKED, FOLDED = "", "marked", "folded"


@dataclass(frozen=True)
class Passage:
    """A user's text in pieces, each of which is PLAIN, MARKED or FOLDED."""

    pieces: list[tuple[str, str]]

    @property
    def is_arabic(self) -> bool:
        text = "".join(piece for piece, _ in self.pieces)
        return len(regex.findall(r"\p{Arabic}", text)) > len(regex.findall(r"\p{Latin}", text))


def passage(text: str) -> Passage:
    return Passage([(_shortened(text, SHOWN_CHARACTERS), PLAIN)])


def marked(*texts: str) -> tuple[Passage, Passage]:
    """Two whole texts, marked at each place where their words differ."""
    split = [regex.split(rf"({WORD.pattern}|[\p{{So}}\p{{Sc}}])", text) for text in texts]
    shared = _shared(*(list(map(fold, pieces[1::2])) for pieces in split))
    passages = []
    for pieces, own in zip(split, shared, strict=True):
        kinds = (MARKED if n % 2 and n // 2 not in own else PLAIN for n in range(len(pieces)))
        runs = groupby(zip(pieces, kinds, strict=True), itemgetter(1))
        passages.append(Passage([("".join(p for p, _ in run), kind) for kind, run in runs]))
    return passages[0], passages[1]


def marked_pair(text1: str, text2: str) -> tuple[Passage, Passage]:
    """The same, with the long runs that they share folded away."""
    first, second = map(_folded, marked(text1, text2))
    return first, second


def _shared(first: list[str], second: list[str]) -> tuple[set[int], set[int]]:
    """The places of the words that both have."""
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    middles = (words[start : len(words) - end][:MOST_WORDS] for words in (first, second))
    blocks = Indel.editops(*middles).as_matching_blocks()
    own, other = (
        {*range(start), *range(len(words) - end, len(words))}
        | {start + (block.a, block.b)[side] + n for block in blocks for n in range(block.size)}
        for side, words in enumerate((first, second))
    )
    return own, other


def _folded(whole: Passage) -> Passage:
    pieces: list[tuple[str, str]] = []
    size = 0
    for place, (text, kind) in enumerate(whole.pieces):
        if size > MOST_CHARACTERS:
            return Passage([*pieces, ("…", PLAIN)])
        own = [(_shortened(text, SHOWN_CHARACTERS), kind)]
        if kind == PLAIN and len(text) > 3 * CONTEXT:
            start = text.rfind(" ", 0, CONTEXT) + 1
            is_last = place == len(whole.pieces) - 1
            end = len(text) if is_last else max(text.find(" ", -CONTEXT), len(text) - CONTEXT)
            middle = _shortened(text[start:end], LONGEST_FOLD)
            own = [(text[:start], PLAIN), (middle, FOLDED), (text[end:], PLAIN)]
        pieces += own
        size += sum(len(piece) for piece, _ in own)
    return Passage(pieces)


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} [… {len(text) - most:,} characters …] {text[-most // 2 :]}"
