"""The pairs that the network learns from, with a target for each output, or NaN for no opinion.

Sets that are for evaluation or about banking, and sets without a licence, are left out.
"""

import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from builders import broad_pairs, corpora
from builders.contrast_pairs import contrast_pairs
from paraspark.model.format4.blends import OUTPUTS

TARGETS = list(OUTPUTS)
WRITTEN = Path(__file__).parent.parent / "written"
# Of the pairs that are drawn.
SHARES = {
    **{"written": 22, "hard": 16, "joined": 2.5, "families": 7, "triples": 6, "graded": 1.4},
    **{"paws": 5, "ans": 2.5, "parmex": 1.5, "contrast": 3, "reworded": 3.5, "translated": 7},
    **{"intents": 13, "paraphrases": 7, "inference": 7},
}
# A near miss of these kinds may still be filed under one intent.
DETAILS = set(
    "amount entity person detail name number date unit code added modal modality scope quantifier "
    "notation modifier frame".split()
)
OPPOSED = {"negation", "antonym", "opposite"}
# In a near miss of these kinds, neither text follows from the other.
APART = OPPOSED | set("action role entity direction question person name topic converse".split())
TRANSLATIONS = {"cocoa-mt", "flores200", "mkqa", "ntrex", "xquad", "xsid"}
LOOSE = {"covid-faq", "mqr", "sgdx"}  # A yes is the same request, and may add or drop a detail.
NEIGHBOURS = 12


def labelled_pairs() -> pd.DataFrame:
    """`text1`, `text2`, `TARGETS`, and the `source` and its `family`."""
    written = list(_written())
    parts = [*written, *(_joined(own) for own in written if own["family"].iloc[0] == "written")]
    parts += [_families(), *_earlier_sets(), *_tatoeba(), *_open_pairs(), *_intents()]
    pairs = pd.concat(parts, ignore_index=True)
    pairs = pairs[
        (pairs["text1"] != pairs["text2"]) & (pairs[["text1", "text2"]] != "").all(axis=1)
    ]
    return pairs.drop_duplicates(["text1", "text2"], ignore_index=True)


def _pairs(
    source: str, family: str, first: Iterable[str], second: Iterable[str], same: Any, **targets: Any
) -> pd.DataFrame:
    """Texts that say the same make one request, and don't contradict each other. Where that is
    certain, each follows from the other."""
    pairs = pd.DataFrame({"text1": list(first), "text2": list(second)})
    for name in TARGETS:
        pairs[name] = (
            np.asarray((targets | {"same": same}).get(name, np.nan), float) + 0 * pairs.index
        )
    pairs.loc[pairs["same"] > 0.5, ["same_intent", "contradiction"]] = [1, 0]
    pairs.loc[pairs["same"] > 0.96, ["first_entails", "second_entails"]] = 1
    return pairs.assign(source=source, family=family)


def _near_misses(source: str, family: str, rows: pd.DataFrame) -> pd.DataFrame:
    kind = rows["kind"]
    follows = np.where(kind.isin(APART), 0, np.nan)
    return _pairs(
        *(source, family, rows["text1"], rows["text2"], rows["label"]),
        same_intent=np.where(kind.isin(DETAILS), np.nan, 0),
        first_entails=np.where(kind == "added", 0, follows),
        second_entails=np.where(kind == "added", 1, follows),
        contradiction=np.select(
            [kind.isin(OPPOSED), kind.isin(["added", "question", "topic"])], [1, 0], np.nan
        ),
    )


def _written() -> Iterator[pd.DataFrame]:
    """A line has a kind, three texts that say one thing, and three that say another."""
    for file in sorted(set(WRITTEN.glob("*.txt")) - {WRITTEN / "families.txt"}):
        items = ([field.strip() for field in line.split("|")] for line in _lines(file))
        rows = [
            (texts[i], texts[j], (i < 3) == (j < 3), kind)
            for kind, *texts in items
            if len(texts) == 6
            for i, j in itertools.combinations(range(6), 2)
        ]
        table = pd.DataFrame(rows, columns=[*corpora.COLUMNS, "kind"])
        yield _near_misses(file.stem, "hard" if "-" in file.stem else "written", table)


