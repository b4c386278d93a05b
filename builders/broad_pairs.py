"""Pairs from the project's own triples, and from translations."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from builders import corpora
from builders.stores import encoded
from paraspark.model.packing import unpack

TRIPLES = Path(__file__).parent / "triples"
GRADED = Path(__file__).parent / "graded"
# The other half of CLINC150's intents, from this one on, is kept for choosing mine's cut.
FIRST_HELD_OUT_INTENT = "meal_suggestion"


def triples() -> dict[str, pd.DataFrame]:
    """A triple has a text, a paraphrase of it, and a near miss. Its labels are a model's."""
    parts = []
    for file in sorted(TRIPLES.glob("*.tsv")):
        rows = _read(file)
        for first, second in (("text", "same"), ("text", "other"), ("same", "other")):
            label = second == "same"
            kind = rows["same_kind" if label else "other_kind"]
            pairs = {"text1": rows[first], "text2": rows[second], "label": label, "kind": kind}
            parts.append(pd.DataFrame(pairs | {"group": rows["text"], "file": file.stem}))
    pairs = pd.concat(parts)
    loose = pairs["file"] == "loose"
    return {"everyday triples": pairs[~loose], "loose triples": pairs[loose]}


def in_two_languages() -> pd.DataFrame:
    """A translation, or the translation of the nearest sentence that says something else."""
    parts = []
    for language in ("spa", "ara"):
        rows = corpora.tatoeba(language).drop_duplicates("english").drop_duplicates("translation")
        rows = rows[rows["english"].str.count(" ") > 3].sample(3_000, random_state=0)
        parts.append(translation_pairs(rows["english"], rows["translation"], 150))
    return pd.concat(parts)


def translation_pairs(english: pd.Series, translations: pd.Series, count: int) -> pd.DataFrame:
    """`count` of each label. Neighbours so near that they may be paraphrases are passed over."""
    vectors = unpack(encoded(english)["vector"])
    cosines = vectors[:count] @ vectors.T
    nearest = np.where(cosines < 0.85, cosines, -1).argmax(axis=1)
    second = translations.to_numpy()[[*range(count), *nearest]]
    labels = [True] * count + [False] * count
    return pd.DataFrame({"text1": [*english[:count]] * 2, "text2": second, "label": labels})


def _read(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
