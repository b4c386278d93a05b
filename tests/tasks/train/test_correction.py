"""The correction, its threshold and its assessment, on made-up features."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

from paraspark.core.errors import UserError
from paraspark.model.format4.rules import TOO_LONG
from paraspark.report import training as report
from paraspark.tasks.train.assessment import (
    Contender,
    assess,
    compared,
    labels_lacking,
    out_of_fold,
)
from paraspark.tasks.train.correction import Corrector, Examples, most_probable
from paraspark.tasks.train.folds import check_classes
from paraspark.tasks.train.thresholds import Goal

COUNT = 600
RANDOM = np.random.default_rng(0)
FEATURES = np.c_[RANDOM.normal(size=(COUNT, 10)), np.ones(COUNT)].astype(np.float32)
NOISE = RANDOM.logistic(size=COUNT)
# The start knows the first feature. The user's line is stricter, and heeds the summary too.
START = np.r_[2.0, np.zeros(10)]
TRUTH = 2 * FEATURES[:, 0] + 3 * FEATURES[:, 8] - 1.5 + NOISE > 0
FOLDS = np.arange(COUNT) % 5
PAIRS = Examples(FEATURES, pd.DataFrame(index=range(COUNT)), np.zeros(COUNT, bool), TRUTH, FOLDS)


def corrector(goal=None, start=START, **changed):
    return Corrector(replace(PAIRS, **changed), start, 0.5, goal or Goal())


def cross_validated(own):
    return out_of_fold(own.pairs, own.start, [own.fit(fold) for fold in (*range(5), None)])


@pytest.mark.parametrize("start", [START, 0 * START])
def test_labels_of_another_line_move_the_model_there(start):
    weights = corrector(start=start).fit().weights + start
    np.testing.assert_allclose(weights[[0, 8, 10]], [2, 3, -1.5], atol=0.7)


def test_labels_of_the_models_own_line_leave_it_as_it_is():
    fit = corrector(truth=2 * FEATURES[:, 0] + NOISE > 0).on(np.arange(200)).fit()
    assert (fit.weights.any(), fit.threshold, fit.ignored) == (False, 0.5, ())


def test_nothing_in_a_fold_reaches_the_fit_that_judges_it():
    honest, flipped = corrector().fit(2), corrector(truth=TRUTH ^ (FOLDS == 2)).fit(2)
    assert honest.threshold == flipped.threshold
    np.testing.assert_array_equal(honest.weights, flipped.weights)


def test_the_regression_is_scikit_learns_where_there_is_no_offset():
    peer = LogisticRegression(fit_intercept=False, tol=1e-8).fit(FEATURES.astype(float), TRUTH)
    found = most_probable(np.zeros(COUNT), FEATURES.astype(float), TRUTH)
    np.testing.assert_allclose(found, peer.coef_[0], atol=1e-3)


def test_only_a_rule_that_the_labels_contradict_is_set_aside():
    some = np.arange(COUNT) < 60
    rules = {
        "amounts": some & ~TRUTH,
        "codes": np.roll(some, 60),
        TOO_LONG.reason: np.roll(some, 120),
    }
    assert corrector(objections=pd.DataFrame(rules)).fit().ignored == ("codes",)


def test_a_target_recall_counts_what_a_rule_forbids():
    forbidden = np.arange(COUNT) % 13 == 0
    own = corrector(Goal(recall=0.88), objections=pd.DataFrame({TOO_LONG.reason: forbidden}))
    said = cross_validated(own).said
    assert not said[forbidden].any()
    assert said[TRUTH].mean() == pytest.approx(0.88, abs=0.02)


@pytest.mark.parametrize(
    ("goal", "forbidden", "threshold"),
    [
        (Goal(precision=1), [], 0.75),
        (Goal(precision=0.7), [], 0.4),
        (Goal(precision=0.7), [0], 0.75),
        (Goal(recall=0.6), [], 0.75),
        (Goal(recall=0.6), [0], 0.4),
        (Goal(recall=1), [], 0.4),
        (Goal(recall=1), [0], 0.4),
        (Goal(), [], 0.4),
        (Goal(), range(6), 1),
    ],
)
def test_thresholds(goal, forbidden, threshold):
    probabilities, truth = np.array([0.9, 0.8, 0.7, 0.7, 0.1, 0.05]), np.arange(6) < 3
    found = goal.threshold(probabilities, truth, np.isin(range(6), forbidden))
    assert found == pytest.approx(threshold)


@given(
    st.lists(st.tuples(st.floats(0.01, 1), st.booleans(), st.booleans()), min_size=1),
    st.floats(0, 1),
)
def test_a_recall_is_reached_wherever_the_rules_allow_it(rows, target):
    chances, truth, forbidden = map(np.array, zip(*rows, strict=True))
    said = (
        chances.round(3) >= Goal(recall=target).threshold(chances.round(3), truth, forbidden)
    ) & ~forbidden
    assert (said & truth).sum() >= min(target * truth.sum(), (truth & ~forbidden).sum()) - 1e-9


def test_a_rare_class_is_enough_only_with_a_start_and_forty_labels():
    check_classes(rare := np.arange(40) < 3, FOLDS[:40], adapting=True)
    for truth, adapting in ((rare, False), (rare[:39], True), (np.arange(40) < 2, True)):
        with pytest.raises(UserError, match="too few"):
            check_classes(truth, adapting=adapting)


def assessed(truth, random):
    own = corrector(truth=truth)
    models = {"start": Contender(0.5, *own.pairs.decide(START, own.unchanged))}
    models[report.NEW] = cross_validated(own)
    rows, is_doubted = np.arange(COUNT) + 1000, np.arange(COUNT) >= random
    figures = assess(own, models, {}, moved=True, rows=rows, is_doubted=is_doubted, seed=0)
    return figures, report.verdict(figures, report.fair_comparison(figures, is_doubted.any()))


def test_the_assessment_sees_the_gain_the_curve_and_a_wrong_label():
    wrong = (2 * FEATURES[:, 0] + 3 * FEATURES[:, 8]).argmin()
    figures, verdict = assessed(truth := TRUTH | (np.arange(COUNT) == wrong), random=COUNT)
    assert [row["model"] for row in figures["comparison"]] == ["cosine", "start", "new model"]
    start = figures["comparison"][1]
    assert start["mcc"] == pytest.approx(matthews_corrcoef(truth, FEATURES[:, 0] >= 0))
    assert 0 < start["mcc_behind_interval"][0] < start["mcc_behind"]
    assert "the new model is better than start" in verdict
    assert [point["labels"] for point in figures["learning_curve"]] == [75, 150, 300, 600]
    assert figures["suspect_labels"][0]["row"] == wrong + 1000


@pytest.mark.parametrize(
    ("random", "said"), [(0, "can't tell"), (15, "can't tell"), (200, "better")]
)
def test_the_verdict_rests_on_the_pairs_that_were_drawn_at_random(random, said):
    figures, verdict = assessed(TRUTH, random)
    assert figures["comparison"][1]["mcc_behind_interval"][0] > 0
    assert said in verdict
    assert f"the {random} pairs drawn at random" in verdict


def test_a_share_of_few_pairs_shows_its_counts_and_wilsons_interval():
    truth = np.arange(20) < 10
    models = {
        name: Contender(0.5, truth * 1.0, np.arange(20) < n) for name, n in (("a", 0), ("b", 4))
    }
    never, four = report.comparison_listing(compared(models, truth)).rows
    assert never[2:4] == ["none to count", "0 of 10 (0% to 28%)"]
    assert four[2] == "4 of 4 (51% to 100%)"


@pytest.mark.parametrize(("above", "more"), [(11, 1600), (50, 190), (98, 0)])
def test_labels_that_a_target_precision_lacks(above, more):
    """1.645² × 0.9 × 0.1 / 0.05² is 97.4 pairs above the threshold."""
    assert labels_lacking(0.9, np.arange(200) < above, np.arange(200) % 10 > 0) == more
    assert labels_lacking(0.5, np.arange(200) < above, np.ones(200, dtype=bool)) == 0
