"""builtin-2's figures: python -m benchmarks.builtin2_accuracy [PART…]"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import held_out
from builders.broad_pairs import training_pairs, triples
from builders.broad_votes import fit_broad_vote, weights_of
from builders.builtin2 import default_recipe
from builders.features import features_of, judged_features
from builders.stores import encoded, verdicts
from paraspark.legacy.folder import load_built_in
from paraspark.legacy.v1.vote import Array
from paraspark.legacy.v2.cascade import EVERY_PAIR, Cascade, has_verdict, without_judge
from paraspark.legacy.v2.verdicts import ENTAILMENT, log_odds, unpack_verdict
from paraspark.model.packing import unpack
from paraspark.model.text.spelling import canonical, unmarked
from paraspark.options.models import EFFORTS

COSINE_CUT = 0.8
CALIBRATION_BINS = 10
MODEL, FIRST_MODEL = load_built_in("builtin-2"), load_built_in("builtin-1")
CUTS = {"cosine": COSINE_CUT, "builtin-1": FIRST_MODEL.threshold}
CUTS |= {effort: MODEL.threshold_for(effort, mining=False) for effort in EFFORTS}


def scores_of(pairs: pd.DataFrame) -> pd.DataFrame:
    """A column for each way of deciding, and whether `balanced` asked the judge."""
    cascade = MODEL.vote
    assert isinstance(cascade, Cascade)
    first, second = features_of(pairs), judged_features(pairs, default_recipe())
    return pd.DataFrame(
        {
            "cosine": first.named[:, 0].clip(0),
            "builtin-1": FIRST_MODEL.vote.probabilities(first),
            "fast": cascade.fast_probabilities(second),
            "balanced": cascade.probabilities(second),
            "thorough": replace(cascade, gate=EVERY_PAIR).probabilities(second),
            "judged": cascade.heard(second),
        }
    )


def calibration_error(probabilities: Array, truth: Array) -> float:
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - truth)).sum() / len(truth))


def sets() -> None:
    rows = []
    for name, pairs in ({"everyday": held_out.everyday()} | held_out.public_sets()).items():
        scores, truth = scores_of(pairs), pairs["label"].to_numpy()
        said = {way: scores[way] >= cut for way, cut in CUTS.items()}
        agreed = (said["balanced"] == said["thorough"]).mean()
        print(f"{name}: balanced judges {scores['judged'].mean():.3f}, and agrees on {agreed:.3f}")
        for way in CUTS:
            auc, error = (
                roc_auc_score(truth, scores[way]),
                calibration_error(scores[way].to_numpy(), truth),
            )
            rows.append([name, way, auc, (said[way] == truth).mean(), error])
    table = pd.DataFrame(rows, columns=["set", "way", "AUC", "accuracy", "calibration error"])
    for metric in table.columns[2:]:
        wide = table.pivot_table(metric, "set", "way", sort=False)
        wide.loc["mean of the public sets"] = wide[1:].mean()
        print(f"\n{metric}\n{wide.round(3).to_string()}")


def everyday() -> None:
    pairs = held_out.everyday()
    scores = scores_of(pairs)
    right = pd.DataFrame({way: (scores[way] >= cut) == pairs["label"] for way, cut in CUTS.items()})
    for column in ("language", "kind"):
        print(right.groupby(pairs[column]).mean().round(2).to_string())


def cross_encoder() -> None:
    """The judge alone, on the texts as written: yes if each entails the other, at even odds."""
    rows = {}
    for name, pairs in ({"everyday": held_out.everyday()} | held_out.public_sets()).items():
        heard = map(unpack_verdict, verdicts(list(pairs["text1"] + "\n" + pairs["text2"])))
        scores, truth = np.array([log_odds(v, ENTAILMENT).min() for v in heard]), pairs["label"]
        rows[name] = {
            "AUC": roc_auc_score(truth, scores),
            "accuracy": ((scores >= 0) == truth).mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean of the public sets"] = table[1:].mean()
    print(table.round(3).to_string())


def left_out() -> None:
    """AUC on the pairs that no rule settles, of each training set, by votes fitted without it."""
    pairs, recipe = training_pairs(), default_recipe()
    features = judged_features(pairs, recipe)
    pairs, features = pairs[has_verdict(features)], features[has_verdict(features)]
    truth, rows = pairs["label"].to_numpy(), {}
    width = recipe.featurizer(Path).summary_width
    ways = {"fast": (without_judge(features, width), 0), "thorough": (features, width)}
    for source in ("graded", "loose triples", "ANS", "Tatoeba", "two languages", "PAWS", "PAR-MEX"):
        kept = (pairs["source"] != source).to_numpy()
        scores = {"cosine": features.named[~kept, 0]}
        for way, (evidence, summary) in ways.items():
            vote = fit_broad_vote(evidence[kept], truth[kept], weights_of(pairs[kept]), summary)
            scores[way] = vote.log_odds(evidence[~kept])
        rows[source] = {way: roc_auc_score(truth[~kept], score) for way, score in scores.items()}
    print(pd.DataFrame(rows).T.round(3).to_string())


def spelling() -> None:
    """Which form is read best: with hamzas and accents, or without."""
    pairs = triples()["everyday triples"]
    arabic = pairs["text1"].str.contains("[ء-ي]")
    for language, rows in (("ar", arabic), ("es", ~arabic & pairs["file"].str.startswith("es"))):
        sample = pairs[rows].groupby("label").sample(100, random_state=0)
        for name, form in (
            ("kept", canonical),
            ("dropped", lambda text: unmarked(canonical(text))),
        ):
            first, second = (sample[side].map(form) for side in ("text1", "text2"))
            heard = map(unpack_verdict, verdicts(list(first + "\n" + second)))
            auc = roc_auc_score(sample["label"], [log_odds(v, ENTAILMENT).min() for v in heard])
            every = pairs[rows & pairs["label"]]
            texts = [every[side].map(form) for side in ("text1", "text2")]
            a, b = (unpack(encoded(side)["vector"][side]) for side in texts)
            nearest = ((a @ b.T).argmax(axis=1) == np.arange(len(a))).mean()
            print(f"{language}, {name}: judge's AUC {auc:.3f}; paraphrase is nearest {nearest:.3f}")


PARTS = {part.__name__: part for part in (sets, everyday, cross_encoder, left_out, spelling)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
