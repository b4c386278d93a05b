"""How mine's search defaults were chosen: python -m benchmarks.mining_defaults FOLDER

Labelled pairs are hidden among the Tatoeba sentences. FOLDER is that of mining_speed, after its
part `tatoeba`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.exact_search import cached_vectors
from builders import corpora
from builders.features import features_of
from builders.stores import encoded
from paraspark.legacy.folder import load_built_in
from paraspark.model.packing import cosines, unpack
from paraspark.search.grid import Matrix


def planted() -> pd.DataFrame:
    """Half of the sets that builtin-1 never saw."""
    sets = {
        "STS-B es": corpora.stsb("es"),
        "STS-B en": corpora.stsb("en"),
        "Arabic benchmark": corpora.arabic_benchmark(),
    }
    return _as_lines(
        pd.concat([labelled[::2].assign(source=name) for name, labelled in sets.items()])
    )


def _as_lines(pairs: pd.DataFrame) -> pd.DataFrame:
    sides = {side: pairs[side].str.split().str.join(" ") for side in ("text1", "text2")}
    pairs = pairs.assign(**sides)
    return pairs[pairs["text1"] != pairs["text2"]].reset_index(drop=True)


def compared(pairs: pd.DataFrame, found: pd.Series) -> dict[str, float]:
    """Beside it, the lowest cosine cut that lets through no more non-paraphrases."""
    truth, wrong = pairs["label"], int((found & ~pairs["label"]).sum())
    cut = pairs["similarity"][~truth].sort_values(ascending=False).iloc[wrong]
    return {
        "paraphrases": truth.sum(),
        "found": (found & truth).sum(),
        "by cosine": (truth & (pairs["similarity"] > cut)).sum(),
        "others": (~truth).sum(),
        "let through": wrong,
        "cosine cut": round(cut, 3),
    }


def choose(folder: Path) -> None:
    pairs = planted()
    stored = encoded([*pairs["text1"], *pairs["text2"]])["vector"]
    first, second = (unpack(stored[pairs[column]]) for column in ("text1", "text2"))
    corpus = np.vstack(
        [cached_vectors(folder / "cache", corpora.spanish_sentences()), unpack(stored)]
    )
    pairs["similarity"] = cosines(first, second)
    rank = np.minimum(
        *(_ranks(vectors, corpus, pairs["similarity"]) for vectors in (first, second))
    )
    model = load_built_in("builtin-1")
    said = model.vote.probabilities(features_of(pairs)) >= model.threshold
    rows = [
        {"min-similarity": cut, "neighbours": cap}
        | compared(pairs, said & (pairs["similarity"] >= cut) & (rank <= cap))
        for cut in (0.9, 0.85, 0.8, 0.75, 0.7, 0.6)
        for cap in (1, 3, 5, 10, 20)
    ]
    print(pd.DataFrame(rows).to_string(index=False))
    for cut in (0.95, 0.9, 0.85, 0.8):
        print(f"no classifier, {cut}:", compared(pairs, pairs["similarity"] >= cut))


def _ranks(vectors: Matrix, corpus: Matrix, similarity: pd.Series) -> np.ndarray:
    """The partner's place among each text's neighbours. The text itself is counted in its stead."""
    blocks = np.array_split(np.arange(len(vectors)), 10)
    least = similarity.to_numpy()[:, None] + 1e-5
    return np.concatenate([(vectors[b] @ corpus.T > least[b]).sum(axis=1) for b in blocks])


if __name__ == "__main__":
    choose(Path(sys.argv[1]).resolve())
