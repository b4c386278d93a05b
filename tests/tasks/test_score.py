import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import paraspark
from paraspark.model.encoder.runtime import Int8Encoder
from tests.support import record, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")
ROWS = [
    ("007", "El gato duerme.", "El gato está dormido."),
    ("008", "ذهب الولد إلى المدرسة.", "El gato duerme."),
    ("009", "", "sola"),
    ("010", "x" * 100_001, "corta"),
    ("011", "palabra " * 200, "palabra"),
]


def test_similarity_alone_with_a_cache_on_viewfs(job, encoder, mount, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("id", "text1", "text2"), *ROWS)
    arguments = "score", "--no-classifier", "--input", source, "--cache", "viewfs://test/data/cache"
    job(*arguments, "--output", tmp_path / "cold")
    pairs = table(tmp_path / "cold")
    assert list(pairs.columns) == [
        *("id", "text1", "text2", "row", "similarity", "probability", "is_paraphrase"),
        *("edit", "truncated", "status", "relation", "decided_by", "request_probability"),
    ]
    assert [tuple(row) for row in pairs[["id", "text1", "text2"]].to_numpy()] == ROWS
    assert list(pairs.status) == ["ok", "ok", "empty_text", "too_long", "ok"]
    assert list(pairs.truncated) == [False, False, None, None, True]
    vectors, _ = Int8Encoder(encoder.folder, threads=1).encode(ROWS[0][1:])
    assert pairs.similarity[0] == pytest.approx(np.dot(*vectors), abs=1e-6)
    assert list(pairs.similarity.isna()) == [False, False, True, True, False]
    assert record(tmp_path / "cold")["texts"] == {"distinct": 5, "encoded": 5, "cached_pairs": 0}

    write_csv(source, ("id", "text1", "text2"), *ROWS, ("012", "El gato duerme.", "Algo nuevo."))
    job(*arguments, "--output", tmp_path / "warm")
    assert record(tmp_path / "warm")["texts"] == {"distinct": 2, "encoded": 1, "cached_pairs": 5}
    assert table(tmp_path / "warm").head(5).equals(pairs)
    assert (mount / "cache/embeddings/v1" / encoder.key).is_dir()


@pytest.mark.usefixtures("network")
def test_a_cached_result_is_never_that_of_other_options_or_texts(tmp_path):
    pairs = [("Take 5 mg.", "Take 6 mg."), ("We moved.", "We moved in March."), (None, "a")]
    pairs += [pair[::-1] for pair in pairs] + pairs
    options = {"mask": True}, {"threshold": 0}, {"explain": True}, {"effort": "thorough"}
    for own in ({}, *options, {"no_classifier": True}, {}):
        cached = paraspark.score(pairs, cache=tmp_path, **own)
        pd.testing.assert_frame_equal(cached, paraspark.score(pairs, **own), check_exact=True)


@pytest.mark.usefixtures("network")
def test_few_pairs_take_one_step_on_spark_and_the_report_shows_them(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("id", "text1", "text2"), *ROWS)
    for engine in ("local", "spark"):
        job(
            "score",
            "--input",
            source,
            "--explain",
            f"--engine={engine}",
            "--output",
            tmp_path / engine,
        )
    assert table(tmp_path / "spark").equals(table(tmp_path / "local"))
    assert record(tmp_path / "spark")["texts"] == record(tmp_path / "local")["texts"]
    assert "encode" not in record(tmp_path / "spark")["seconds"]
    page = (tmp_path / "spark/report.html").read_text()
    assert "<mark>dormido</mark>" in page
    assert "They say the same thing" in page


def test_ratings_in_float32(job, data, tmp_path):
    rated = pd.read_csv(data / "stsb/stsb-es-dev.csv", header=None)[::25]
    rated.to_csv(tmp_path / "in.csv.gz", header=False, index=False)
    said = job(
        *("score", "--no-classifier", "--input", tmp_path / "in.csv.gz", "--no-header"),
        *("--rating", 3, "--precision", "float32", "--output", tmp_path / "out"),
    )
    assert "runs through sentence-transformers" in said
    expected = spearmanr(table(tmp_path / "out").similarity, rated[2])[0]
    assert record(tmp_path / "out", "metrics")["similarity"]["spearman"] == pytest.approx(expected)
    assert expected > 0.7


def test_a_header_and_no_rows_gives_an_empty_finished_result(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("text1", "text2", "label"))
    job("score", "--input", source, "--output", tmp_path / "out")
    assert record(tmp_path / "out")["rows"] == {"in": 0, "rejected": 0, "out": 0, "status": {}}
    assert "probability" in table(tmp_path / "out").columns
