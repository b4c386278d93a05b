from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

from paraspark.core.errors import UserError
from paraspark.legacy.folder import Model, load_model, save_model
from paraspark.legacy.v1.vote import Features, Vote, Voter
from paraspark.model.folder import ModelFolder
from paraspark.tasks.train import choosing
from paraspark.tasks.train.assessment import Contender, Labelled, assess, compared, labels_lacking
from paraspark.tasks.train.corrections import corrected, fit_weights, rescaled
from paraspark.tasks.train.folds import check_classes
from paraspark.tasks.train.validation import Fit, Goal, Learner, fit_nested, out_of_fold

COUNT = 2000
RANDOM = np.random.default_rng(0)
NAMED = RANDOM.normal(size=(COUNT, 3)).astype(np.float32)
WIDE = csr_array((RANDOM.random((COUNT, 30)) < 0.1).astype(np.float32))
PAIRS = Features(NAMED, WIDE, np.zeros(COUNT, dtype=bool))
# The starting model knows the first feature. The user's line is stricter, and heeds the second too.
START = Vote([Voter("first", 1, [(np.array([[2.0], [0], [0]]), np.zeros(1))])], np.zeros(3))
TRUTH = 2 * NAMED[:, 0] + 2 * NAMED[:, 1] - 1.5 + RANDOM.logistic(size=COUNT) > 0
FOLDS = np.arange(COUNT) % 5
FITTING = partial(fit_nested, learner=Learner.starting_from(START), goal=Goal())


def adapted(count):
    return corrected(START, PAIRS[np.arange(count)], TRUTH[:count])


def test_few_labels_move_the_cut_and_many_the_weights():
    np.testing.assert_allclose(adapted(0).log_odds(PAIRS), START.log_odds(PAIRS))
    few, many = adapted(30), adapted(COUNT)
    assert few.log_odds(PAIRS).mean() < -0.3
    assert few.correction.layers[0][0][1] < 0.3
    assert many.correction.layers[0][0][1] > 1.3


@pytest.mark.parametrize("prior", [1, 0.15])
def test_the_fit_is_scikit_learns_where_there_is_no_offset(prior):
    dense = NAMED.astype(float)
    of_dense, of_wide = fit_weights(np.zeros(COUNT), dense, WIDE, TRUTH, sparse_prior=prior)
    peer = LogisticRegression(fit_intercept=False, tol=1e-8)
    expected = peer.fit(np.hstack([dense, prior * WIDE.toarray()]), TRUTH).coef_[0]
    np.testing.assert_allclose(np.r_[of_dense, of_wide / prior], expected, atol=0.02)


@given(st.integers(0, 300), st.floats(-40, 40), st.floats(0, 30))
def test_the_fit_is_a_minimum_however_wrong_the_start(count, shift, slope):
    dense, wide, truth = np.c_[NAMED, np.ones(COUNT)][:count], WIDE[:count], TRUTH[:count]
    offset = shift - slope * dense[:, 0]

    def loss(weights):
        scores = offset + dense @ weights[:4] + wide @ weights[4:]
        return (np.logaddexp(0, scores) - truth * scores).sum() + weights @ weights / 2

    found = np.concatenate(fit_weights(offset, dense, wide, truth))
    assert loss(found) <= minimize(loss, found, method="L-BFGS-B").fun * 1.001 + 1e-6


@given(st.floats(0.1, 3), st.floats(-3, 3))
def test_rescaling_takes_the_correction_along(slope, intercept):
    vote = adapted(50)
    expected = slope * vote.log_odds(PAIRS) + intercept
    np.testing.assert_allclose(
        rescaled(vote, slope, intercept).log_odds(PAIRS), expected, atol=1e-6
    )


def test_an_adapted_vote_is_stored_whole_and_can_be_adapted_again(tmp_path):
    save_model(Model("train", {}, {}, ("a", "b", "c"), vote := adapted(500), 0.5), tmp_path)
    again = corrected(
        load_model(ModelFolder.read(tmp_path, "m")).vote, PAIRS[np.arange(0)], TRUTH[:0]
    )
    np.testing.assert_allclose(again.log_odds(PAIRS), vote.log_odds(PAIRS), atol=1e-5)


