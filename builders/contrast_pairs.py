"""Pairs made by rule from Tatoeba, for the easy and the hard cases that the labelled sets lack.

Their labels follow from the rules below. Nobody has checked them one by one.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import pandas as pd

from builders import corpora
from paraspark.model.text import normalise

words = cache(normalise.words)
Pair = tuple[str, str]
# Pairs of each kind, in thousandths of a language's share.
KINDS = {
    "reworded": 400,
    "punctuated": 20,
    "unrelated": 60,
    "one word off": 200,
    "negated": 140,
    "renumbered": 80,
    "extended": 50,
    "traded": 100,
    "reordered": 100,
}
PAIRS = {"es": 3500, "en": 2500, "ar": 2500}
IN_CONTEXT = 0.15
NEGATION = {
    "es": re.compile(r"\b(?:[Nn]o|[Nn]unca) (?=\w)"),
    "en": re.compile(r"(?<!ca)(?<!wo)n't\b| not\b| never\b"),
    "ar": re.compile(r"\b(?:لا|لم|لن|ليس|ليست|لست|غير) (?=\w)"),
}
NUMBERED = {"es": "Pedido {}: ", "en": "Order {}: ", "ar": "الطلب {}: "}
NAME = re.compile(r"\b(?:Tom|Mary|John|María|توم|ماري)\b|(?<=\w )[A-Z][a-zé]{2,}")
NOUN = {
    "es": re.compile(r"(?<=\b(?:el|la) )\w{4,}"),
    "en": re.compile(r"(?<=\bthe )\w{3,}"),
    "ar": re.compile(r"\bال\w{3,}"),
}
JOINED = re.compile(r"\b(?:and|or|nor|y|e|o|ni|أو)\b| و")
LISTED = re.compile(
    r"\b(\w{3,}) (?:and |or |y |o |أو |و(?=ال))(\w{3,})(?=[.,?]| (?:are|were|son)\b)"
)
CLAUSES = re.compile(r"([^,،]{4,})[,،] ([^,،]{8,})(\.)")
ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")


class Maker:
    """`meanings` has, for each sentence, its translations: two that share one are paraphrases."""

    def __init__(self, language: str, meanings: dict[str, set[str]]) -> None:
        self._language, self._meanings = language, meanings
        self._random = random.Random(language)
        self._sentences = sorted(meanings)
        alike = defaultdict(list)
        for sentence in self._sentences:
            for meaning in sorted(meanings[sentence]):
                alike[meaning].append(sentence)
        pairs = (p for group in alike.values() for p in combinations(group[:4], 2))
        self._reworded = sorted({(a, b) for a, b in pairs if words(a) != words(b)})

    def _some(self, candidates: list[Pair], count: int) -> list[Pair]:
        return self._random.sample(candidates, min(count, len(candidates)))

    def reworded(self, count: int) -> list[Pair]:
        # Tatoeba's sentences are short. Longer ones are nearer to users' texts.
        longer = [
            pair for pair in self._reworded if len(pair[0].split()) + len(pair[1].split()) > 7
        ]
        return [
            self._numbered(p, same=True) if self._random.random() < 0.1 else p
            for p in self._some(longer if len(longer) > count else self._reworded, count)
        ]

    def punctuated(self, count: int) -> list[Pair]:
        return self._some(
            [(s, s[:-1].replace(",", "")) for s in self._sentences if s[-1] == "."], count
        )

    def unrelated(self, count: int) -> list[Pair]:
        pairs = zip(*(self._random.sample(self._sentences, count) for _ in "12"), strict=True)
        return [(a, b) for a, b in pairs if self._meanings[a].isdisjoint(self._meanings[b])]

    def one_word_off(self, count: int) -> list[Pair]:
        """Sentences that differ in one word, unless rewordings also swap those two words."""
        swaps = {frozenset(set(words(a)) ^ set(words(b))) for a, b in self._reworded}
        frames = defaultdict(list)
        for sentence in self._sentences:
            own = words(sentence)
            for gap in range(len(own) if len(own) > 2 else 0):
                frames[" ".join([*own[:gap], "_", *own[gap + 1 :]])].append(sentence)
        pairs = [self._random.sample(group, 2) for group in frames.values() if len(group) > 1]
        differing = [(a, b, frozenset(set(words(a)) ^ set(words(b)))) for a, b in pairs]
        kept = [
            (a, b)
            for a, b, swap in differing
            if swap and swap not in swaps and self._meanings[a].isdisjoint(self._meanings[b])
        ]
        longer = [pair for pair in kept if len(pair[0].split()) > 4]
        return self._some(longer if len(longer) > count else kept, count)

    def negated(self, count: int) -> list[Pair]:
        """A sentence, or a rewording of it, against the sentence without its one negation."""
        pattern = NEGATION[self._language]
        once = {s for s in self._sentences if len(pattern.findall(s)) == 1}
        reworded = self._some([p for p in self._reworded if once.issuperset(p)], count // 2)
        pairs = reworded + self._some([(s, s) for s in sorted(once)], count - len(reworded))
        return [(a, pattern.sub("", b)) for a, b in pairs]

    def renumbered(self, count: int) -> list[Pair]:
        def other(number: re.Match[str]) -> str:
            return str(int(number[0]) + self._random.randint(1, 30))

        changed = [
            (s, re.sub(r"\d+", other, s, count=1)) for s in self._sentences if re.search(r"\d", s)
        ]
        pairs = self._some(changed, count // 2)
        plain = self._some(self._reworded, count // 4) + self._some(
            [(s, s) for s in self._sentences], count // 4
        )
        numbers = [
            self._random.sample(range(1, 10 ** self._random.randint(1, 5)), 2) for _ in plain[::4]
        ]
        bare = [(str(x), str(x + 1)) for x, _ in numbers[::2]]
        swapped = [
            (f"{s[:-1]} {x}-{y}", f"{s[:-1]} {y}-{x}")
            for (s, _), (x, y) in zip(plain, numbers, strict=False)
        ]
        return pairs + bare + swapped + [self._numbered(pair, same=False) for pair in plain]

    def extended(self, count: int) -> list[Pair]:
        """A sentence, or only its first word, against a text that goes on to say much more."""
        pairs = [sorted(pair, key=len) for pair in self.unrelated(count)]
        return [(a if n % 3 else a.split()[0], f"{a} {b}") for n, (a, b) in enumerate(pairs)]

    def traded(self, count: int) -> list[Pair]:
        """Two names, or two nouns after the same article, trade places."""
        noun, pairs = NOUN[self._language], []
        for sentence in self._sentences:
            for pattern in (NAME, noun):
                found = list(pattern.finditer(sentence))[:2]
                if len(found) == 2 and found[0][0] != found[1][0]:
                    between = sentence[found[0].end() : found[1].start()]
                    if between.strip() and not JOINED.search(between):
                        pairs.append((sentence, _swapped(sentence, *(m.span() for m in found))))
        return self._some(pairs, count)

    def reordered(self, count: int) -> list[Pair]:
        """Two words joined by "and" or "or" trade places, or two clauses do."""
        lists, clauses = [], []
        for sentence in self._sentences:
            if found := LISTED.search(sentence):
                lists.append((sentence, _swapped(sentence, found.span(1), found.span(2))))
            if found := CLAUSES.fullmatch(sentence):
                first, second = (
                    found[1][0].lower() + found[1][1:],
                    found[2][0].upper() + found[2][1:],
                )
                clauses.append((sentence, f"{second} {first}{found[3]}"))
        return self._some(lists, count // 2) + self._some(clauses, count // 2)

    def _numbered(self, pair: Pair, *, same: bool) -> Pair:
        first, second = (
            NUMBERED[self._language].format(n) for n in self._random.sample(range(2, 9999), 2)
        )
        second = first if same else second
        if self._language == "ar" and self._random.random() < 0.5:
            second = second.translate(ARABIC_DIGITS)
        return first + pair[0], second + pair[1]

    def _in_context(self, pair: Pair) -> Pair:
        """The same few sentences around both: a change counts in a longer text too."""
        before, after = (
            " ".join(self._random.sample(self._sentences, self._random.randint(0, 4))) for _ in "12"
        )
        return f"{before} {pair[0]} {after}".strip(), f"{before} {pair[1]} {after}".strip()

    def pairs(self) -> Iterator[tuple[str, str, bool, str]]:
        for kind, share in KINDS.items():
            make: Callable[[int], list[Pair]] = getattr(self, kind.replace(" ", "_"))
            for pair in make(PAIRS[self._language] * share // 1000):
                longer = (
                    kind not in ("unrelated", "extended") and self._random.random() < IN_CONTEXT
                )
                first, second = self._in_context(pair) if longer else pair
                yield first, second, kind in ("reworded", "punctuated", "reordered"), kind


def _swapped(text: str, first: tuple[int, int], second: tuple[int, int]) -> str:
    (a, b), (c, d) = first, second
    return text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]


def contrast_pairs() -> pd.DataFrame:
    spanish, arabic = corpora.tatoeba("spa"), corpora.tatoeba("ara")
    sources = {
        "es": (spanish["translation"], spanish["english"]),
        "en": (spanish["english"], spanish["translation"]),
        "ar": (arabic["translation"], arabic["english"]),
    }
    rows = []
    for language, (sentences, translations) in sources.items():
        meanings = defaultdict(set)
        for sentence, translation in zip(sentences, translations, strict=True):
            meanings[sentence].add(translation)
        rows += [(*row, language) for row in Maker(language, meanings).pairs()]
    return pd.DataFrame(rows, columns=[*corpora.COLUMNS, "kind", "language"])
