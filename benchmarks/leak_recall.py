"""leaks beside SemHash and a 13-gram overlap, with 300 leaks planted among 100,000 training rows:
python -m benchmarks.leak_recall CACHE

Half of the banking intents are in the training data, and the clean test rows are of the others.
SemHash gets the same encoder's vectors, and its own default threshold.
"""

import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import paraspark
from builders import corpora, intents
from paraspark.model.text.normalise import words

ROWS, CLEAN, OF_A_KIND = 100_000, 1_000, 50
FRAMES = (
    "Classify the intent of this message: {}\nIntent:",
    "### Instruction:\nReply politely to the customer.\n\n### Input:\n{}\n\n### Response:",
    'A customer wrote "{}" and is waiting for an answer.',
    "أجب عن سؤال العميل التالي: {}",
)
NAME = re.compile(r"(?<=[a-z] )(?:US|UK|EU|USD|GBP|EUR|Europe|Spain|China|Visa|Apple|Google)\b")


def banking() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The queries of the test set's intents and of the others, in both languages."""
    rows = pd.concat(intents.queries(name).assign(set=name) for name in intents.REPORTED)
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    is_test = rows["intent"].isin(rows["intent"].drop_duplicates()[:38])
    return rows[is_test], rows[~is_test]


def other_texts() -> list[str]:
    """Distinct questions and sentences in the three languages, shuffled."""
    names = "wikianswers", "nq", "stackexchange-titles", "tydi-miracl", "mkqa"
    texts = pd.concat(
        corpora.table(f"open/sentences-{name}", quoted=False)["text"] for name in names
    )
    texts = pd.concat([texts, pd.Series(corpora.spanish_sentences()[::5])])
    return list(texts.drop_duplicates().sample(frac=1, random_state=0))


def changed(text: str) -> str:
    return NAME.sub("Canada", re.sub(r"\d+", lambda number: str(int(number[0]) + 7), text))


def planted(queries: pd.Series) -> Iterator[tuple[str, str, str]]:
    """Each leak's kind, test row and training row."""
    random, prose = np.random.default_rng(0), corpora.table("tico19/en-es")
    near = queries[queries != queries.map(changed)][:OF_A_KIND]
    rest, filler = iter(queries.drop(near.index)), list(prose["en"][1500:])
    yield from (("near", text, changed(text)) for text in near)
    for number in range(OF_A_KIND):
        yield "copy", (text := next(rest)), text.lower().rstrip("?؟.") if number % 2 else text
        yield "in a frame", (text := next(rest)), FRAMES[number % len(FRAMES)].format(text)
        around = list(random.choice(filler, 30))
        around.insert(int(random.integers(30)), text := next(rest))
        yield "in a document", text, " ".join(around)
    everyday = pd.read_csv(
        Path(__file__).parent / "everyday-pairs.tsv", sep="\t", quoting=csv.QUOTE_NONE
    )
    reworded = pd.concat([everyday.query("label == 1"), corpora.stsb("en").query("rating >= 4.5")])
    translated = pd.concat(
        corpora.table(f"tico19/en-{language}")[:1400].rename(
            columns={"en": "text1", language: "text2"}
        )
        for language in ("es", "ar")
    )
    for kind, pairs in (("reworded", reworded), ("translated", translated)):
        for pair in pairs.sample(OF_A_KIND, random_state=0).itertuples():
            yield kind, str(pair.text1), str(pair.text2)


def by_13_grams(test: pd.Series, training: list[str]) -> pd.Series:
    """A shorter test row must be a whole training row."""

    def grams(text: str) -> set[tuple[str, ...]]:
        own = words(text)
        return {tuple(own[start : start + 13]) for start in range(max(len(own) - 12, 1))}

    seen = set().union(*map(grams, training))
    return test.map(lambda text: not seen.isdisjoint(grams(text)))


def by_semhash(test: pd.Series, training: list[str], cache: str) -> pd.Series:
    from semhash import SemHash

    class Encoder:
        def encode(self, inputs: Any, **_: Any) -> np.ndarray:
            return np.stack(list(paraspark.embed(inputs, cache=cache)["embedding"]))

    index = SemHash.from_records(training, model=Encoder())
    return ~test.isin(index.deduplicate(list(test)).selected)


if __name__ == "__main__":
    cache, (own, others) = sys.argv[1], banking()
    clean = own.groupby("set").head(CLEAN // 2)
    leaks = pd.DataFrame(planted(own["text"].drop(clean.index)), columns=["kind", "text", "source"])
    test = pd.concat([clean.assign(kind="clean, " + clean["set"]), leaks], ignore_index=True)
    training = [*leaks["source"], *others["text"], *other_texts()][:ROWS]
    training = list(np.random.default_rng(0).permutation(np.array(training, object)))
    found = paraspark.leaks(test[["text"]], against=training, cache=cache).leaks
    flagged = {
        "paraspark": test.index.isin(found.index),
        "13-grams": by_13_grams(test["text"], training),
    }
    flagged["at 0.9"] = test.index.isin(found.index[found["probability"] >= 0.9])
    flagged["SemHash"] = by_semhash(test["text"], training, cache)
    table = pd.DataFrame(flagged).assign(rows=1)
    print(f"{len(training):,} training rows")
    print(table.groupby(test["kind"]).sum().to_string())
    print(table.groupby(test["source"].notna().rename("planted")).sum().to_string())
