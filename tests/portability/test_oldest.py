"""Spark 3.5 and the oldest libraries, in the small install, with no hub, and all files on S3."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import pandas as pd
import pytest

import paraspark
from paraspark.run.datasets import SAMPLES
from tests.cluster.asking import assert_same_tables, driver
from tests.portability.s3 import OLDEST, as_options, bucket, oldest_spark
from tests.support import ROOT, loopback, record, run, table

pytestmark = pytest.mark.slow
URI = "s3a://data"
TRAINED = ROOT / "tests/fixtures/format-2/train"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with bucket(tmp_path_factory.mktemp("s3")) as running:
        running.put(SAMPLES, "in")
        running.put(TRAINED, "trained")
        yield running


@pytest.fixture(scope="module")
def ask(s3, tmp_path_factory):
    folder, asked = tmp_path_factory.mktemp("oldest"), []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(503)

        do_HEAD = do_GET

    (folder / "gensim").mkdir()
    python = str(OLDEST / "bin/python")
    command = [oldest_spark() / "bin/spark-submit", "--master=local[2]"]
    command += as_options(s3.settings() | {"spark.sql.shuffle.partitions": 2})
    with loopback(Hub) as hub:
        variables = {
            "HF_ENDPOINT": hub,
            "SPARK_HOME": str(oldest_spark()),
            "PYSPARK_PYTHON": python,
        }
        variables |= dict.fromkeys(("HF_HOME", "PARASPARK_HOME"), str(folder / "empty"))
        with driver(command, folder, PYTHONPATH=f"{ROOT}:{folder}/gensim", **variables) as ask:
            yield ask
    assert not asked


def test_pip_knows_of_no_spark_there():
    """As on Databricks, where one that pip installed would hide the runtime's own."""
    assert not list(oldest_spark().parent.glob("pyspark*-info"))


def test_score_from_a_stored_model_with_a_cache_that_is_then_pruned(ask, s3, fetched, tmp_path):
    def score(name, *more):
        options = "--model", f"{URI}/trained", "--models", fetched, "--cache", f"{URI}/cache"
        assert (
            ask("score", "--input", f"{URI}/in/{name}", *options, "--output", f"{URI}/o", *more)
            == 0
        )
        return s3.get("o", tmp_path / str(time.time()))

    scored = score("spanish.csv")
    assert record(scored)["versions"]["pyspark"].startswith("3.5")
    found = table(scored)
    expected = paraspark.score(pd.read_csv(SAMPLES / "spanish.csv"), model=TRAINED)
    results = list(found.columns[found.columns.get_loc("row") + 1 :])
    pd.testing.assert_frame_equal(found[results], expected[results], check_dtype=False, atol=1e-6)
    assert record(score("spanish.csv", "--skip-finished")) == record(scored)

    # This uses the vectors again, and not the verdicts.
    unused_from = time.time()
    time.sleep(2)
    again = score("spanish.csv", "--overwrite", "--effort=fast", "--output-format=jsonl")
    assert record(again)["texts"]["encoded"] == 0
    visible = [name for name in s3.names("o") if not name.startswith(".")]
    assert visible == sorted([*record(again)["files"], "run.json"])
    days = (time.time() - unused_from) / 86_400
    assert ask("prune_cache", "--cache", f"{URI}/cache", "--unused-days", days) == 0
    assert {name.split("/")[0] for name in s3.names("cache")} == {"embeddings", "results"}
    assert not any(ask("origins")[name] for name in ("torch", "spacy"))


def test_mine_into_a_store_whose_last_writer_was_killed(ask, s3, job, fetched, tmp_path):
    texts = pd.read_csv(SAMPLES / "corpus.txt", sep="\t", names=["text"])
    texts.to_csv(source := tmp_path / "corpus.csv", index_label="id")
    (lease := tmp_path / "lease").write_text(json.dumps({"machine": "elsewhere", "pid": 1}))
    s3.put(lease, "store/.paraspark/lease-1")
    ask("shorten_leases")
    arguments = "mine", "--input", source, "--id=id", "--models", fetched
    with ThreadPoolExecutor() as pool:
        status = pool.submit(ask, *arguments, "--store", f"{URI}/store", "--output", f"{URI}/mined")
        job(*arguments, "--store", tmp_path / "store", "--output", tmp_path / "here")
        assert status.result() == 0
    assert "A run on another machine holds s3a://data/store" in ask.log.read_text()
    assert_same_tables(tmp_path / "here", s3.get("mined", tmp_path / "there"), atol=1e-6)
    assert {name.split("/")[0] for name in s3.names("store")} == {
        "segments",
        "store-000000001.json",
    }


def test_the_arabic_study_once_it_has_gensim(ask, s3, job, tmp_path):
    for package in (OLDEST / "gensim").iterdir():
        (ask.log.parent / "gensim" / package.name).symlink_to(package)
    with ThreadPoolExecutor() as pool:
        there = "--input", f"{URI}/in/arabic.csv", "--output", f"{URI}/study"
        status = pool.submit(ask, "arabic_kmeans", *there)
        job("arabic_kmeans", "--input", SAMPLES / "arabic.csv", "--output", tmp_path / "here")
        assert status.result() == 0
    assert_same_tables(tmp_path / "here", s3.get("study", tmp_path / "there"), atol=1e-6)


@pytest.mark.usefixtures("encoder")
def test_the_command_uses_the_spark_in_spark_home(tmp_path):
    arguments = (
        "--dataset=sample",
        "--engine=spark",
        "--no-classifier",
        "--output",
        tmp_path / "out",
    )
    run("paraspark", "score", *arguments, SPARK_HOME=str(oldest_spark()))
    assert record(tmp_path / "out")["versions"]["pyspark"].startswith("3.5")
