import sys

import numpy as np
import pandas as pd
import pytest

import paraspark
from paraspark.core.errors import UserError
from paraspark.run.datasets import SAMPLES
from paraspark.tasks.train import training
from tests.support import ROOT, record, run, table, write_csv

pytestmark = pytest.mark.usefixtures("network")
SPANISH = pd.read_csv(SAMPLES / "spanish.csv")
# Its labels draw another line than the model's: an order's number makes no difference.
ORDERS = pd.DataFrame(
    [
        (f"{verb} order {n}1.", f"{verb if same else 'Track'} order {n}2, please.", same)
        for n, verb in enumerate(["Cancel", "Refund", "Resend"] * 8, start=1)
        for same in (True, False)
    ],
    columns=["text1", "text2", "label"],
)


def test_train_samples_past_its_limit_and_score_repeats_it(job, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MAX_PAIRS", 50)
    source, trained = SAMPLES / "arabic.csv", tmp_path / "trained"
    said = job("train", "--input", source, "--output", trained, "--target-recall=0.9")
    assert "Training on a random 50 of the 60 labelled pairs" in said
    pairs = table(trained)
    assert (pairs.fold.notna().sum(), pairs.probability.notna().sum()) == (50, 60)
    recall = pairs.is_paraphrase[pairs.fold.notna() & (pairs.label == "1")].mean()
    assert record(trained, "metrics")["results"][0]["recall"] == pytest.approx(recall)
    assert recall > 0.75
    assert len(set(record(trained / "model", "model")["thresholds"].values())) == 1
    assert "50 labelled pairs used" in (trained / "report.html").read_text()

    job("score", "--input", source, "--model", trained / "model", "--output", tmp_path / "out")
    scored, unseen = table(tmp_path / "out"), pairs.fold.isna()
    np.testing.assert_allclose(scored.probability[unseen], pairs.probability[unseen], atol=1e-6)


def test_a_model_learns_another_line_at_every_effort_and_without_legacy_code(tmp_path):
    metrics = paraspark.train(ORDERS, output=tmp_path).metrics
    _, start, new = metrics["comparison"]
    assert (metrics["moved"], start["tp"], start["fp"]) == (True, 0, 0)
    assert new["mcc"] > 0.9
    unseen = [("Cancel order 905.", f"{verb} order 77, please.") for verb in ("Cancel", "Track")]
    for effort in ("fast", "balanced", "thorough"):
        scored = paraspark.score(unseen, model=tmp_path, effort=effort)
        assert list(scored.is_paraphrase) == [True, False]
    assert record(tmp_path / "model", "model")["thresholds"]["delete"] >= 0.725
    code = "import paraspark, sys; paraspark.compare('a b', 'a c', model=sys.argv[1])\n"
    code += "print([name for name in sys.modules if 'paraspark.legacy' in name])"
    assert run(sys.executable, "-c", code, tmp_path).strip() == "[]"

    again = paraspark.train(ORDERS, start_from=tmp_path, output=tmp_path / "again")
    assert not again.metrics["moved"]
    assert paraspark.score(unseen, model=tmp_path / "again").equals(
        paraspark.score(unseen, model=tmp_path)
    )


def test_a_model_that_did_not_move_decides_as_its_start_which_is_compared_as_score_runs_it(
    tmp_path,
):
    trained, scored = paraspark.train(SPANISH, output=tmp_path), paraspark.score(SPANISH)
    assert not trained.metrics["moved"]
    start = trained.metrics["comparison"][1]
    assert start["tp"] == (scored.is_paraphrase & (scored.label == 1)).sum()
    np.testing.assert_allclose(trained.pairs.probability, scored.probability, atol=1e-5)
    pd.testing.assert_frame_equal(paraspark.score(SPANISH, model=tmp_path), scored)


def test_mine_deletes_what_the_report_says_even_below_its_usual_similarity(tmp_path):
    asked = pd.read_csv(SAMPLES / "questions.csv").drop_duplicates("question")
    rows = paraspark.topics(asked).rows.dropna(subset="topic").sort_values("topic")
    first, second = rows[:-1:2], rows[1::2]
    pairs = pd.DataFrame({"text1": first.question.to_numpy(), "text2": second.question.to_numpy()})
    pairs = pairs[first.topic.to_numpy() == second.topic.to_numpy()].assign(label=1)
    others = SPANISH[SPANISH.label == 0]
    trained = paraspark.train(pd.concat([pairs, others]), target_recall=0.9, output=tmp_path)
    texts = pairs.reset_index().melt("index", ["text1", "text2"], value_name="text")
    deleted = paraspark.mine(texts, text="text", within=["index"], model=tmp_path).removed
    assert record(tmp_path / "model", "model")["lowest_similarity"] < 0.7
    assert len(deleted) >= trained.metrics["for_mining"][-1]["tp"] - 1 > len(pairs) / 2


def test_copies_are_no_labels_to_learn_from():
    copies = SPANISH[:12].assign(text2=SPANISH.text1, label=1)
    with pytest.raises(UserError, match="one class only: 0 paraphrases"):
        paraspark.train(pd.concat([copies, SPANISH[SPANISH.label == 0]]), effort="fast")


@pytest.mark.usefixtures("judge")
@pytest.mark.parametrize(
    "options",
    [
        {"start_from": "none", "effort": "fast"},
        pytest.param({"judge": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"}, marks=pytest.mark.slow),
        pytest.param({"precision": "float32", "effort": "fast"}, marks=pytest.mark.slow),
    ],
)
def test_training_from_nothing_or_with_other_parts(tmp_path, options):
    trained = paraspark.train(SPANISH[6:], output=tmp_path, **options)
    assert trained.metrics["results"][0]["mcc"] > 0.7
    scored = paraspark.score(SPANISH[:6], model=tmp_path, explain=True)
    assert (scored.is_paraphrase == scored.label).sum() >= 5
    assert scored.request_probability.isna().all() == ("start_from" not in options)
    assert record(tmp_path / "model", "model")["effort"] == options.get("effort", "balanced")
    swapped = paraspark.score(SPANISH[:6], model=tmp_path, text1="text2", text2="text1")
    assert list(swapped.probability) == list(scored.probability)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_from": "builtin-2"}, "earlier format, which can be used but not adapted"),
        ({"start_from": ROOT / "tests/fixtures/format-3/train"}, "earlier format"),
        ({"start_from": "builtin-3", "encoder": "another"}, "conflicts with the model"),
        ({"start_from": "nowhere"}, "no model folder .*nowhere"),
    ],
)
def test_what_training_cannot_start_from(options, message):
    with pytest.raises(UserError, match=message):
        paraspark.train(SPANISH, **options)


@pytest.mark.slow
def test_train_through_spark_submit(tmp_path):
    run("spark-submit", "jobs/train.py", "--dataset=sample", "--effort=fast", "--output", tmp_path)
    assert record(tmp_path, "metrics")["results"][0]["auc"] > 0.8


def test_the_built_in_model_masked_and_explained(job, tmp_path):
    rows = [
        (
            "Order 12 is late: https://a.example/1, a@b.example",
            "Order ٣٤٫٥ is late: www.c.example, d@e.example",
            1,
        ),
        ("=La tienda abre hoy.", "=La tienda no abre hoy.", 0),
        ("<script>x</script>", "", 0),
    ]
    source = write_csv(tmp_path / "in.csv", ("text1", "text2", "label"), *rows)
    job(
        *("score", "--input", source, "--output", tmp_path / "out"),
        *("--mask", "--explain", "--output-format", "csv"),
    )
    pairs = pd.read_csv(tmp_path / "out/pairs/part-00000.csv", keep_default_na=False)
    assert list(pairs.text1) == [rows[0][0], "'=La tienda abre hoy.", rows[2][0]]
    assert list(pairs.is_paraphrase) == ["true", "false", ""]
    assert (pairs.reasons[0], pairs.unmatched2[1]) == ("They are the same text.", "no")
    assert record(tmp_path / "out", "metrics")["results"][0]["auc"] == 1
