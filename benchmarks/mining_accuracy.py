"""Labelled pairs hidden among the Tatoeba sentences: python -m benchmarks.mining_accuracy FOLDER

`choose` tries settings on one half of the pairs. `report` runs mine with its defaults, and counts
on the other half. `familiar` does so for pairs like the built-in model's training data. FOLDER is
that of mining_speed, after its part `tatoeba`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.exact_search import cached_vectors
from benchmarks.mining_speed import mine, save_lines
from builders import corpora
from builders.builtin1 import build
from builders.features import features_of
from builders.stores import encoded
from paraspark.frozen.v1.packing import cosines, unpack
from paraspark.models.model import load_built_in
from paraspark.search.grid import Matrix


def planted(half: int) -> pd.DataFrame:
    """From the sets that the built-in model never saw."""
    sets = {
        "STS-B es": corpora.stsb("es"),
        "STS-B en": corpora.stsb("en"),
        "Arabic benchmark": corpora.arabic_benchmark(),
    }
    return _as_lines(pd.concat([own[half::2].assign(source=name) for name, own in sets.items()]))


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
    pairs = planted(0)
    stored = encoded([*pairs["text1"], *pairs["text2"]])["vector"]
    first, second = (unpack(stored[pairs[column]]) for column in ("text1", "text2"))
    corpus = np.vstack(
        [cached_vectors(folder / "cache", corpora.spanish_sentences()), unpack(stored)]
    )
    pairs["similarity"] = cosines(first, second)
    rank = np.minimum(*(_ranks(own, corpus, pairs["similarity"]) for own in (first, second)))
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


def report(folder: Path) -> None:
    _count(folder, "planted", planted(1))


def familiar(folder: Path) -> None:
    """The built-in model is trained again without a fifth of its pairs, and those are hidden."""
    held_out = build(model := folder / "four-fifths", without=0).query("source != 'Tatoeba'")
    _count(folder, "familiar", _as_lines(held_out), "--model", model)


def _count(folder: Path, name: str, pairs: pd.DataFrame, *arguments: object) -> None:
    texts = pd.Series([*corpora.spanish_sentences(), *pairs["text1"], *pairs["text2"]])
    source = save_lines(
        folder / f"{name}.txt", list(texts.drop_duplicates().sample(frac=1, random_state=0))
    )
    mine(folder / name, "--input", source, "--cache", folder / "cache", *arguments)
    mined = pd.read_parquet(folder / name / "pairs").query("is_paraphrase")
    matches = set(map(frozenset, mined[["text1", "text2"]].to_numpy()))
    pairs["found"] = [frozenset(own) in matches for own in pairs[["text1", "text2"]].to_numpy()]
    sides = (cached_vectors(folder / "cache", list(pairs[side])) for side in ("text1", "text2"))
    pairs["similarity"] = cosines(*sides)
    sets = {**dict(list(pairs.groupby("source"))), "All": pairs}
    rows = [{"set": name} | compared(own, own["found"]) for name, own in sets.items()]
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (choose, report, familiar)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.folder.resolve())