def _families() -> pd.DataFrame:
    """Texts with one need may differ in the facts that they add, so `same` is left open."""
    rows = []
    for line in _lines(WRITTEN / "families.txt"):
        requests = enumerate(line.split("||")[1:])
        texts = [(text.strip(), number) for number, own in requests for text in own.split("|")]
        rows += [(a, b, m == n) for (a, m), (b, n) in itertools.combinations(texts, 2)]
    first, second, alike = zip(*rows, strict=True)
    same = np.where(alike, np.nan, 0)
    targets = {"same_intent": alike, "first_entails": same, "second_entails": same}
    return _pairs("families", "families", first, second, same, contradiction=0, **targets)


def _joined(pairs: pd.DataFrame, count: int = 6_000) -> pd.DataFrame:
    """Texts of two or three sentences. In half, one says something else or is missing."""
    random, rows = np.random.default_rng(0), []
    yes, no = (pairs[pairs["same"] == label][["text1", "text2"]].to_numpy() for label in (1, 0))
    for number in range(count):
        chosen = yes[random.integers(len(yes), size=random.choice([2, 2, 2, 3]))]
        parts = [(a, a if random.random() < 0.3 else b) for a, b in chosen]
        is_missing = number % 8 == 1
        if number % 2:
            a, b = no[random.integers(len(no))]
            parts[random.integers(len(parts))] = a, "" if is_missing else b
        texts = (" ".join(map(_ended, filter(None, side))) for side in zip(*parts, strict=True))
        rows.append([*texts, 1 - number % 2, 1 if is_missing else np.nan])
    first, second, same, more = map(np.array, zip(*rows, strict=True))
    targets = {"first_entails": more, "second_entails": 1 - more, "contradiction": 1 - more}
    return _pairs(f"joined-{pairs['source'].iloc[0]}", "joined", first, second, same, **targets)


def _ended(text: str) -> str:
    return text if text[-1] in ".?!؟" else f"{text}."


def _earlier_sets() -> Iterator[pd.DataFrame]:
    yield _near_misses("triples", "triples", pd.concat(broad_pairs.triples().values()))
    graded = pd.concat(map(_read, sorted(broad_pairs.GRADED.glob("*.tsv"))))
    rating = graded["rating"].astype(int).to_numpy() - 1
    yield _pairs(
        *("graded", "graded", graded["text1"], graded["text2"]),
        same=np.array([0, 0.03, 0.3, 0.85, 1])[rating],
        same_intent=np.array([0, 0.15, 0.6, 1, 1])[rating],
        contradiction=np.where(rating == 0, 0, np.nan),
    )
    for source, family, own in [
        ("paws-wiki", "paws", corpora.table("paws-wiki/pairs")),
        ("pawsx-es", "paws", corpora.pawsx("es")),
        ("ans", "ans", corpora.ans()),
        ("parmex", "parmex", corpora.parmex()),
        ("contrast", "contrast", contrast_pairs()),
    ]:
        yield _pairs(source, family, own["text1"], own["text2"], own["label"])
    yield _inference("cannot", corpora.table("cannot/pairs"))


