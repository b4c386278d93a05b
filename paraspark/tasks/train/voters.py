"""Fits scikit-learn's voters on the driver, and takes their weights."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from paraspark.legacy.v1.vote import Array, Features, Vote, Voter

# Added to each feature's deviation, so that one that hardly varies in training is not blown up.
LEAST_SPREAD = 0.05

Truth = NDArray[np.bool_]


def papers_classifier(weights: Sequence[float], seed: int) -> VotingClassifier:
    """Meque et al.'s Table 1. The default seed, 0, gives their `random_state=1`."""
    # The successor of SVC(probability=True). Their degree and gamma do nothing to a linear kernel.
    svm = CalibratedClassifierCV(SVC(C=0.6, kernel="linear"), ensemble=False)
    mlp = MLPClassifier((150, 100, 50), activation="relu", solver="adam", random_state=seed + 1)
    voters = [("mlp", mlp), ("logistic_regression", LogisticRegression()), ("svm", svm)]
    return VotingClassifier(voters, voting="soft", weights=list(weights))


def fit_papers_vote(
    features: Features, truth: Truth, *, weights: Sequence[float], seed: int
) -> Vote:
    named = features.named.astype(np.float64)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = papers_classifier(weights, seed).fit(named, truth)
    voters = zip(fitted.named_estimators_.items(), weights, strict=True)
    return Vote(
        [Voter(name, w, layers_of(voter)) for (name, voter), w in voters], named.mean(axis=0)
    )


def layers_of(estimator: Any) -> list[tuple[Array, Array]]:
    if isinstance(estimator, MLPClassifier):
        return list(zip(estimator.coefs_, estimator.intercepts_, strict=True))
    if isinstance(estimator, CalibratedClassifierCV):
        # Platt's sigmoid of a linear score is itself linear and logistic.
        (calibrated,) = estimator.calibrated_classifiers_
        (sigmoid,) = calibrated.calibrators
        ((weights, bias),) = layers_of(calibrated.estimator)
        return [(-sigmoid.a_ * weights, -(sigmoid.a_ * bias + sigmoid.b_))]
    return [(np.asarray(estimator.coef_.T, dtype=np.float64), estimator.intercept_)]


def wide_classifier(named: int, seed: int) -> VotingClassifier:
    """Smooth and regularised: trees led in cross-validation, and fell far behind on new topics."""
    linear = LogisticRegression(C=0.1, solver="liblinear", tol=1e-2, random_state=seed)
    only_named = FunctionTransformer(lambda matrix: matrix[:, :named].toarray())
    mlp = MLPClassifier((32,), alpha=10, solver="lbfgs", max_iter=60, random_state=seed)
    voters = [("logistic_regression", linear), ("mlp", make_pipeline(only_named, mlp))]
    return VotingClassifier(voters, voting="soft", weights=[3, 1])


def fit_wide_vote(features: Features, truth: Truth, *, seed: int) -> Vote:
    named = features.named.astype(np.float64)
    centre, spread = named.mean(axis=0), named.std(axis=0) + LEAST_SPREAD
    matrix = hstack([csr_array((named - centre) / spread), features.wide], format="csr")
    classifier = wide_classifier(len(centre), seed)
    if len(set(truth)) < 2:  # Only in an inner fold of a small, lopsided input.
        return Vote([Voter("prior", 1, [(np.zeros((len(centre), 1)), np.zeros(1))])], centre)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(matrix, truth)
    voters = []
    for name, fitted in classifier.named_estimators_.items():
        layers = layers_of(fitted[-1] if isinstance(fitted, Pipeline) else fitted)
        voters.append(unscaled_voter(name, layers, centre, spread))
    weighted = zip(voters, classifier.weights, strict=True)
    return Vote([replace(voter, weight=weight) for voter, weight in weighted], centre)


def unscaled_voter(
    name: str, layers: list[tuple[Array, Array]], centre: Array, spread: Array
) -> Voter:
    """Its first layer takes over the scaling, so that it reads features as they are."""
    (weights, bias), *later = layers
    named, wide = weights[: len(centre)] / spread[:, None], weights[len(centre) :]
    return Voter(name, 1, [(named, bias - centre @ named), *later], wide if len(wide) else None)
