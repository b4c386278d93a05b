"""Rebuilds builtin-1: python -m builders.builtin1 FOLDER

A released model never changes. One that is trained again gets a new name.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from builders import corpora
from builders.contrast_pairs import contrast_pairs
from builders.features import VERSION_1, features_of, folds_of
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import Learner, NestedFits
from paraspark.fitting.voters import Truth, fit_wide_vote
from paraspark.legacy.folder import Model, save_model
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v1.vote import Vote, Voter
from paraspark.model.encoder.files import DEFAULT_ENCODER, prepare_encoder

# Most of PAR-MEX's 6,100 other pairs are easy, and would outweigh every other set.
PARMEX_NEGATIVES = 2_000
WEIGHTS = {"logistic_regression": 2, "mlp": 1, "named_regression": 3, "cosine": 4}
EVEN_COSINE = 0.85
COSINE_SLOPE = 12


def training_pairs() -> pd.DataFrame:
    """Only sets whose licence allows it. `source` names each pair's set."""
    parmex = corpora.parmex()
    negatives = parmex[~parmex["label"]].sample(PARMEX_NEGATIVES, random_state=0)
    sets = {
        "PAR-MEX": pd.concat([parmex[parmex["label"]], negatives]),
        "ANS": corpora.ans(),
        "PAWS-X": pd.concat([corpora.pawsx("es"), corpora.pawsx("en")]),
        "Tatoeba": contrast_pairs(),
    }
    frames = (pairs.assign(source=name) for name, pairs in sets.items())
    return pd.concat(frames, ignore_index=True)


def fit_builtin_vote(features: Features, truth: Truth) -> Vote:
    """The train job's vote, widened for text unlike any that it was trained on.

    Alone, that vote ranks the pairs of an unseen set worse than the cosine does: one mismatch sinks
    a true paraphrase below unrelated pairs. So the cosine votes too, with too little weight to
    carry a negation, and so does a regression that knows no particular words.
    """
    vote = fit_wide_vote(features, truth, seed=0)
    wordless = fit_wide_vote(replace(features, wide=features.wide[:, :0]), truth, seed=0).voters[0]
    slope = np.zeros((len(vote.typical), 1))
    slope[0] = COSINE_SLOPE
    cosine = Voter("cosine", 0, [(slope, np.array([-COSINE_SLOPE * EVEN_COSINE]))])
    voters = [*vote.voters, replace(wordless, name="named_regression"), cosine]
    return replace(vote, voters=[replace(v, weight=WEIGHTS[v.name]) for v in voters])


def build(folder: Path) -> None:
    pairs = training_pairs()
    print(pairs.groupby("source")["label"].agg(["size", "mean"]))
    truth = pairs["label"].to_numpy()
    # A line of PAWS-X is the same pair in both languages, so the two go in one fold.
    linked = pairs.assign(
        text2=pairs["text2"].where(pairs["line"].isna(), pairs["line"].astype(str))
    )
    folds = folds_of(linked)
    nested = NestedFits(features_of(pairs), truth, folds, Learner(fit_builtin_vote))
    encoder, recipe = prepare_encoder(DEFAULT_ENCODER).describe(), VERSION_1
    about = {"pairs": len(pairs), "positive_share": float(truth.mean()), "seed": 0}
    fit = nested.fit(Goal())
    save_model(
        Model(
            recipe.name,
            recipe.options,
            encoder,
            recipe.features,
            fit.vote,
            fit.threshold,
            {},
            about,
        ),
        folder,
    )
    print(f"threshold {fit.threshold:.3f}, {about}")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
