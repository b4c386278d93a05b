"""Rebuilds builtin-2: python -m builders.builtin2 FOLDER

Most of the time goes into the judge's verdicts. They are kept, so a second call resumes.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from builders import corpora
from builders.broad_pairs import FIRST_HELD_OUT_INTENT, training_pairs
from builders.broad_votes import fit_broad_vote, weights_of
from builders.features import judged_features
from builders.mined_sample import ROWS, MinedSample
from paraspark.fitting.cascades import GATE
from paraspark.fitting.folds import FOLDS
from paraspark.legacy.folder import Model, save_model
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v1.vote import Array, Vote, logistic
from paraspark.legacy.v2.cascade import Cascade, has_verdict, without_judge
from paraspark.legacy.v2.examination import RULES
from paraspark.model.encoder.files import DEFAULT_ENCODER, prepare_encoder
from paraspark.model.network.files import prepare_network
from paraspark.model.scorer import Scorer

# A little under even odds: people label loose paraphrases more kindly than the triples do.
THRESHOLD = 0.45
# Of the weight of the training pairs, the share whose decision the gate may change.
MISSED_BY_GATE = 0.005
DELETED = 0.2  # Of the rows, for mine to be of use.
MINING_CUTS = np.arange(500, 1000) / 1000


def default_recipe() -> JudgedAlignment:
    return JudgedAlignment(judge=prepare_network().describe())


def fit_cascade(pairs: pd.DataFrame, features: Features, summary_width: int) -> Cascade:
    """Both votes are fitted to the pairs that no rule settles."""
    open_rows = has_verdict(features)
    pairs, features = pairs[open_rows], features[open_rows]
    fast, without = calibrated(pairs, without_judge(features, summary_width), 0)
    judged, heard = calibrated(pairs, features, summary_width)
    order, weights = np.argsort(without), weights_of(pairs)
    missed = np.cumsum((weights * (heard >= THRESHOLD))[order]) / weights.sum()
    lowest = float(without[order][np.searchsorted(missed, MISSED_BY_GATE)])
    return Cascade(fast, RULES, judged, (round(lowest, 3), GATE[1]), summary_width)


def calibrated(pairs: pd.DataFrame, features: Features, summary_width: int) -> tuple[Vote, Array]:
    """The vote on all pairs, and each pair's probability out of fold."""
    truth, weights = pairs["label"].to_numpy(), weights_of(pairs)
    log_odds = np.zeros(len(pairs))
    for kept, held_out in GroupKFold(FOLDS).split(pairs, groups=pairs["group"]):
        vote = fit_broad_vote(features[kept], truth[kept], weights[kept], summary_width)
        log_odds[held_out] = vote.log_odds(features[held_out])
    platt = LogisticRegression().fit(log_odds[:, None], truth, weights)
    slope, intercept = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    vote = replace(
        fit_broad_vote(features, truth, weights, summary_width), calibration=(slope, intercept)
    )
    return vote, logistic(slope * log_odds + intercept)


def mining_cuts(cascade: Cascade, scorer: Scorer, recipe: JudgedAlignment) -> dict[str, float]:
    """On the held-out intents: the highest cut that still deletes enough. The fast vote can't be
    trusted that far, so its cut is the lowest from which nothing goes to another intent."""
    queries = corpora.table("clinc150/train")
    sample = MinedSample.of(queries[queries["intent"] >= FIRST_HELD_OUT_INTENT], scorer)
    features, cuts = judged_features(sample.candidates, recipe), {}
    ways = {"mine": cascade.probabilities, "mine fast": cascade.fast_probabilities}
    for name, way in ways.items():
        probabilities = way(features)
        counts = {float(cut): sample.deletions(probabilities >= cut) for cut in MINING_CUTS}
        too_low = max(cut for cut, (_, wrong) in counts.items() if wrong)
        safe = min(cut for cut in counts if cut > too_low)
        useful = max(cut for cut, (deleted, _) in counts.items() if deleted >= DELETED * ROWS)
        cuts[name] = useful if name == "mine" else safe
        print(f"{name}: cut {cuts[name]}; deleted, and of those wrongly: {counts[cuts[name]]}")
    return cuts


def build(folder: Path) -> None:
    pairs, recipe, encoder = training_pairs(), default_recipe(), prepare_encoder(DEFAULT_ENCODER)
    print(pairs.groupby("source")["label"].agg(["size", "mean"]))
    width = recipe.featurizer(Path).summary_width
    cascade = fit_cascade(pairs, judged_features(pairs, recipe), width)
    cuts = mining_cuts(cascade, VoteScorer.of(encoder, recipe), recipe)
    # Both labels have the same weight.
    about = {"pairs": len(pairs), "positive_share": 0.5, "seed": 0}
    made_with = recipe.name, recipe.options, encoder.describe(), recipe.features
    save_model(
        Model(*made_with, cascade, THRESHOLD, {}, about, recipe.feature_version, cuts), folder
    )
    print(f"gate {cascade.gate}")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