def test_a_rare_class_is_enough_only_with_a_start_and_forty_labels():
    check_classes(rare := np.arange(40) < 3, FOLDS[:40], adapting=True)
    for truth, adapting in ((rare, False), (rare[:39], True), (np.arange(40) < 2, True)):
        with pytest.raises(UserError, match="too few"):
            check_classes(truth, adapting=adapting)


def test_the_assessment_sees_the_gain_the_curve_and_a_wrong_label():
    rows, truth = np.arange(400), TRUTH[:400].copy()
    wrong = (NAMED[:400, 0] + NAMED[:400, 1]).argmin()
    truth[wrong] = True
    fits = FITTING([PAIRS[rows]], truth, FOLDS[rows])
    new = Contender(fits[-1].threshold, *out_of_fold(fits, [PAIRS[rows]] * 5, FOLDS[rows]))
    labelled = Labelled(rows + 1000, truth, FOLDS[rows], rows < 50)
    options = {"fitting": FITTING, "adapting": True, "goal": Goal(), "seed": 0}
    options["mining_cuts"] = {"start": 0.9, "new model": 0.9}
    assessed = assess(new, labelled, PAIRS[rows], others={"start": Fit(START, 0.5)}, **options)
    cosine, start, _ = assessed["comparison"]
    assert start["mcc"] == pytest.approx(matthews_corrcoef(truth, NAMED[:400, 0] >= 0))
    assert 0 < start["mcc_behind_interval"][0] < start["mcc_behind"]
    assert assessed["for_mining"][0]["tp"] == (truth & (NAMED[:400, 0] >= np.log(9) / 2)).sum()
    assert 0 < cosine["threshold"] < 1
    assert sum(assessed["random_share"][0][cell] for cell in ("tp", "fp", "fn", "tn")) == 50
    curve = assessed["learning_curve"]
    assert [point["labels"] for point in curve] == [50, 100, 200, 400]
    assert curve[0]["auc"] < curve[-1]["auc"]
    assert assessed["suspect_labels"][0]["row"] == wrong + 1000


def test_an_interval_is_the_binomial_one():
    said = np.arange(800) < 400
    (row,) = compared({"m": Contender(0.5, said * 1.0, said)}, np.arange(800) < 200, 0)
    assert row["precision_interval"] == pytest.approx([0.451, 0.549], abs=0.008)


@pytest.mark.parametrize(("above", "more"), [(11, 1600), (50, 190), (98, 0)])
def test_labels_that_a_target_precision_lacks(above, more):
    """1.645² × 0.9 × 0.1 / 0.05² is 97.4 pairs above the threshold."""
    assert labels_lacking(0.9, np.arange(200) < above, np.arange(200) % 10 > 0) == more
    assert labels_lacking(0.5, np.arange(200) < above, np.ones(200, dtype=bool)) == 0


def test_choice_prefers_doubt_and_avoids_near_copies():
    sure, doubtful = [[6, 0, 0]] * 10, [[0, 3, 0]] * 10 + [[0, -3, 0]] * 10 + [[0, 0, 3]] * 10
    named = np.array(sure + doubtful, dtype=np.float32)
    pairs = Features(named, csr_array(np.repeat(np.eye(4) * 10, 10, axis=0)), np.zeros(40, bool))
    assert sorted(choosing.most_telling(START, pairs, 3) // 10) == [1, 2, 3]


@given(st.integers(1, 60), st.integers(1, 60))
def test_choice_gives_as_many_distinct_pairs_as_there_can_be(size, count):
    pairs = PAIRS[np.arange(size)]
    by_chance, doubtful = choosing.shortlist(START, pairs, count, seed=0)
    best = doubtful[choosing.most_telling(START, pairs[doubtful], count - len(by_chance))]
    assert len({*by_chance, *best}) == len(by_chance) + len(best) == min(size, count)
