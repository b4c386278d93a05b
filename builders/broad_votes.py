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
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v1.vote import Array, Vote, Voter

# Each set's share of the training weight, half of it for each label.
SHARES = {
    "everyday triples": 8,
    "loose triples": 2,
    "graded": 6,
    "related": 2,
    "CANNOT": 0.1,
    "ANS": 1.5,
    "Tatoeba": 2,
    "CLINC150": 1.5,
    "two languages": 0.5,
    "PAWS": 1,
    "PAR-MEX": 1,
}
VOICES = {"logistic_regression": 3, "mlp": 4, "cosine": 2.5, "near_copy": 2}
REGULARISATION = 0.05
# A large set would otherwise teach the regression its particular words and topics.
WORDS_SCALE = 0.4
SUMMARY_SCALE = 2
HIDDEN_UNITS = 48
MLP_PENALTY = 60
# The voters that hear only the cosine: where each gives even odds, and its slope.
BY_COSINE = {"cosine": (0.72, 8), "near_copy": (0.92, 25)}


def weights_of(pairs: pd.DataFrame) -> Array:
    sizes = pairs.groupby(["source", "label"])["label"].transform("size")
    weights = (pairs["source"].map(SHARES) / sizes).to_numpy(float)
    return weights / weights.mean()


def fit_broad_vote(
    features: Features, truth: Truth, weights: Array, summary_width: int = 0
) -> Vote:
    """A regression on everything, a small network on all but the words, and the cosine.

    The cosine has too little weight to carry a pair. Without it, a loose paraphrase with a small
    flaw would rank below unrelated pairs. Its second, steep voter keeps the highest probabilities,
    from which mine deletes, for pairs that the encoder too can hardly tell apart.
    """
    named = features.named.astype(np.float64)
    centre, spread = named.mean(axis=0), named.std(axis=0) + LEAST_SPREAD
    scaled, words = (named - centre) / spread, features.wide.shape[1] - summary_width
    scales = np.r_[np.full(words, WORDS_SCALE), np.full(summary_width, SUMMARY_SCALE)]
    wide = csr_array(features.wide * scales)
    summary = wide[:, words:].toarray()
    linear = LogisticRegression(C=REGULARISATION, solver="liblinear", tol=1e-2, random_state=0)
    mlp = MLPClassifier(
        (HIDDEN_UNITS,), alpha=MLP_PENALTY, solver="lbfgs", max_iter=100, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        linear.fit(hstack([csr_array(scaled), wide], format="csr"), truth, weights)
        mlp.fit(
            np.hstack([scaled, summary - summary.mean(axis=0)]).astype(np.float32), truth, weights
        )
    regression = unscaled_voter("logistic_regression", layers_of(linear), centre, spread)
    regression = replace(regression, wide=regression.wide * scales[:, None])
    network = unscaled_voter("mlp", layers_of(mlp), centre, spread)
    if network.wide is not None:
        (first, bias), *later = network.layers
        layers = [(first, bias - summary.mean(axis=0) @ network.wide), *later]
        deaf_to_words = np.pad(network.wide * SUMMARY_SCALE, [(words, 0), (0, 0)])
        network = replace(network, layers=layers, wide=deaf_to_words.astype(np.float32))
    voters = [regression, network]
    for name, (even, slope) in BY_COSINE.items():
        only_cosine = slope * np.eye(len(centre), 1)
        voters.append(Voter(name, 1, [(only_cosine, np.array([-slope * even]))]))
    return Vote([replace(voter, weight=VOICES[voter.name]) for voter in voters], centre)
