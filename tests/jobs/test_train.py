import numpy as np
import pandas as pd
import pytest

from paraspark.pipelines import train
from paraspark.runs.datasets import SAMPLES
from tests.support import record, run, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")


def test_train_samples_past_its_limit_and_score_repeats_it(job, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "MAX_PAIRS", 50)
    source, trained = SAMPLES / "arabic.csv", tmp_path / "trained"
    said = job(
        "train", "--input", source, "--output", trained, "--language=ar", "--target-recall=0.9"
    )
    assert "Training on a random 50 of the 60 labelled pairs" in said
    pairs = table(trained)
    assert (pairs.fold.notna().sum(), pairs.probability.notna().sum()) == (50, 60)
    assert record(trained, "metrics")["results"][0]["recall"] > 0.75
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
