"""Every job and call on each supported Spark, against the Spark of `constraints.txt`."""

import sys
from functools import cache

import pytest

from paraspark.cli.main import run_job
from paraspark.run.datasets import SAMPLES
from tests.cluster.asking import assert_same_tables, driver
from tests.portability import calls
from tests.portability.connect import connected
from tests.portability.s3 import oldest_spark
from tests.support import BIN, ROOT, record

pytestmark = pytest.mark.usefixtures("spark", "encoder", "judge", "apertium", "spanish_pipeline")
JOBS = {
    "arabic_kmeans": ("--input", SAMPLES / "arabic.csv"),
    "spanish_voting": ("--input", SAMPLES / "spanish.csv"),
    "train": ("--input", SAMPLES / "spanish.csv", "--effort", "fast"),
    "score": ("--input", SAMPLES / "spanish.csv", "--explain"),
    "mine": ("--input", SAMPLES / "corpus.txt"),
    **dict.fromkeys(("match", "leaks"), ("--dataset=sample",)),
    "topics": ("--dataset=sample", "--date=date"),
}


def variables(version):
    home = oldest_spark() if version == "3.5" else ROOT / f".venv/spark-{version}/pyspark"
    libraries = ":".join(map(str, sorted(home.glob("python/lib/*.zip"))))
    return {"SPARK_HOME": str(home), "PYTHONPATH": libraries}


@pytest.fixture(scope="module")
def expected(spark, tmp_path_factory):
    @cache
    def expected(work):
        folder = tmp_path_factory.mktemp("expected") / "out"
        if callable(work):
            return calls.as_json(work, str(folder), spark)
        assert run_job(work, [*map(str, JOBS[work]), f"--output={folder}"]) == 0
        return folder

    return expected


@pytest.fixture(scope="module", params=["3.5", "4.0", "4.1"])
def classic(request, tmp_path_factory):
    command = BIN / "spark-submit", "--master=local[2]", "--conf", "spark.sql.shuffle.partitions=2"
    own = variables(request.param) | {"PYSPARK_PYTHON": sys.executable}
    with driver(command, tmp_path_factory.mktemp("classic"), **own) as ask:
        ask.version = request.param
        yield ask


@pytest.mark.parametrize("name", JOBS)
def test_a_job(classic, expected, tmp_path, name):
    assert classic(name, *JOBS[name], "--output", tmp_path) == 0
    assert record(tmp_path)["versions"]["pyspark"].startswith(classic.version)
    assert_same_tables(expected(name), tmp_path)


@pytest.mark.parametrize("call", calls.CALLS + calls.MORE_CALLS)
def test_a_call(classic, expected, tmp_path, call):
    calls.assert_alike(expected(call), classic("call", calls.sent(call, tmp_path / "out")))


@pytest.fixture(scope="module", params=["4.0", "newest"])
def connect(request, tmp_path_factory):
    own = {} if request.param == "newest" else variables(request.param)
    with connected(tmp_path_factory.mktemp("connect"), **own) as ask:
        yield ask


@pytest.mark.parametrize("call", calls.CALLS + calls.MORE_CALLS)
def test_a_call_over_connect(connect, expected, tmp_path, call):
    calls.assert_alike(expected(call), connect("call", calls.sent(call, tmp_path / "out")))
