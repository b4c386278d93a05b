"""All that can be learned about a pair without the judge."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, LCSseq

from paraspark.legacy.v1.alignment import Side, align
from paraspark.legacy.v1.lexicon import Lexicon
from paraspark.legacy.v1.pair_features import hashed_differences, named_features, overlap
from paraspark.legacy.v1.reading import Reading, read
from paraspark.legacy.v2.contrasts import (
    AGENT,
    CLASSES,
    SmallWords,
    changed_choice,
    opposites,
    small_words,
    swapped_roles,
)
from paraspark.legacy.v2.normalised_pair import NormalisedPair, normalise_pair
from paraspark.model.encoder.runtime import differ_in_unknown_letters, is_a_word
from paraspark.model.facts.comparison import KINDS
from paraspark.model.text.normalise import WORD, remembered
from paraspark.model.text.spelling import identity

# A feature of these is 1 where its rule says no.
RULES = (*(f"{kind}_differs" for kind in KINDS), "unreadable", "too_long_to_read")
NEW_FEATURES = (
    *RULES,
    *(f"{kind}_is_extra" for kind in KINDS),
    *(f"{name}_{how}" for name in CLASSES for how in ("changed", "added")),
    *("opposites", "opposites_negated", "opposites_traded", "negation_unopposed"),
    *("traded_passive", "traded_alone", "roles_swapped", "slip_share", "abbreviated_share"),
    *("capitals_changed", "one_word_changed", "words_only_added", "scripts_differ"),
)
ARABIC = re.compile("[\u0621-\u064a]")
CAPITALS = re.compile(r"\b[A-Z]{2,}\b")
# What is left of both texts must fit in the judge, with room for another tokenizer's count.
MAX_TOKENS = 480
MAX_COMPARED = 12  # Differing words of each text, for slips and abbreviations.


@dataclass(frozen=True, slots=True)
class Examination:
    """`readings`, `sides` and `small` are in the order of the normalised texts."""

    normalised: NormalisedPair
    readings: list[Reading]
    sides: tuple[Side, Side]
    small: list[SmallWords]
    named: dict[str, float]
    buckets: NDArray[np.int32]
    same: bool

    @property
    def network_input(self) -> str:
        """What the judge reads: a text on each line."""
        return "\n".join(self.normalised.texts)


@dataclass(frozen=True)
class Examiner:
    lexicon: Lexicon
    tokenizer: Any
    language: str | None

    def __call__(self, text1: str, text2: str, cosine: float, truncated: bool) -> Examination:
        normalised = normalise_pair(text1, text2)
        first, second = readings = list(map(_reader(self.lexicon, self.language), normalised.texts))
        if truncated or normalised.condensed:  # The cosine is not that of the parts that differ.
            distinct = [list({word.stem: word for word in r.words}.values()) for r in readings]
            short, long = sorted(map(len, distinct))
            cosine = min(cosine, overlap(*distinct) * math.sqrt(short / (long or 1)))
        if not (WORD.search(first.joined) and WORD.search(second.joined)):
            cosine = 0  # To the encoder, most symbols are one and the same.
        sides = align(first, second)
        small = [small_words(text) for text in normalised.texts]
        same = identity(text1) == identity(text2) or len({*map(identity, normalised.texts)}) == 1
        named = named_features(first, second, *sides, cosine)
        named |= self._rules(normalised, same=same) | _added(normalised)
        named |= _contrasts(small[0], small[1], readings, named)
        named |= _spellings(normalised, readings, named)
        return Examination(
            normalised, readings, sides, small, named, hashed_differences(*sides), same
        )

    def _rules(self, normalised: NormalisedPair, *, same: bool) -> dict[str, float]:
        stated, is_known = normalised.differences.items(), partial(is_a_word, self.tokenizer)
        differing = [k for k, two in stated if k != "code" or not any(map(is_known, two))]
        broken = [kind in differing for kind in KINDS]
        broken += [
            differ_in_unknown_letters(self.tokenizer, *normalised.texts),
            self._is_too_long(*normalised.texts),
        ]
        return {name: float(no and not same) for name, no in zip(RULES, broken, strict=True)}

    def _is_too_long(self, first: str, second: str) -> bool:
        could_be = len(first) + len(second) > MAX_TOKENS
        return could_be and len(self.tokenizer.encode(first, second).ids) > MAX_TOKENS


@lru_cache(maxsize=1)
def _reader(lexicon: Lexicon, language: str | None) -> Callable[[str], Reading]:
    return remembered(lambda text: read(text, lexicon, language))


def _added(normalised: NormalisedPair) -> dict[str, float]:
    return {f"{kind}_is_extra": float(kind in normalised.added) for kind in KINDS}


def _contrasts(
    first: SmallWords, second: SmallWords, readings: list[Reading], named: dict[str, float]
) -> dict[str, float]:
    features = {}
    close = named["aligned_share_min"]
    for name in CLASSES:
        words = sum(map(bool, changed_choice(first, second, name)))
        # In a free rewording such words come and go. In a near copy they are the point.
        features[f"{name}_changed"] = float(words == 2)
        features[f"{name}_added"] = (words == 1) * close
    opposed, negated = opposites(first, second) is not None, bool(named["negation_mismatch"])
    traded = any(named[name] for name in ("traded_around", "moved_names", "traded_slots"))
    traded = traded or _lead_is_traded(*readings)
    passive = AGENT.isdisjoint(first.words) != AGENT.isdisjoint(second.words)
    return features | {
        "opposites": float(opposed and not (negated or traded)),
        "opposites_negated": float(opposed and negated),
        "opposites_traded": float(opposed and traded),
        "negation_unopposed": float(negated and not opposed),
        "traded_passive": float(traded and passive),
        "traded_alone": (traded and not (opposed or passive)) * named["shared_share_min"],
        "roles_swapped": float(min(swapped_roles(first, second), 2)),
    }


def _lead_is_traded(first: Reading, second: Reading) -> bool:
    """Whether each text starts with a name that the other has later on."""
    leads = [reading.stems[0] for reading in (first, second) if reading.stems]
    return len(set(leads)) == 2 and leads[0] in second.names and leads[1] in first.names


def _spellings(
    normalised: NormalisedPair, readings: list[Reading], named: dict[str, float]
) -> dict[str, float]:
    """How far the words that differ are slips or abbreviations of each other."""
    only = [
        [w.folded for w in one.words if w.folded not in known][:MAX_COMPARED]
        for one, known in zip(
            readings, ({w.folded for w in r.words} for r in readings[::-1]), strict=True
        )
    ]
    slips = shortened = 0
    others = max(reversed(only), key=len)
    for word in min(only, key=len):
        near = (other for other in others if -1 <= len(other) - len(word) <= 1)
        slips += len(word) > 2 and any(OSA.distance(word, other) == 1 for other in near)
        akin = (sorted((word, other), key=len) for other in others if other[0] == word[0])
        shortened += any(_abbreviates(*two) for two in akin)
    count = max(*map(len, only), 1)
    capitals = [set(CAPITALS.findall(text)) for text in normalised.texts]
    return {
        "slip_share": slips / count,
        "abbreviated_share": shortened / count,
        "capitals_changed": float(bool(capitals[0] - capitals[1] and capitals[1] - capitals[0])),
        "one_word_changed": (len(only[0]) == len(only[1]) == 1) * named["worst_word_min"],
        "words_only_added": (not all(only)) * named["worst_word_max"],
        "scripts_differ": float(len({bool(ARABIC.search(text)) for text in normalised.texts}) > 1),
    }


def _abbreviates(short: str, long: str) -> bool:
    return 1 < len(short) < len(long) - 2 and LCSseq.similarity(short, long) == len(short)
