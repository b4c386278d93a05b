"""Sentence vectors from word vectors: the paper's plain mean and its TF-IDF weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class WordVectors:
    """`rows` gives each word's row of `matrix`. Two spellings of one word share a row."""

    rows: dict[str, int]
    matrix: Floats

    def terms(self, words: Iterable[str]) -> list[int]:
        """The known words' rows, sorted so that word order can't change even a rounding."""
        return sorted(self.rows[word] for word in words if word in self.rows)

    def sentence(self, terms: Sequence[int], weights: Floats) -> Floats:
        """The sum over a sentence's terms of (n_t / N_d) x weight x vector."""
        return weights[terms] @ self.matrix[terms].astype(np.float64) / len(terms)


def inverse_document_frequency(containing: NDArray[np.integer], documents: int) -> Floats:
    """The paper's log(N / n), without smoothing."""
    return np.log(documents / np.maximum(containing, 1))
