from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack

from paraspark.legacy.v1.vote import Features
from paraspark.tasks.train.validation import Goal, Learner, NestedFits
from paraspark.tasks.train.voters import LEAST_SPREAD, fit_wide_vote, wide_classifier

RANDOM = np.random.default_rng(0)
NAMED = RANDOM.normal(3, 2, (600, 3)).astype(np.float32)
WIDE = csr_array(RANDOM.random((600, 5)).round())
FEATURES = Features(NAMED, WIDE, np.zeros(600, dtype=bool))
TRUTH = NAMED[:, 0] + 2 * WIDE.toarray()[:, 0] + RANDOM.logistic(size=600) > 5
FOLDS = np.arange(600) % 5

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_the_stored_vote_is_scikit_learns():
    named = NAMED.astype(float)
    scaled = hstack(
        [csr_array((named - named.mean(0)) / (named.std(0) + LEAST_SPREAD)), WIDE], format="csr"
    )
    expected = wide_classifier(3, 0).fit(scaled, TRUTH).predict_proba(scaled)[:, 1]
    found = fit_wide_vote(FEATURES, TRUTH, seed=0).probabilities(FEATURES)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_nothing_in_a_fold_reaches_the_fit_that_judges_it():
    def fit(truth):
        nested = NestedFits(FEATURES, truth, FOLDS, Learner(partial(fit_wide_vote, seed=0)))
        return {2: nested.fit(Goal(), without=2), -1: nested.fit(Goal())}

    honest, flipped = fit(TRUTH), fit(TRUTH ^ (FOLDS == 2))
    assert honest[2].threshold == flipped[2].threshold
    np.testing.assert_array_equal(*(own[2].vote.log_odds(FEATURES) for own in (honest, flipped)))
    assert honest[-1].vote.probabilities(FEATURES).mean() == pytest.approx(TRUTH.mean(), abs=0.02)


@pytest.mark.parametrize(
    ("goal", "threshold"),
    [
        (Goal(precision=1), 0.75),
        (Goal(precision=0.7), 0.4),
        (Goal(recall=0.6), 0.75),
        (Goal(recall=1), 0.4),
        (Goal(), 0.4),
    ],
)
def test_thresholds(goal, threshold):
    probabilities = np.array([0.9, 0.8, 0.7, 0.7, 0.1, 0.05])
    truth = np.array([1, 1, 1, 0, 0, 0], dtype=bool)
    assert goal.threshold(probabilities, truth) == pytest.approx(threshold)
