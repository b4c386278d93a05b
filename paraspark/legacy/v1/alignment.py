"""Which word of one text answers to which of the other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from paraspark.legacy.v1.lexicon import Word
from paraspark.legacy.v1.reading import Reading

# Bounds work that grows with the square of a text's length.
MAX_ALIGNED = 200
MATCH = 0.35


@dataclass(frozen=True, slots=True)
class Side:
    """The words of a text whose stem the other lacks, with each one's best overlap there."""

    differing: list[Word]
    overlap: NDArray[np.float32]
    rarities: NDArray[np.float64]
    total_rarity: float

    @property
    def unmatched(self) -> list[Word]:
        return [
            word for word, best in zip(self.differing, self.overlap, strict=True) if best < MATCH
        ]

    def features(self) -> dict[str, float]:
        lost = self.rarities * (1 - self.overlap)
        unmatched = float(self.rarities[self.overlap < MATCH].sum())
        return {
            "aligned_share": 1 - float(lost.sum()) / self.total_rarity,
            "shared_share": 1 - float(self.rarities.sum()) / self.total_rarity,
            "unmatched_share": unmatched / self.total_rarity,
            "unmatched_words": float(np.log1p(unmatched)),
            "worst_word": float(lost.max(initial=0)),
        }


def align(first: Reading, second: Reading) -> tuple[Side, Side]:
    a, b = _differing(first, second), _differing(second, first)
    alike = np.zeros((len(a), len(b)), dtype=np.float32)
    if a and b:
        rows, columns = a[:MAX_ALIGNED], b[:MAX_ALIGNED]
        meaning = (
            np.array([w.vector for w in rows], np.float64) @ np.array([w.vector for w in columns]).T
        )
        letters = cdist(
            [w.stem for w in rows], [w.stem for w in columns], scorer=Indel.normalized_similarity
        )
        alike = np.maximum(meaning, 2 * letters - 1).clip(0, 1)
    return _side(first, a, alike), _side(second, b, alike.T)


def _differing(reading: Reading, other: Reading) -> list[Word]:
    known = set(other.stems)
    return [
        word for word, stem in zip(reading.words, reading.stems, strict=True) if stem not in known
    ]


def _side(reading: Reading, differing: list[Word], alike: NDArray[np.float32]) -> Side:
    overlap = np.zeros(len(differing), dtype=np.float32)
    overlap[: len(alike)] = alike.max(axis=1, initial=0)
    total = sum(word.rarity for word in reading.words)
    return Side(differing, overlap, np.array([w.rarity for w in differing]), max(total, 1e-6))
