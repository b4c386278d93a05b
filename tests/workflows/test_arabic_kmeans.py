import shutil

import pytest
from sklearn.metrics import f1_score

from paraspark.datasets import SAMPLES
from tests.support import record, run, snapshot, table, write_csv


def test_the_first_revision_with_every_kind_of_vector(job, data, aravec, encoder, tmp_path):
    arguments = (
        "--input",
        data / "arabic-benchmark/benchmark-first-revision.csv",
        "--output",
        tmp_path,
    )
    assert "--encoding" in job("arabic_kmeans", *arguments, status=2)
    said = run(
        *("spark-submit", "jobs/arabic_kmeans.py", *arguments, "--encoding", "windows-1256"),
        *("--rating", "5_experts", "--scale", 0, 4),
        *("--encoder", "--vectors", aravec[2], "--trust-pickle"),
        SPARK_SUBMIT_OPTS="",
    )
    assert "2 rating(s) lie off the scale" in said
    results = record(tmp_path, "metrics")["results"]
    positives = {r["target"]: r["tp"] + r["fn"] for r in results if r["embedding"] == "encoder"}
    assert positives == {"paraphrase": 759, "similarity-majority": 865, "similarity-threshold": 730}
    paraphrase = {
        (r["embedding"], r["weighting"]): r for r in results if r["target"] == "paraphrase"
    }
    assert paraphrase["self-trained", "tfidf"]["f1"] > 0.79
    assert paraphrase["encoder", "none"]["mcc"] > 0.15
    pairs = table(tmp_path)
    assert len(pairs) == 5 * 1010
    for setting, rows in pairs[pairs.status == "ok"].groupby(["embedding", "weighting"]):
        expected = f1_score(rows.parahrase.str.strip() == "p", rows.cluster1 == rows.cluster2)
        assert paraphrase[setting]["f1"] == pytest.approx(expected)


def test_spark_submit_on_one_core_gives_the_clusters_of_two_on_viewfs(job, mount, tmp_path):
    said = run(
        *("spark-submit", "--master", "local[1]", "jobs/arabic_kmeans.py"),
        *("--dataset", "sample", "--output", tmp_path),
    )
    assert "Always-yes F1" in said
    assert " INFO " not in said
    shutil.copy(SAMPLES / "arabic.csv", mount)
    uri = "viewfs://test/data"
    job("arabic_kmeans", "--input", f"{uri}/arabic.csv", "--output", f"{uri}/kmeans")
    assert table(mount / "kmeans", "clusters").equals(table(tmp_path, "clusters"))
    assert table(mount / "kmeans").equals(table(tmp_path))
    assert list(table(tmp_path).columns) == [
        *("text1", "text2", "label", "similar", "row", "embedding", "weighting", "cluster1"),
        *("cluster2", "same_cluster", "similarity", "edit", "status"),
    ]
    assert record(tmp_path)["clusterings"][0]["k"] == 60


def test_odd_rows_keep_their_place_and_later_failures_leave_the_output_alone(job, tmp_path):
    rows = [
        ("ذهب الولد", "الولد ذهب"),
        ("جاء زيد", "جاء"),
        ("نام", "قام"),
        (" ", "x"),
        ("؟!", "جاء"),
    ]
    source = write_csv(tmp_path / "in.csv", ("text1", "text2"), *rows)
    output = tmp_path / "out"
    arguments = "arabic_kmeans", "--input", source, "--output", output
    job(*arguments)
    pairs = table(output).query("weighting == 'mean'")
    assert list(pairs.status) == ["ok", "ok", "ok", "empty_text", "no_known_words"]
    assert list(pairs.edit[:3]) == ["permutation", "deletion", "replacement"]
    assert pairs.same_cluster.iloc[0]
    assert pairs.similarity.isna().tolist() == [False, False, False, True, True]
    assert not (output / "metrics.json").exists()

    before = snapshot(output)
    assert "--overwrite" in job(*arguments, status=2)
    assert "Nothing to do" in job(*arguments, "--skip-finished")
    assert "other input or settings" in job(*arguments, "--skip-finished", "--seed", 1, status=2)
    assert "2 of 5 rows" in job(*arguments, "--overwrite", "--max-unscored", 0.2, status=2)
    assert snapshot(output) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "no/such.csv"], "There is no file or folder"),
        (["--dataset", "sample", "--text1", "frase"], 'no column "frase"'),
        (["--dataset", "sample", "--label", "text1"], "unknown label"),
        (["--dataset", "sample", "--k", 121], "more than the input's 120 sentences"),
        (["--dataset", "sample", "--vectors", "no/such.vec"], "there is no file"),
    ],
)
def test_mistakes_leave_nothing_behind(job, tmp_path, arguments, message):
    assert message in job("arabic_kmeans", *arguments, "--output", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_too_many_sentences_for_the_papers_k(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("text1", "text2"), *[("a", "b")] * 5001)
    said = job("arabic_kmeans", "--input", source, "--output", tmp_path / "out", status=2)
    assert "--k" in said
    assert "word2vec" not in said


def test_an_output_that_holds_the_input_is_refused(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("text1", "text2"), ("a", "b"))
    said = job("arabic_kmeans", "--input", source, "--output", tmp_path, "--overwrite", status=2)
    assert "which this run needs" in said
    assert list(tmp_path.iterdir()) == [source]
