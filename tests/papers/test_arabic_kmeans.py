import shutil
import sys

import pytest
from sklearn.metrics import f1_score

from paraspark.run.datasets import SAMPLES
from tests.support import record, run, snapshot, table, write_csv


@pytest.mark.slow
def test_the_first_revision_through_spark_submit(job, data, encoder, tmp_path):
    arguments = (
        "--input",
        data / "arabic-benchmark/benchmark-first-revision.csv",
        "--output",
        tmp_path,
    )
    assert "--encoding" in job("arabic_kmeans", *arguments, status=2)
    said = run(
        *("spark-submit", "jobs/arabic_kmeans.py", *arguments, "--encoding", "windows-1256"),
        *("--rating", "5_experts", "--scale", 0, 4, "--encoder"),
        SPARK_SUBMIT_OPTS="",
    )
    assert "2 rating(s) lie off the scale" in said
    assert " INFO " not in said
    results = record(tmp_path, "metrics")["results"]
    positives = {r["target"]: r["tp"] + r["fn"] for r in results if r["embedding"] == "encoder"}
    assert positives == {"paraphrase": 759, "similarity-majority": 865, "similarity-threshold": 730}
    paraphrase = {
        (r["embedding"], r["weighting"]): r for r in results if r["target"] == "paraphrase"
    }
    assert paraphrase["self-trained", "tfidf"]["f1"] > 0.79
    assert paraphrase["encoder", "none"]["mcc"] > 0.15
    pairs = table(tmp_path)
    assert len(pairs) == 3 * 1010
    for setting, rows in pairs[pairs.status == "ok"].groupby(["embedding", "weighting"]):
        expected = f1_score(rows.parahrase.str.strip() == "p", rows.cluster1 == rows.cluster2)
        assert paraphrase[setting]["f1"] == pytest.approx(expected)


@pytest.fixture(scope="module")
def from_the_wheel(tmp_path_factory):
    """What the installed command says and writes, on one core and outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder)
    (wheel,), site = folder.glob("*.whl"), folder / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    variables = {"PYTHONPATH": str(site), "MASTER": "local[1]"}
    said = run(site / "bin/paraspark", "arabic-kmeans", cwd=folder, **variables)
    (output,) = (folder / "output").iterdir()
    return said, output, site


@pytest.mark.slow
def test_the_wheel_runs_its_own_sample(from_the_wheel):
    said, output, site = from_the_wheel
    assert "bundled sample" in said
    assert "Always-yes F1" in said
    assert " INFO " not in said
    assert str(site) in record(output)["settings"]["input"]
    assert record(output)["rows"]["status"] == {"ok": 60}
    assert record(output)["clusterings"][0]["k"] == 60
    assert list(table(output).columns) == [
        *("text1", "text2", "label", "similar", "row", "embedding", "weighting", "cluster1"),
        *("cluster2", "same_cluster", "similarity", "edit", "status"),
    ]


@pytest.mark.slow
def test_two_cores_on_viewfs_give_the_clusters_of_one_beside_aravecs(
    job, mount, aravec, from_the_wheel
):
    shutil.copy(SAMPLES / "arabic.csv", mount)
    uri = "viewfs://test/data"
    job(
        *("arabic_kmeans", "--input", f"{uri}/arabic.csv", "--output", f"{uri}/kmeans"),
        *("--vectors", aravec[2], "--trust-pickle"),
    )
    for name in ("clusters", "pairs"):
        own = table(mount / "kmeans", name).query("embedding == 'self-trained'")
        alone = table(from_the_wheel[1], name)  # It has no nulls, which make pandas widen a type.
        assert own.reset_index(drop=True).astype(alone.dtypes).equals(alone)
    pretrained = table(mount / "kmeans").query("embedding != 'self-trained'")
    assert pretrained.weighting.value_counts().to_dict() == {"mean": 60, "tfidf": 60}
    assert pretrained.similarity.notna().mean() > 0.9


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