def _inference(source: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Whether an entailment is a paraphrase is left open."""
    follows, contradicts = rows["label"] == "entailment", rows["label"] == "contradiction"
    return _pairs(
        *(source, "inference", rows["text1"], rows["text2"], np.where(follows, np.nan, 0)),
        first_entails=follows,
        second_entails=np.where(contradicts, 0, np.nan),
        contradiction=contradicts,
    )


def _translated(source: str, texts: pd.Series, translations: pd.Series) -> pd.DataFrame:
    """A translation, and that of the next sentence in alphabetical order."""
    rows = pd.DataFrame({"text": texts, "right": translations})
    rows = rows.drop_duplicates("text").drop_duplicates("right").sort_values("text")
    rows = rows.assign(wrong=np.roll(rows["right"], 1))
    rows = rows.sample(min(len(rows), 12_000), random_state=0)
    right = _pairs(source, "translated", rows["text"], rows["right"], 0.97)
    return pd.concat([right, _pairs(source, "translated", rows["text"], rows["wrong"], 0.04)[::2]])


def _tatoeba() -> Iterator[pd.DataFrame]:
    """Translations of one sentence are mostly paraphrases."""
    spanish, arabic = corpora.tatoeba("spa"), corpora.tatoeba("ara")
    for language, rows, shared, reworded in [
        ("es", spanish, "english", "translation"),
        ("en", spanish, "translation", "english"),
        ("ar", arabic, "english", "translation"),
    ]:
        own = rows.drop_duplicates()
        own = own.assign(other=own.groupby(shared)[reworded].shift()).dropna()
        yield _pairs(f"tatoeba-{language}", "reworded", own[reworded], own["other"], 0.9)
    yield _translated("tatoeba-en-es", spanish["english"], spanish["translation"])
    yield _translated("tatoeba-en-ar", arabic["english"], arabic["translation"])


def _open_pairs() -> Iterator[pd.DataFrame]:
    for name, rows in _open_sets("pairs"):
        texts, yes = (rows["text1"], rows["text2"]), rows["label"] == "paraphrase"
        if (rows["label"] == "entailment").any():
            yield _inference(name, rows)
        elif name in TRANSLATIONS:
            for _, own in rows.groupby("language"):
                yield _translated(name, own["text1"], own["text2"])
        elif name in LOOSE:
            yield _pairs(name, "paraphrases", *texts, np.where(yes, np.nan, 0), same_intent=yes)
        else:
            yield _pairs(name, "paraphrases", *texts, np.where(yes, 0.93, 0.03))


def _intents() -> Iterator[pd.DataFrame]:
    """CLINC150's later intents are kept out, for choosing cuts."""
    clinc = corpora.table("clinc150/train").rename(columns={"intent": "group"})
    sets = {"clinc150": clinc[clinc["group"] < broad_pairs.FIRST_HELD_OUT_INTENT]}
    for name, rows in _open_sets("intents"):
        sets |= {f"{name}-{language}": own for language, own in rows.groupby("language")}
    arabic = sets["massive-en"].merge(corpora.table("massive/en-ar"), left_on="text", right_on="en")
    sets["massive-ar"] = arabic.assign(text=arabic["ar"])
    return (_nearest_in_wording(name, rows.drop_duplicates("text")) for name, rows in sets.items())


def _nearest_in_wording(source: str, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sample(min(len(rows), 4_000), random_state=0)
    search = NearestNeighbors(n_neighbors=NEIGHBOURS, metric="cosine")
    distances, others = search.fit(TfidfVectorizer().fit_transform(rows["text"])).kneighbors()
    first, second = (
        rows.iloc[np.repeat(np.arange(len(rows)), NEIGHBOURS)],
        rows.iloc[others.ravel()],
    )
    alike = first["group"].to_numpy() == second["group"].to_numpy()
    same = np.where(alike, np.nan, 0)
    pairs = _pairs(source, "intents", first["text"], second["text"], same, same_intent=alike)
    luck = np.random.default_rng(0).exponential(size=len(pairs))
    nearest_first = pairs.iloc[np.argsort(luck / (1.01 - distances.ravel()) ** 2)]
    return nearest_first.groupby("same_intent").head(8_000)


def _open_sets(kind: str) -> Iterator[tuple[str, pd.DataFrame]]:
    for file in sorted((corpora.data_folder() / "open").glob(f"{kind}-*")):
        yield file.name.removeprefix(f"{kind}-").split(".")[0], _read(file)


def _read(file: Path) -> pd.DataFrame:
    options = {"quoting": csv.QUOTE_NONE, "keep_default_na": False, "on_bad_lines": "skip"}
    return pd.read_csv(file, sep="\t", dtype=str, **options)


def _lines(file: Path) -> list[str]:
    return list(dict.fromkeys(file.read_text().splitlines()))
