"""Fits match's blends, on the intents of CLINC150 that no model was trained on, and prints them:
python -m builders.match_blend"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import log_loss

from builders import intents
from paraspark.tasks.match import BLENDS, candidates, with_probability

# Intents, how many of them the list has, and examples of each. Most lists are about one subject.
LISTS = [
    (75, 50, 1),
    (75, 50, 3),
    *[(24, 16, 1)] * 6,
    *[(24, 16, 3)] * 2,
    *[(6, 4, 1)] * 4,
    (2, 1, 1),
] * 2
QUESTIONS_AN_INTENT = 4


def drawn(seed: int, among: int, entries: int, examples: int) -> pd.DataFrame:
    """The candidates of some questions, each with whether it `is_right`."""
    rows = intents.neighbouring(intents.queries("clinc150"), among, seed)
    asked, listed = intents.faq(rows, entries, max(30, among * QUESTIONS_AN_INTENT), seed, examples)
    (first, questions), (second, known) = intents.requests(asked), intents.requests(listed)
    entry_of = listed.index.to_series().groupby(listed["intent"]).transform("min")
    pairs = candidates((first, second), questions, known, entry_of, intents.scorer(), seed)
    is_right = pairs["node1"].map(asked["intent"]) == pairs["example"].map(listed["intent"])
    return pairs.assign(is_right=is_right, node1=pairs["node1"] + seed * 10**6, seed=seed)


def fitted(pairs: pd.DataFrame) -> dict[str, float]:
    names = list(BLENDS["network"])

    def decided(weights: np.ndarray) -> pd.DataFrame:
        blend = dict(zip(names, weights, strict=True))
        return with_probability(pairs, dict.fromkeys(BLENDS, blend))

    def loss(weights: np.ndarray) -> float:
        rows = decided(weights)
        return float(log_loss(rows["is_right"], rows["probability"]))

    weights = minimize(loss, [5, 0, 0.5, 0, -4, 1], options={"eps": 1e-3}, method="L-BFGS-B").x
    best = decided(weights).query("place == 0")
    right = best["is_right"][best["probability"] >= 0.5]
    print(f"{right.sum():,} right and {(~right).sum():,} wrong, of {len(best):,} questions")
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


if __name__ == "__main__":
    every = pd.concat([drawn(seed, *own) for seed, own in enumerate(LISTS)], ignore_index=True)
    print({"network": fitted(every), "vectors": fitted(every.assign(request=np.nan))})
