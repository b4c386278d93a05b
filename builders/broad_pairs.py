"""The pairs that builtin-2 learns from. Only sets whose licence allows it are here."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from builders import corpora
from builders.contrast_pairs import contrast_pairs
from builders.stores import encoded
from paraspark.model.packing import unpack

TRIPLES = Path(__file__).parent / "triples"
GRADED = Path(__file__).parent / "graded"
# The other half of CLINC150's intents, from this one on, is kept for choosing mine's cut.
FIRST_HELD_OUT_INTENT = "meal_suggestion"
# Queries of these intents mostly ask the same. Those of the others name cities, dishes and so on.
PLAIN_INTENTS = (
    "account_blocked application_status are_you_a_bot card_declined credit_score current_location "
    "damaged_card direct_deposit do_you_have_pets find_phone flip_coin gas gas_type "
    "how_old_are_you improve_credit_score income insurance insurance_change jump_start "
    "last_maintenance lost_luggage"
).split()
LOOSE_COSINE = 0.6


def training_pairs() -> pd.DataFrame:
    """`text1`, `text2`, `label`, `source`, and a `group` that must not be split between folds."""
    sets = {
        **triples(),
        "graded": graded(),
        "related": related(),
        "ANS": corpora.ans(),
        "Tatoeba": contrast_pairs().sample(2_000, random_state=0),
        "CLINC150": clinc(),
        "two languages": in_two_languages(),
        "CANNOT": corpora.table("cannot/pairs").sample(200, random_state=0).assign(label=False),
        "PAWS": pd.concat([corpora.pawsx("es"), _paws_wiki().sample(400, random_state=0)]),
        "PAR-MEX": _parmex(),
    }
    pairs = pd.concat((own.assign(source=name) for name, own in sets.items()), ignore_index=True)
    pairs["group"] = pairs["group"].fillna(pairs["text1"])
    return pairs[[*corpora.COLUMNS, "source", "group", "kind"]].astype({"label": bool})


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


def graded() -> pd.DataFrame:
    """Pairs as two people might write them, rated from 1 to 5 by a model. From 4 is a yes, and
    3 is left out."""
    pairs = pd.concat(map(_read, sorted(GRADED.glob("*.tsv")))).query("rating != 3")
    return pairs.assign(label=pairs["rating"] > 3)


def related() -> pd.DataFrame:
    """Texts of different triples, from unrelated to on one topic: the easy end of the scale."""
    texts = pd.concat(triples().values())["group"].drop_duplicates().sample(1_500, random_state=0)
    vectors = unpack(encoded(texts)["vector"])
    cosines = vectors[:1_200] @ vectors.T
    ceilings = np.r_[np.full(600, LOOSE_COSINE), np.linspace(0.1, 0.45, 600)]
    nearest = np.where(cosines < ceilings[:, None], cosines, -1).argmax(axis=1)
    return pd.DataFrame(
        {"text1": texts[:1_200], "text2": texts.to_numpy()[nearest], "label": False}
    )


def clinc() -> pd.DataFrame:
    """Intents as weak labels: a query and its nearest of another intent, or two of a plain one."""
    queries = corpora.table("clinc150/train")
    queries = queries[queries["intent"] < FIRST_HELD_OUT_INTENT].drop_duplicates("text")
    texts, intents = queries["text"].to_numpy(), queries["intent"].to_numpy()
    vectors = unpack(encoded(texts)["vector"])
    cosines, alike = vectors @ vectors.T, intents[:, None] == intents
    others = np.where(alike, -1, cosines)
    apart = pd.DataFrame({"a": range(len(texts)), "b": others.argmax(1), "cosine": others.max(1)})
    hardest = apart.nlargest(1_500, "cosine").sample(300, random_state=0)
    apart = pd.concat([hardest, apart.drop(hardest.index).sample(400, random_state=0)])
    plain = alike & np.isin(intents, PLAIN_INTENTS) & (cosines > LOOSE_COSINE)
    together = pd.DataFrame(np.argwhere(np.triu(plain, 1)), columns=["a", "b"])
    pairs = pd.concat([apart.assign(label=False), together.sample(700, random_state=0)])
    ends = {"text1": texts[pairs["a"]], "text2": texts[pairs["b"]], "group": intents[pairs["a"]]}
    return pd.DataFrame(ends | {"label": pairs["label"].isna().to_numpy()})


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


def _paws_wiki() -> pd.DataFrame:
    return corpora.table("paws-wiki/pairs")


def _parmex() -> pd.DataFrame:
    """Most of its other pairs are easy, and would outweigh every other set."""
    pairs = corpora.parmex()
    return pairs.groupby("label").sample(500, random_state=0)
