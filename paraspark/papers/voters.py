"""Fits scikit-learn's voters on the driver, and takes their weights."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from paraspark.legacy.v1.vote import Array, Features, Vote, Voter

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
