"""Word vectors from the encoder's input embeddings: a table look-up, with no forward pass."""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paraspark.model.encoder.runtime import TABLE, load_tokenizer
from paraspark.model.text.normalise import fold, stem

CACHED_WORDS = 50_000
LONGEST_WORD = 50


@dataclass(frozen=True, slots=True)
class Word:
    """`rarity` runs from near 0, for words such as "de", to 1. `grams` are hashed."""

    written: str
    folded: str
    stem: str
    vector: NDArray[np.float32]
    rarity: float
    grams: tuple[int, ...]


class Lexicon:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = load_tokenizer(folder)
        self._table = np.asarray(np.load(folder / TABLE, mmap_mode="r"))
        self.word = lru_cache(maxsize=CACHED_WORDS)(self._word)

    def _word(self, written: str) -> Word:
        folded = fold(written) or written
        ids = self._tokenizer.encode(written[:LONGEST_WORD], add_special_tokens=False).ids or [0]
        vector = self._table[ids].sum(axis=0, dtype=np.float32)
        # Vocabularies list their tokens from common to rare.
        surprise = sum(math.log(token + 2) for token in ids) / math.log(len(self._table))
        padded = f"<{folded[:LONGEST_WORD]}>"
        grams = {padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1)}
        return Word(
            written,
            folded,
            stem(folded),
            vector / (np.linalg.norm(vector) or np.float32(1)),
            min(1.0, surprise) ** 3,
            tuple(zlib.crc32(gram.encode()) for gram in sorted(grams | {padded})),
        )


@lru_cache(maxsize=1)
def load_lexicon(folder: Path) -> Lexicon:
    return Lexicon(folder)
