from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array

from paraspark.legacy.folder import Model, load_model, save_model
from paraspark.legacy.v1.vote import Features
from paraspark.legacy.v2.cascade import EVERY_PAIR
from paraspark.legacy.v2.pair_features import names_without_judge
from paraspark.legacy.v2.verdicts import JUDGE_FEATURES
from paraspark.model.folder import ModelFolder
from paraspark.tasks.train.cascades import fit_cascades
from paraspark.tasks.train.validation import Goal
from paraspark.tasks.train.voters import fit_wide_vote

NAMES = names_without_judge() + JUDGE_FEATURES
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random(200) < 0.5
FOLDS = np.arange(200) % 5


def features(*, judged):
    """Only the judge knows the truth. Amounts differ in other pairs only, and codes in any."""
    named = np.zeros((200, len(NAMES)), dtype=np.float32)
    named[:, 0] = np.random.default_rng(1).random(200)
    named[:20, NAMES.index("amount_differs")] = ~TRUTH[:20]
    named[20:40, NAMES.index("code_differs")] = 1
    named[:, -len(JUDGE_FEATURES) :] = TRUTH[:, None] if judged else np.nan
    return Features(named, csr_array(np.ones((200, 5), np.float32)), np.zeros(200, dtype=bool))


def fit(pairs, truth=TRUTH):
    fitter = partial(fit_wide_vote, seed=0)
    return fit_cascades(
        [pairs], truth, FOLDS, fitter=fitter, goal=Goal(), gate=EVERY_PAIR, summary_width=2
    )


def test_a_rule_that_the_labels_contradict_is_dropped_and_no_verdicts_mean_no_judged_vote():
    cascade = fit(features(judged=False))[-1].vote
    assert ("amount_differs" in cascade.rules, "code_differs" in cascade.rules) == (True, False)
    assert cascade.judged is None


def test_the_judged_vote_decides_survives_storage_and_never_sees_its_fold(tmp_path):
    pairs = features(judged=True)
    honest, flipped = fit(pairs)[2], fit(pairs, TRUTH ^ (FOLDS == 2))[2]
    probabilities = honest.vote.probabilities(pairs)
    assert list(probabilities >= honest.threshold) == list(TRUTH)
    assert (honest.threshold, honest.cuts) == (flipped.threshold, flipped.cuts)
    np.testing.assert_array_equal(flipped.vote.probabilities(pairs), probabilities)
    save_model(Model("train", {}, {}, NAMES, honest.vote, honest.threshold), tmp_path)
    assert load_model(ModelFolder.read(tmp_path, "m")).vote.probabilities(pairs) == pytest.approx(
        probabilities, abs=1e-6
    )
