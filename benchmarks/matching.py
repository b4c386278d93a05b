"""match beside the plain cosine, with one entry for each of 50 intents and questions from all 77:
python -m benchmarks.matching"""

import numpy as np
import pandas as pd

import paraspark
from builders import intents
from builders.stores import encoded
from paraspark.model.packing import unpack

ENTRIES, QUESTIONS, SEEDS = 50, 500, 4
SETS = {name: (name, name) for name in intents.REPORTED} | {
    "Arabic to English": intents.REPORTED[::-1]
}


def vectors(rows: pd.DataFrame) -> np.ndarray:
    return unpack(encoded(rows["text"]).loc[rows["text"], "vector"])


def compared(asking: str, listing: str, seed: int) -> dict[str, float]:
    asked = intents.faq(intents.queries(asking), ENTRIES, QUESTIONS, seed)[0]
    listed = intents.faq(intents.queries(listing), ENTRIES, QUESTIONS, seed)[1]
    found = paraspark.match(asked, against=listed, label="intent", cache=intents.CACHE)
    counts, cosines = found.attrs["metrics"], vectors(asked) @ vectors(listed).T
    is_right = listed["intent"].to_numpy()[cosines.argmax(axis=1)] == asked["intent"].to_numpy()
    # Its best cut is chosen on each draw's own answers.
    best = np.cumsum(np.where(is_right, 1, -1)[np.argsort(-cosines.max(axis=1))]).max()
    said = found["match_probability"][found["is_match"]].sum()
    return counts | {
        "expected": said,
        "right less wrong": counts["right"] - counts["wrong"],
        "cosine's": max(best, 0),
    }


if __name__ == "__main__":
    sums = {
        name: pd.DataFrame([compared(*own, seed) for seed in range(SEEDS)]).sum()
        for name, own in SETS.items()
    }
    table = pd.DataFrame(sums).T
    print(table.assign(ratio=table["right less wrong"] / table["cosine's"]).round(2).to_string())
