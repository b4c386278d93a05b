"""The Python API against a real Spark Connect server."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.cluster.asking import driver
from tests.portability.calls import CALLS, assert_alike, sent
from tests.portability.s3 import as_options
from tests.support import BIN, activated, free_port, process_group, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("encoder", "judge")]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("connect"), free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
        "spark.log.level": "ERROR",
    }
    server = [BIN / "spark-submit", "--master=local[2]", *as_options(settings), "--class"]
    server += ["org.apache.spark.sql.connect.service.SparkConnectServer"]

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    variables = activated(PYSPARK_PYTHON=sys.executable)
    with process_group(server, folder / "server.log", env=variables, cwd=folder):
        wait_for(is_up)
        with driver([sys.executable], folder, SPARK_REMOTE=f"sc://127.0.0.1:{port}") as ask:
            yield ask


@pytest.mark.parametrize("call", CALLS)
def test_each_call_gives_what_a_classic_session_gives(ask, spark, tmp_path, call):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, "call", sent(call, tmp_path / "there"))
        assert_alike(call, tmp_path / "here", spark, answer.result)


def test_the_server_runs_the_code_that_the_client_sent(ask):
    assert "paraspark-code.zip" in ask("origins")["paraspark"]


def test_a_job_asks_for_a_classic_session(ask):
    assert ask("arabic_kmeans") == 2
    assert "arabic_kmeans needs a classic Spark session" in ask.log.read_text()
