"""What the words alone tell: whether a text stands inside another, as it is or with another name
or number."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import regex
import xxhash
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from paraspark.model.facts.number_words import MAYBE_NUMBERS, number_words
from paraspark.model.text.normalise import WORD, fold, is_arabic
from paraspark.model.text.sentences import sentence_spans

EXACT, REWORDED, NEAR = KINDS = ("exact", "reworded", "near")
SIGN = r"[\p{Sm}\p{Sc}%]|(?<=\d ?)[-*/](?= ?\d)|(?<=\w )[-*/](?= \w)|(?<![\w-])-(?=\d)|(?<=\w)#"
TOKEN = regex.compile(rf"\d+(?:[.,:]\d+)+|{WORD.pattern}|{SIGN}")
# They change with a name.
PRONOUNS = frozenset("he she him her his hers himself herself él ella هو هي".split())
# Where a prompt ends and its item starts, or the other way.
FRAME = regex.compile(r'(?:[:\n]\s|[\n\t"“”«»|{}\[\]]|###|`{3}|</?\w+>)\s*')
FEW_WORDS = 3
# A shorter run of words may be there by chance, unless it starts and ends a clause.
TELLING_WORDS = 8
LONGEST_CHANGE = 4
LEAST_SHARED = 0.6


def pieces(text: str) -> list[str]:
    """Its sentences, cut again where a prompt's frame may be."""
    parts = (p.strip() for a, b in sentence_spans(text) for p in FRAME.split(text[a:b]))
    return [part for part in parts if WORD.search(part)]


def shingles(text: str) -> list[int]:
    """A hash of each run of three words."""
    words = TOKEN.findall(fold(text))
    runs = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return [xxhash.xxh32_intdigest(run.encode()) for run in runs]


class Overlap(NamedTuple):
    """It is `near` only if the changed words that are `in_doubt` turn out to be names. Without a
    `kind`, most words are the same, and only a model can tell."""

    kind: str | None
    passage: str
    in_doubt: list[str]


class Words:
    def __init__(self, text: str) -> None:
        self.text, self.found = text, list(TOKEN.finditer(text))
        self.keys = [fold(word[0]) for word in self.found]
        self.joined = f" {' '.join(self.keys)} "

    @cached_property
    def _has_one_case(self) -> bool:
        return self.text.islower() or self.text.isupper() or self.text.istitle()

    def __len__(self) -> int:
        return len(self.keys)

    def overlap(self, item: "Words") -> Overlap | None:
        """How the `item` stands in this text, if it does."""
        if not (len(item) and len(self)):
            return Overlap(EXACT, self.text, []) if self.text == item.text else None
        for start in self._places(item):
            if self._tells(start, end := start + len(item)):
                return Overlap(EXACT, self._passage(start, end), [])
        return self._with_changes(item) if len(item) > FEW_WORDS else None

    def _places(self, item: "Words") -> Iterator[int]:
        at = place = 0
        while (found := self.joined.find(item.joined, at)) >= 0:
            place += self.joined.count(" ", at, found + 1)
            yield place - 1
            at = found + 1

    def _with_changes(self, item: "Words") -> Overlap | None:
        window = fuzz.partial_ratio_alignment(
            item.keys, self.keys, score_cutoff=100 * LEAST_SHARED / 1.2
        )
        if not window:
            return None
        offset = max(window.dest_start - LONGEST_CHANGE, 0)
        edits = Indel.editops(item.keys, self.keys[offset : window.dest_end + LONGEST_CHANGE])
        runs = [(run.a, offset + run.b, run.size) for run in edits.as_matching_blocks() if run.size]
        if sum(size for *_, size in runs) < LEAST_SHARED * len(item):
            return None
        (before, first, _), (last_own, last, size) = runs[0], runs[-1]
        start, end = (
            self._edge(first, -before),
            self._edge(last + size, len(item) - last_own - size),
        )
        if item.keys == self.keys[start:end] or not self._tells(start, end):
            return None
        verdicts: dict[str, bool | None] = {}
        passage = self._passage(start, end)
        for (a, b, size), (to_a, to_b, _) in pairwise([(0, start, 0), *runs, (len(item), end, 0)]):
            changed = range(a + size, to_a), range(b + size, to_b)
            if any(changed) and not all(0 < len(places) <= LONGEST_CHANGE for places in changed):
                return Overlap(None, passage, [])
            for words, places in zip((item, self), changed, strict=True):
                verdicts |= {words.found[at][0]: words._is_name_or_number(at) for at in places}
        verdicts = {word: own for word, own in verdicts.items() if fold(word) not in PRONOUNS}
        if not verdicts or False in verdicts.values():
            return Overlap(None, passage, [])
        return Overlap(NEAR, passage, [word for word, is_one in verdicts.items() if is_one is None])

    def _edge(self, place: int, changed: int) -> int:
        """Where the words end that stand for so many `changed` ones, after a place or before it."""
        step = (changed > 0) - (changed < 0)
        near = (place + step * n for n in range(1, LONGEST_CHANGE + 1))
        edges = (at for at in near if 0 <= at <= len(self) and self._is_break(at))
        return next(edges, min(max(place + changed, 0), len(self)))

    def _is_break(self, place: int) -> bool:
        """Whether punctuation or a line's end comes before this word."""
        if place in (0, len(self)):
            return True
        between = self._before(place)
        return (
            between not in ("", " ", "'", "’", "-")
            or self.keys[place - 1] in "<>"
            or self.keys[place] in "<>"
        )

    def _tells(self, start: int, end: int) -> bool:
        if end - start >= TELLING_WORDS or end - start == len(self):
            return True
        if end - start < FEW_WORDS:
            return end - start > 1 and self._starts_line(start) and self._starts_line(end)
        return self._may_start(start) and self._may_start(end)

    def _starts_line(self, place: int) -> bool:
        """Or a prompt's field."""
        return place in (0, len(self)) or not set(self._before(place)).isdisjoint("\n:")

    def _before(self, place: int) -> str:
        return self.text[self.found[place - 1].end() : self.found[place].start()]

    def _may_start(self, place: int) -> bool:
        """Texts are often joined with nothing but a space."""
        if self._is_break(place) or self._is_capitalised(place):
            return True
        return is_arabic(self.keys[place - 1]) != is_arabic(self.keys[place])

    def _is_capitalised(self, place: int) -> bool:
        return self.found[place][0][0].isupper() and self.keys[place] != "i"

    def _is_name_or_number(self, place: int) -> bool | None:
        """None where capitals can't tell: in Arabic, in lower case, or at a sentence's start."""
        key = self.keys[place]
        if any(map(str.isdigit, key)) or key in number_words(None) or key in MAYBE_NUMBERS:
            return True
        if key.isalpha() and (self._has_one_case or key.upper() == key):
            return None
        return self._is_capitalised(place) and (None if self._is_break(place) else True)

    def _passage(self, start: int, end: int) -> str:
        closing = regex.match(r"[.?!؟]?", self.text, pos=self.found[end - 1].end())
        return self.text[self.found[start].start() : closing.end() if closing else None]
