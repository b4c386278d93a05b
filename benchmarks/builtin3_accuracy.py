"""builtin-3's figures: python -m benchmarks.builtin3_accuracy [PART…]"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import held_out
from builders import corpora
from builders.builtin3 import tuning_pairs
from builders.decisions import decided
from builders.doubt import scorer_at
from builders.stores import with_vectors
from paraspark.model.options import BALANCED, EFFORTS
from paraspark.model.packing import cosines, unpack

SCORER = scorer_at(BALANCED)


def calibration_error(probabilities: np.ndarray, truth: np.ndarray, bins: int = 10) -> float:
    places = np.minimum(probabilities * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(places, probabilities - truth)).sum() / len(truth))


def _peers(pairs: pd.DataFrame) -> dict[str, tuple[pd.Series, float]]:
    """Scores and their cuts, from the encoder in 8 bits. SemHash's cut is its default."""
    raw = with_vectors(pairs)
    cosine = pd.Series(cosines(unpack(raw["vector1"]), unpack(raw["vector2"])))
    return {"Cosine": (cosine, 0.8), "SemHash": (cosine, 0.9)}


def sets() -> None:
    rows = {}
    for name, pairs in ({"everyday": held_out.everyday()} | held_out.public_sets()).items():
        ways, truth = _peers(pairs), pairs["label"].to_numpy()
        for effort in EFFORTS:
            ways[effort] = decided(pairs, scorer_at(effort), "probability")["probability"], 0.5
        for way, (scores, cut) in ways.items():
            rows[way, name] = {
                "AUC": roc_auc_score(truth, scores),
                "accuracy": ((scores >= cut) == truth).mean(),
                "calibration error": calibration_error(scores.clip(0).to_numpy(), truth),
            }
    for way, table in pd.DataFrame(rows).T.groupby(level=0):
        table.loc[(way, "mean of the public sets"), :] = table[1:].mean()
        print(table.round(3).to_string())


def everyday() -> None:
    pairs = held_out.everyday()
    right = decided(pairs, SCORER, "is_paraphrase")["is_paraphrase"] == pairs["label"]
    for column in ("language", "kind"):
        print(right.groupby(pairs[column]).mean().astype(float).round(2).to_string())


def relation() -> None:
    """On the tuning pairs, which set the line between yes and no, but not how a no is named."""
    pairs = tuning_pairs("everyday")
    said = decided(pairs, SCORER, "relation")["relation"].rename("said")
    print(pd.crosstab(pairs["relation"], said).to_string())
    print(f"right: {(said == pairs['relation']).mean():.3f}")


def requests(count: int = 400) -> None:
    """Banking queries beside another of their intent, and beside one of any other intent."""
    for name in ("banking77", "arbanking77"):
        queries = corpora.table(f"{name}/train").sample(frac=1, random_state=0, ignore_index=True)
        alike = queries.groupby("intent").shift(-1)["text"][:count]
        others = queries.shift(-count)[:count]
        pairs = pd.DataFrame(
            {"text1": [*queries["text"][:count]] * 2, "text2": [*alike, *others["text"]]}
        )
        truth = np.r_[np.ones(count, bool), others["intent"] == queries["intent"][:count]]
        scores = decided(pairs, SCORER, "request_probability", "probability", "similarity")
        print(
            name, {way: round(float(roc_auc_score(truth, own)), 3) for way, own in scores.items()}
        )


PARTS = {part.__name__: part for part in (sets, everyday, relation, requests)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
