import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from paraspark.run.datasets import SAMPLES
from tests.support import record, run, snapshot, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")
SAMPLE = pd.read_csv(SAMPLES / "spanish.csv")


@pytest.fixture(scope="module")
def trained(apertium, spanish_pipeline, encoder, tmp_path_factory):
    """Through the real spark-submit, on one core. Its last row has no label."""
    folder = tmp_path_factory.mktemp("voting")
    rows = [*SAMPLE.to_numpy(), ("El sol sale temprano.", "El sol sale pronto.", "")]
    write_csv(folder / "in.csv", SAMPLE.columns, *rows)
    run(
        *("spark-submit", "--master", "local[1]", "jobs/spanish_voting.py"),
        *("--input", folder / "in.csv", "--output", folder / "out", "--cache", folder / "cache"),
    )
    return folder


def test_training_writes_round_trips_features_and_out_of_fold_results(trained, spanish_pipeline):
    pairs, results = table(trained / "out"), record(trained / "out", "metrics")["results"]
    assert len([name for name in pairs if name.startswith(("original_", "via_"))]) == 27
    assert pairs.text1_via_en[0].startswith("La lonja abre")
    assert "siete" in pairs.text2_via_fr[0]
    assert [r["classifier"] for r in results] == ["vote", "mlp", "logistic_regression", "svm"]
    labelled = pairs.dropna(subset="fold")
    assert (len(labelled), set(labelled.fold)) == (60, {0, 1, 2, 3, 4})
    assert results[0]["f1"] == pytest.approx(
        f1_score(labelled.label == "1", labelled.is_paraphrase)
    )
    assert results[0]["auc"] > 0.75
    assert (
        record(trained / "out/model", "model")["options"]["spacy_model"]["name"]
        == spanish_pipeline.name
    )


def test_scoring_repeats_training_from_the_cache_with_the_texts_either_way(job, trained, tmp_path):
    last = table(trained / "out").iloc[-1]
    rows = [(f"a{n}", *row) for n, row in enumerate(SAMPLE.to_numpy()[::10])]
    rows += [("x", last.text1, last.text2, 1), ("y", last.text2, last.text1, 1), ("z", "", "a", 0)]
    source = write_csv(tmp_path / "in.csv", ("id", *SAMPLE.columns), *rows)
    output = tmp_path / "out"
    job(
        *("score", "--input", source, "--model", trained / "out/model", "--output", output),
        *("--cache", trained / "cache", "--submission", "--id", "id", "--explain"),
    )
    pairs = table(output)
    np.testing.assert_allclose(pairs.probability[6:8], last.probability, atol=1e-6)
    assert (pairs.unmatched1[6], pairs.unmatched2[6]) == ("temprano", "pronto")
    assert record(output)["texts"].items() >= {"translated": 0, "encoded": 0}.items()
    lines = (output / "submission.txt").read_text().splitlines()
    assert lines[0] == '"ParaphraseIdentification"\t"a0"\t"P"'
    assert lines[8:] == ['"ParaphraseIdentification"\t"z"\t"NP"']
    assert "Precision-recall curve" in (output / "report.html").read_text()


@pytest.mark.parametrize("option", ["--translator=none", "--precision=float32", "--encoder=other"])
def test_a_model_owns_its_settings(job, trained, tmp_path, option):
    arguments = "--dataset", "sample", "--model", trained / "out", "--output", tmp_path / "out"
    assert "conflicts with the model" in job("score", *arguments, option, status=2)


def test_an_online_translator_that_fails(job, service, tmp_path, monkeypatch):
    monkeypatch.setenv("LIBRE_API_KEY", "s3cret")
    source = write_csv(tmp_path / "in.csv", SAMPLE.columns, *SAMPLE.to_numpy()[15:45])
    arguments = (
        *("spanish_voting", "--input", source, "--output", tmp_path / "out", "--features", "words"),
        *("--translator", "libre", "--translator-url", service.url, "--translator-rate", 1000),
        *("--cache", tmp_path / "cache"),
    )
    service.fault = lambda _: 500 if len(service.asked) > 130 else None
    assert "it answers HTTP 500" in job(*arguments, status=2)
    assert len(service.asked) < 180

    service.asked.clear()
    service.fault = lambda query: (
        500 if query["q"] == SAMPLE.text1[20] and query["target"] == "fr" else None
    )
    said = job(*arguments)
    assert {query["q"] for query in service.asked if query["target"] == "en"} == {"Buenos días."}
    pairs = table(tmp_path / "out")
    assert pairs.status.value_counts().to_dict() == {"ok": 29, "translation_failed": 1}
    assert np.isnan(pairs.probability[5])
    assert "s3cret" not in said + str(snapshot(tmp_path))

    service.asked.clear()
    scoring = (
        "score",
        "--input",
        source,
        "--model",
        tmp_path / "out/model",
        "--output",
        tmp_path / "s",
    )
    assert "add --translator libre" in job(*scoring, "--translator-url", service.url, status=2)
    assert not service.asked


def test_english_translations_are_compared_with_an_english_pipeline(job, trained, tmp_path):
    import spacy

    nlp = spacy.blank("en")
    for number, word in enumerate(["market", "train", "the", "of"]):
        nlp.vocab.set_vector(word, np.eye(4, dtype=np.float32)[number])
    nlp.to_disk(tmp_path / "english")
    assert json.loads((tmp_path / "english/meta.json").read_text())["vectors"]["width"] == 4
    job(
        *("spanish_voting", "--input", trained / "in.csv", "--cache", trained / "cache"),
        *("--features", "encoder", "--english-spacy-model", tmp_path / "english"),
        *("--output", tmp_path / "out"),
    )
    assert table(tmp_path / "out").english_spacy[0] > 0.5


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (SAMPLE[:30], [], "one class only"),
        (SAMPLE[25:35], [], "too few labelled rows"),
        (SAMPLE.sample(50_001, replace=True, random_state=0), [], "limit of 50,000"),
        (SAMPLE, ["--features", "wrods"], "no family wrods"),
        (SAMPLE, ["--features", "spacy", "--spacy-model", "es_none"], "spacy download es_none"),
    ],
)
def test_mistakes_stop_before_the_costly_work(job, tmp_path, rows, options, message):
    rows.to_csv(tmp_path / "in.csv", index=False)
    arguments = "--input", tmp_path / "in.csv", "--output", tmp_path / "out", "--translator", "none"
    said = job("spanish_voting", *arguments, "--features", "words", *options, status=2)
    assert message in said
    assert "encode" not in said.replace("encoder,", "")
