"""Labelled pairs that no built-in model was trained or tuned on."""

from pathlib import Path

import pandas as pd

from builders import corpora
from builders.broad_pairs import translation_pairs


def everyday() -> pd.DataFrame:
    """600 model-labelled pairs, with their `kind` and `language`."""
    file = Path(__file__).parent / "everyday-pairs.tsv"
    return pd.read_csv(file, sep="\t", quoting=3, keep_default_na=False).astype({"label": bool})


def public_sets() -> dict[str, pd.DataFrame]:
    """Balanced samples."""
    english, spanish = corpora.stsb("en"), corpora.stsb("es")
    sets = {
        "STS-B en": (english, 250),
        "STS-B es": (spanish, 250),
        "STS-B en-es": (english.assign(text2=spanish["text2"]), 150),
        "Arabic benchmark": (corpora.arabic_benchmark(), 250),
        "SemAntoNeg": (corpora.table("semantoneg/pairs").astype({"label": bool}), 150),
        "TICO-19 en-ar": (_tico(), 75),
    }
    return {
        name: pairs.groupby("label").sample(size, random_state=0).reset_index(drop=True)
        for name, (pairs, size) in sets.items()
    }


def _tico() -> pd.DataFrame:
    rows = corpora.table("tico19/en-ar").drop_duplicates("en").sample(1_000, random_state=0)
    return translation_pairs(rows["en"], rows["ar"], 75)


def texts() -> set[str]:
    """Every text of the sets that figures are reported on, for training to leave out."""
    sets = [everyday(), corpora.stsb("en"), corpora.stsb("es"), corpora.arabic_benchmark()]
    sets.append(corpora.table("semantoneg/pairs"))
    return {text for pairs in sets for side in ("text1", "text2") for text in pairs[side]}
