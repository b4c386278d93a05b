import numpy as np
import pandas as pd
import pytest

import paraspark
from paraspark.core.errors import UserError
from paraspark.core.options import build
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage
from paraspark.run.datasets import SAMPLES
from paraspark.tasks.train import method
from paraspark.tasks.train.options import TrainingOptions
from tests.support import ROOT, record, run, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")


def test_train_samples_past_its_limit_and_score_repeats_it(job, tmp_path, monkeypatch):
    monkeypatch.setattr(method, "MAX_PAIRS", 50)
    source, trained = SAMPLES / "arabic.csv", tmp_path / "trained"
    said = job(
        "train", "--input", source, "--output", trained, "--language=ar", "--target-recall=0.9"
    )
    assert "Training on a random 50 of the 60 labelled pairs" in said
    pairs = table(trained)
    assert (pairs.fold.notna().sum(), pairs.probability.notna().sum()) == (50, 60)
    assert record(trained, "metrics")["results"][0]["recall"] > 0.75
    assert "mine" not in record(trained / "model", "model")["cuts"]
    assert "Calibration" in (trained / "report.html").read_text()

    arguments = (
        "score",
        "--input",
        source,
        "--model",
        trained / "model",
        "--output",
        tmp_path / "out",
    )
    assert "conflicts with the model's, ar" in job(*arguments, "--language=es", status=2)
    job(*arguments, "--threshold", 0.9)
    scored, unseen = table(tmp_path / "out"), pairs.fold.isna()
    np.testing.assert_allclose(scored.probability[unseen], pairs.probability[unseen], atol=1e-5)
    assert list(scored.is_paraphrase) == list(scored.probability >= 0.9)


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
    assert (pairs.reasons[0], pairs.unmatched2[1]) == ("same_text", "no")
    assert record(tmp_path / "out", "metrics")["results"][0]["auc"] == 1


def test_the_starting_model_is_compared_as_score_runs_it(job, tmp_path):
    source = "--input", SAMPLES / "spanish.csv"
    said = job(
        *("train", *source, "--start-from=builtin-1", "--target-precision=0.9"),
        *("--output", tmp_path / "new"),
    )
    assert "more labels like these" in said
    job("score", *source, "--model=builtin-1", "--output", tmp_path / "old")
    old = record(tmp_path / "old", "metrics")["results"][0]
    compared = record(tmp_path / "new", "metrics")["comparison"][1]
    assert (compared["model"], compared["tp"], compared["fp"]) == (
        "builtin-1",
        old["tp"],
        old["fp"],
    )
    assert record(tmp_path / "new/model", "model")["training"]["started_from"] == "builtin-1"
    explained = paraspark.compare("It rains", "It does not rain", model=tmp_path / "new")
    assert "negation" in explained.reasons


@pytest.mark.usefixtures("judge")
def test_what_training_starts_from():
    def method_for(**options):
        return method.default_method(build(TrainingOptions, options), Progress(), Storage(), seed=0)

    assert (method_for().started_from, method_for().effort) == ("builtin-2", "balanced")
    assert method_for(effort="fast").recipe.options["judge"] is None
    assert method_for(encoder="another", effort="fast").baseline is None
    afresh = method_for(start_from="none")
    assert (afresh.started_from, afresh.baseline.name) == (None, "builtin-2")
    stored = ROOT / "tests/fixtures"
    assert method_for(start_from=stored / "format-2/train", mask=True).recipe.mask
    for options, message in (
        ({"start_from": stored / "format-1/spanish_voting"}, "can't be adapted"),
        ({"start_from": "builtin-1", "effort": "thorough"}, "which has no judge"),
        ({"start_from": "builtin-2", "encoder": "another"}, "conflicts with the model"),
        ({"start_from": "nowhere"}, "no model folder .*nowhere"),
    ):
        with pytest.raises(UserError, match=message):
            method_for(**options)
