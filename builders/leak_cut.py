"""What leaks finds at each threshold, among the intents of CLINC150 that no model was trained on:
python -m builders.leak_cut"""

import csv
from pathlib import Path

import pandas as pd

import paraspark
from builders import corpora, intents

CLEAN, PLANTED = 600, 200
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def planted() -> pd.DataFrame:
    """Rewordings and translations: `text1` is the test row, and `text2` its source."""
    pawsx, parmex = corpora.pawsx("es"), corpora.parmex("val")
    questions = corpora.table("open/pairs-xquad", quoted=False)
    everyday = pd.read_csv(
        Path(__file__).parent / "tuning/everyday.tsv", sep="\t", quoting=csv.QUOTE_NONE
    )
    sets = {"pawsx": pawsx[pawsx["label"]], "parmex": parmex[parmex["label"]], "xquad": questions}
    sets |= {"ans": corpora.ans().query("label"), "everyday": everyday.query("relation == 'same'")}
    return pd.concat(
        own.sample(frac=1, random_state=0)[:PLANTED].assign(kind=name) for name, own in sets.items()
    )


if __name__ == "__main__":
    queries, pairs = intents.queries("clinc150"), planted()
    is_clean = queries["intent"].isin(
        queries["intent"].drop_duplicates().sample(25, random_state=0)
    )
    clean = queries[is_clean].sample(CLEAN, random_state=0).assign(kind="clean")
    test = pd.concat([clean, pairs.rename(columns={"text1": "text"})], ignore_index=True)[
        ["text", "kind"]
    ]
    training = [*queries["text"][~is_clean], *pairs["text2"]]
    found = paraspark.leaks(test, against=training, threshold=THRESHOLDS[0], cache=intents.CACHE)
    sure = found.leaks["probability"].reindex(test.index)
    print(
        pd.DataFrame({cut: (sure >= cut).groupby(test["kind"]).mean() for cut in THRESHOLDS}).round(
            3
        )
    )
