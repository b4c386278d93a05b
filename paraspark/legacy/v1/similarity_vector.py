"""Meque et al.'s similarity vector."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paraspark.legacy.v1.vote import Features, Tables
from paraspark.model.packing import cosines, unpack
from paraspark.model.text.normalise import words

# What each --features family stores for a text.
FAMILIES = {
    "words": ("words",),
    "syntax": ("syntax2", "syntax3"),
    "encoder": ("encoder",),
    "spacy": ("spacy",),
}
TERM_KINDS = ("words", "syntax2", "syntax3")
ORIGINAL = "original"
ROUND_TRIPS = {"via_en": "en", "via_fr": "fr"}
ENGLISH = "english_spacy"

Hashes = NDArray[np.int64]


def hash_terms(terms: Iterable[str]) -> bytes:
    """Eight bytes a term, so that neither shuffles nor the model hold users' words."""
    return b"".join(blake2b(term.encode(), digest_size=8).digest() for term in terms)


def unpack_terms(packed: bytes) -> Hashes:
    return np.frombuffer(packed, dtype="<i8")


def word_ngrams(text: str) -> list[str]:
    folded = words(text)
    return [" ".join(folded[i : i + n]) for n in (1, 2, 3) for i in range(len(folded) - n + 1)]


@dataclass(frozen=True)
class SimilarityVector:
    """Reads `{variant}_{kind}_1` and `_2`. `tables` has, for each kind of term, the sorted
    hashes `{kind}.terms` and their `{kind}.frequencies` among `documents` training texts."""

    variants: tuple[str, ...]
    kinds: tuple[str, ...]
    english: bool

    def _parts(self) -> Iterator[tuple[str, str]]:
        yield from ((f"{v}_{kind}", kind) for v in self.variants for kind in self.kinds)
        if self.english:
            yield ENGLISH, "spacy"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{stem}{measure}"
            for stem, kind in self._parts()
            for measure in (("",) if kind == "spacy" else ("_cosine", "_jaccard"))
        )

    def __call__(self, pairs: pd.DataFrame, tables: Tables) -> Features:
        columns = []
        for stem, kind in self._parts():
            first, second = pairs[f"{stem}_1"], pairs[f"{stem}_2"]
            if kind in TERM_KINDS:
                both = zip(first, second, strict=True)
                columns += [*np.array([_by_terms(a, b, tables, kind) for a, b in both]).T]
            else:
                cosine = cosines(unpack(first), unpack(second))
                # Jaccard for dense vectors is Tanimoto's a.b / (a.a + b.b - a.b); these are unit.
                columns += [cosine] if kind == "spacy" else [cosine, cosine / (2 - cosine)]
        named = np.column_stack(columns).astype(np.float32)
        return Features(named, None, np.zeros(len(pairs), dtype=bool))

    def unmatched(self, text1: str, text2: str) -> tuple[list[str], list[str]]:
        first, second = words(text1), words(text2)
        shared = set(first) & set(second)
        return [w for w in first if w not in shared], [w for w in second if w not in shared]


def _by_terms(first: bytes, second: bytes, tables: Tables, kind: str) -> tuple[float, float]:
    """The cosine of two TF-IDF vectors, and the Jaccard index of their sets of terms."""
    a, b = unpack_terms(first), unpack_terms(second)
    if not (len(a) and len(b)):
        return 0.0, 0.0
    terms, places = np.unique(np.concatenate([a, b]), return_inverse=True)
    idf = _idf(terms, tables, kind)
    x, y = (np.bincount(side, minlength=len(terms)) * idf for side in np.split(places, [len(a)]))
    return float(x @ y / np.sqrt((x @ x) * (y @ y))), int(np.count_nonzero(x * y)) / len(terms)


def _idf(terms: Hashes, tables: Tables, kind: str) -> NDArray[np.float64]:
    """scikit-learn's smoothed formula. A term that the table lacks counts as met once, where
    TfidfVectorizer would drop it and make new texts look more alike than they are."""
    known, frequencies = tables[f"{kind}.terms"], np.ones(len(terms))
    if len(known):
        places = np.minimum(np.searchsorted(known, terms), len(known) - 1)
        frequencies = np.where(known[places] == terms, tables[f"{kind}.frequencies"][places], 1)
    return np.log((1 + tables["documents"]) / (1 + frequencies)) + 1
