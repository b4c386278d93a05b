"""Fits match's blends, and prints them: python -m builders.match_blend

They are fitted on the intents of CLINC150 that no model was trained on. That set has no Arabic, so
MASSIVE's gives the one weight for it.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from builders import corpora, intents
from paraspark.tasks.match.candidates import BLENDS, candidates, evidence

# Intents, how many of them the list has, and examples of each. Most lists are about one subject.
LISTS = [
    (75, 50, 1),
    (75, 50, 3),
    *[(24, 16, 1)] * 6,
    *[(24, 16, 3)] * 2,
    *[(6, 4, 1)] * 4,
    (2, 1, 1),
] * 2
ARABIC_LISTS = [(50, 33, 1)] * 4
QUESTIONS_AN_INTENT = 4


def arabic_queries() -> pd.DataFrame:
    english = corpora.table("open/intents-massive", quoted=False).rename(columns={"text": "en"})
    both = corpora.table("massive/en-ar").merge(english, on="en")
    return (
        both[["ar", "group"]]
        .set_axis(["text", "intent"], axis=1)
        .drop_duplicates("text")
        .groupby("intent")
        .head(30)
    )


def drawn(
    queries: pd.DataFrame, seed: int, among: int, entries: int, examples: int
) -> pd.DataFrame:
    """The best candidates of some questions by each blend, and whether each `is_right`."""
    rows = intents.neighbouring(queries, among, seed)
    asked, listed = intents.faq(rows, entries, max(30, among * QUESTIONS_AN_INTENT), seed, examples)
    (first, questions), (second, known) = intents.requests(asked), intents.requests(listed)
    entry_of = listed.index.to_series().groupby(listed["intent"]).transform("min")
    pairs = candidates((first, second), questions, known, entry_of, intents.scorer(), seed)
    pairs["is_right"] = pairs["node1"].map(asked["intent"]) == pairs["example"].map(
        listed["intent"]
    )
    both = pd.concat([evidence(pairs), evidence(pairs.assign(request=np.nan))])
    return both.sort_values("lead").drop_duplicates(["blend", "node1"], keep="last")


if __name__ == "__main__":
    sets = (intents.queries("clinc150"), LISTS), (arabic_queries(), ARABIC_LISTS)
    every = pd.concat(
        drawn(rows, seed, *own) for rows, lists in sets for seed, own in enumerate(lists)
    )
    for name, best in every.groupby("blend"):
        terms = list(BLENDS[str(name)])
        model = LogisticRegression(C=1000, fit_intercept=False).fit(best[terms], best["is_right"])
        right = best["is_right"][model.predict(best[terms])]
        print(name, dict(zip(terms, model.coef_[0].round(3).tolist(), strict=True)))
        print(f"{right.sum():,} right and {(~right).sum():,} wrong, of {len(best):,} questions")
