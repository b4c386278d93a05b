"""How builtin-2's two votes are fitted, for text unlike any that they were trained on."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from paraspark.fitting.voters import LEAST_SPREAD, Truth, layers_of, unscaled_voter
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v1.vote import Array, Vote, Voter

# Each set's share of the training weight, half of it for each label.
SHARES = {
    "everyday triples": 8,
    "loose triples": 3,
    "related": 0.5,
    "CANNOT": 0.1,
    "ANS": 1.5,
    "Tatoeba": 2,
    "CLINC150": 1.5,
    "two languages": 0.5,
    "PAWS": 1,
    "PAR-MEX": 1,
}
VOICES = {"logistic_regression": 5, "mlp": 4, "cosine": 1}
REGULARISATION = 0.05
MLP_PENALTY = 30
EVEN_COSINE = 0.75
COSINE_SLOPE = 8


def weights_of(pairs: pd.DataFrame) -> Array:
    sizes = pairs.groupby(["source", "label"])["label"].transform("size")
    weights = (pairs["source"].map(SHARES) / sizes).to_numpy(float)
    return weights / weights.mean()


def fit_broad_vote(features: Features, truth: Truth, weights: Array) -> Vote:
    """A regression on everything, a small network on the named features, and the cosine.

    The cosine has too little weight to carry a pair. It keeps the pairs that the others are sure
    are no paraphrases in order of likeness.
    """
    named = features.named.astype(np.float64)
    centre, spread = named.mean(axis=0), named.std(axis=0) + LEAST_SPREAD
    scaled = (named - centre) / spread
    linear = LogisticRegression(C=REGULARISATION, solver="liblinear", tol=1e-2, random_state=0)
    mlp = MLPClassifier((32,), alpha=MLP_PENALTY, solver="lbfgs", max_iter=100, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        linear.fit(hstack([csr_array(scaled), features.wide], format="csr"), truth, weights)
        mlp.fit(scaled, truth, weights)
    slope = np.zeros((len(centre), 1))
    slope[0] = COSINE_SLOPE
    voters = [
        unscaled_voter("logistic_regression", layers_of(linear), centre, spread),
        unscaled_voter("mlp", layers_of(mlp), centre, spread),
        Voter("cosine", 1, [(slope, np.array([-COSINE_SLOPE * EVEN_COSINE]))]),
    ]
    return Vote([replace(voter, weight=VOICES[voter.name]) for voter in voters], centre)
