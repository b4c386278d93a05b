"""The features of paraspark's own recipe. docs/classifier.md describes each."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rapidfuzz import fuzz
from scipy.sparse import csr_array, hstack

from paraspark.legacy.v1.alignment import Side, align
from paraspark.legacy.v1.lexicon import Lexicon, Word, load_lexicon
from paraspark.legacy.v1.negation import MA
from paraspark.legacy.v1.reading import Reading, read, spelling, without_common_parts
from paraspark.legacy.v1.vote import Features, Tables
from paraspark.legacy.v1.word_order import order_features
from paraspark.model.facts.number_words import MAYBE_NUMBERS
from paraspark.model.packing import cosines, unpack
from paraspark.model.text.normalise import WORD

BUCKETS = 2**16
# Against the standardised named features, these set how strongly the wide ones are regularised.
GRAM_SCALE = 5
GAP_SCALE = 10
MAX_DIFFERING = 40
COMPARED_CHARACTERS = 300
# From this cosine up, an encoder that cut a text has seen no difference.
BLIND = 0.999
PAST_ONE = 1.02  # Keeps the logarithm of a cosine's distance from it finite.
LONG_TEXT = 60  # In words. Longer texts count as this long.
MAX_SWAPS = 36
ALONE_POWER = 8  # A share to this power is near 0, unless the share is near 1.

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class PairFeatures:
    """Reads `text`, `vector` and `truncated` of both sides. `folder` finds the lexicon."""

    folder: Callable[[], Path]
    language: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        empty = Reading("", [], [], set(), [], [], [], False)
        return tuple(named_features(empty, empty, *align(empty, empty), 0.0))

    def __call__(self, pairs: pd.DataFrame, tables: Tables) -> Features:
        lexicon = load_lexicon(self.folder())
        vectors = unpack(pairs["vector1"]), unpack(pairs["vector2"])
        cut = (pairs["truncated1"].astype(bool) | pairs["truncated2"].astype(bool)).to_numpy()
        named, buckets, same = [], [], []
        for text1, text2, cosine, was_cut in zip(
            pairs["text1"], pairs["text2"], cosines(*vectors), cut, strict=True
        ):
            # The encoder's cosine can't vouch for the end of a text that it cut.
            rest = without_common_parts(text1, text2) if was_cut else None
            first, second = self._readings(rest or (text1, text2), lexicon)
            if rest or (was_cut and cosine >= BLIND):
                cosine = min(cosine, overlap(first.words, second.words))
            if not (WORD.search(first.joined) and WORD.search(second.joined)):
                cosine = 0  # To the encoder, most symbols are one and the same.
            sides = align(first, second)
            named.append(list(named_features(first, second, *sides, cosine).values()))
            buckets.append(hashed_differences(*sides))
            same.append(_may_be_same(first, second) and spelling(text1) == spelling(text2))
        wide = wide_features(buckets, *vectors)
        return Features(np.array(named, dtype=np.float32), wide, np.array(same))

    def _readings(self, texts: tuple[str, str], lexicon: Lexicon) -> list[Reading]:
        """In an order of their own, so that swapping the texts changes nothing."""
        readings = (read(text, lexicon, self.language) for text in sorted(texts))
        return sorted(readings, key=lambda reading: reading.stems)

    def unmatched(self, text1: str, text2: str) -> tuple[list[str], list[str]]:
        lexicon = load_lexicon(self.folder())
        sides = align(*(read(text, lexicon, self.language) for text in (text1, text2)))
        first, second = ([word.written for word in side.unmatched] for side in sides)
        return first, second


def _may_be_same(a: Reading, b: Reading) -> bool:
    """Negations are counted because spacing alone turns "notable" into "not able"."""
    same_letters = a.joined.replace(" ", "") == b.joined.replace(" ", "")
    return same_letters and len(a.negations) == len(b.negations)


def _jaccard(first: Iterable[object], second: Iterable[object]) -> float:
    a, b = set(first), set(second)
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0


def overlap(first: list[Word], second: list[Word]) -> float:
    """The cosine of two bags of words."""
    if not (first and second):
        return 0.0
    a, b = (
        np.array([w.rarity for w in side]) @ np.array([w.vector for w in side])
        for side in (first, second)
    )
    return float(a @ b / (math.sqrt((a @ a) * (b @ b)) or 1))


def named_features(
    a: Reading, b: Reading, side_a: Side, side_b: Side, cosine: float
) -> dict[str, float]:
    short, long = sorted((len(a.words), len(b.words)))
    padded = [["", *reading.stems, ""] for reading in (a, b)]
    stems, bigrams = _jaccard(a.stems, b.stems), _jaccard(*map(pairwise, padded))
    starts = a.joined[:COMPARED_CHARACTERS], b.joined[:COMPARED_CHARACTERS]
    features = {
        "cosine": cosine,
        "cosine_nearness": -math.log(PAST_ONE - cosine),
        "character_overlap": _jaccard(a.trigrams, b.trigrams),
        "character_edit_similarity": fuzz.ratio(*starts) / 100,
        "character_containment": fuzz.partial_ratio(*starts) / 100,
        "word_containment": fuzz.token_set_ratio(*starts) / 100,
        "word_overlap": _jaccard((w.folded for w in a.words), (w.folded for w in b.words)),
        "stem_overlap": stems,
        "bigram_overlap": bigrams,
        "trigram_overlap": _jaccard(*(pairwise(pairwise(side)) for side in padded)),
        "length": math.log1p(min(long, LONG_TEXT)),
        "length_ratio": (short + 1) / (long + 1),
        "differing_likeness": overlap(side_a.differing, side_b.differing),
        "both_differ": float(bool(side_a.differing and side_b.differing)),
    }
    own_a, own_b = side_a.features(), side_b.features()
    for name in own_a:
        features[f"{name}_min"], features[f"{name}_max"] = sorted((own_a[name], own_b[name]))
    return features | order_features(a, b) | _mismatches(a, b, features["aligned_share_max"])


def _mismatches(a: Reading, b: Reading, aligned: float) -> dict[str, float]:
    both_ways = (a, b), (b, a)
    names = [bool(set(one.names) - set(other.stems)) for one, other in both_ways]
    numbers = [bool(Counter(one.numbers) - Counter(other.numbers)) for one, other in both_ways]
    ones = [sum(w.folded in MAYBE_NUMBERS for w in one.words) for one in (a, b)]
    changed = (
        all(numbers) or (numbers[0] and ones[1] > ones[0]) or (numbers[1] and ones[0] > ones[1])
    )
    wording = [
        [s for s in one.stems if not (s.isdigit() or (changed and s in MAYBE_NUMBERS))]
        for one in (a, b)
    ]
    renumbered = changed or (a.stems != b.stems and sorted(a.stems) == sorted(b.stems))
    only_ma = set(a.stems) ^ set(b.stems) == {MA}
    return {
        "negation_mismatch": float(bool(a.negations) != bool(b.negations) or only_ma),
        # A negation is harmless beside an antonym, and decisive where all else is the same.
        "negation_alone": (len(a.negations) != len(b.negations) or only_ma) * aligned**ALONE_POWER,
        "number_changed": float(changed),
        # The same words around other numbers, or around the same ones in another order.
        "number_alone": float(wording[0] == wording[1] and renumbered),
        "number_added": float(any(numbers) and not changed),
        "name_changed": float(all(names)),
        "name_added": float(names[0] != names[1]),
        "question_mismatch": float(a.asks != b.asks),
    }


def hashed_differences(*sides: Side) -> NDArray[np.int32]:
    """Hashed character n-grams of the words that differ, and which stem stands for which."""
    first, second = (side.differing[:MAX_DIFFERING] for side in sides)
    hashes = {gram for word in (*first, *second) for gram in word.grams}
    if len(first) * len(second) <= MAX_SWAPS:
        swaps = (sorted((x.stem, y.stem)) for x in first for y in second)
        hashes.update(zlib.crc32(" ".join(swap).encode()) for swap in swaps)
    return np.array(sorted({bucket % BUCKETS for bucket in hashes}), dtype=np.int32)


def wide_features(buckets: list[NDArray[np.int32]], first: Vectors, second: Vectors) -> csr_array:
    gap = np.abs(first - second)
    # Where the vectors differ, not how much: the cosine says that.
    centred = csr_array(GAP_SCALE * (gap - gap.mean(axis=1, keepdims=True)))
    return hstack([GRAM_SCALE * _sparse_rows(buckets), centred], format="csr")


def _sparse_rows(buckets: list[NDArray[np.int32]]) -> csr_array:
    """Rows of unit length."""
    sizes = np.array([len(row) for row in buckets])
    values = np.repeat(1 / np.sqrt(np.maximum(sizes, 1)), sizes).astype(np.float32)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return csr_array((values, np.concatenate(buckets), starts), shape=(len(buckets), BUCKETS))
