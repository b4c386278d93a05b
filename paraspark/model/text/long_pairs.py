"""Long texts are compared by the parts that differ."""

import re
from collections.abc import Callable

from rapidfuzz.distance import Indel

from paraspark.model.text.spelling import identity

SENTENCE_END = re.compile(r"(?<=[.!?؟]) ")
LONG_PAIR = 500  # In characters.
# In words. Of a long common run, only what stands next to a difference stays.
LONG_RUN = 24
CONTEXT = 5

Key = Callable[[str], str]


def differing_parts(first: str, second: str, key: Key = identity) -> tuple[str, str]:
    """Two canonical texts without the long parts that they share. A short pair stays whole.
    Sentences of one `key` count as shared."""
    if len(first) + len(second) <= LONG_PAIR:
        return first, second
    return _without_common_runs(*_without_common_sentences(first, second, key))


def _without_common_sentences(first: str, second: str, key: Key) -> tuple[str, str]:
    """Where nothing would be left of a text, both keep the last sentence that they share."""
    split = [SENTENCE_END.split(text) for text in (first, second)]
    keys = [[key(sentence) for sentence in sentences] for sentences in split]
    blocks = Indel.editops(*keys).as_matching_blocks()
    shared = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    if len(shared) == min(map(len, split)):
        shared.pop()
    dropped = [{places[side] for places in shared} for side in (0, 1)]
    first, second = (
        " ".join(sentence for place, sentence in enumerate(sentences) if place not in gone)
        for sentences, gone in zip(split, dropped, strict=True)
    )
    return first, second


def _without_common_runs(first: str, second: str) -> tuple[str, str]:
    split = first.split(), second.split()
    lengths = len(split[0]), len(split[1])
    for block in reversed(Indel.editops(*split).as_matching_blocks()):
        if block.size > LONG_RUN:
            ends = block.a + block.size, block.b + block.size
            before = CONTEXT if block.a or block.b else 0
            after = CONTEXT if ends != lengths or not before else 0
            for words, start in zip(split, (block.a, block.b), strict=True):
                del words[start + before : start + block.size - after]
    return " ".join(split[0]), " ".join(split[1])
