"""Word vectors from the encoder's input embeddings: a table look-up, with no forward pass."""

import math
import os
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paraspark.frozen.v1.normalise import fold
from paraspark.frozen.v1.stems import stem

TABLE = "token_vectors.npy"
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


def write_table(embeddings: NDArray[np.floating], folder: Path) -> None:
    """Centred, since the embeddings share a large common part, and stored in 8 bits."""
    centred = embeddings - embeddings.mean(axis=0)
    scale = 127 / (6 * centred.std())
    np.save(folder / TABLE, np.clip(np.round(centred * scale), -127, 127).astype(np.int8))


@lru_cache(maxsize=1)
def load_tokenizer(folder: Path) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Spark gave this task its cores.
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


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
