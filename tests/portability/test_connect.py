"""The Python API against a real Spark Connect server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.portability.calls import CALLS, as_json, assert_alike, sent
from tests.portability.connect import connected

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("encoder", "network")]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("connect")) as ask:
        yield ask


@pytest.mark.parametrize("call", CALLS)
def test_each_call_gives_what_a_classic_session_gives(ask, spark, tmp_path, call):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, "call", sent(call, tmp_path / "there"))
        assert_alike(as_json(call, f"{tmp_path}/here", spark), answer.result())


def test_the_server_runs_the_code_that_the_client_sent(ask):
    assert "paraspark-code.zip" in ask("origins")["paraspark"]


def test_a_job_asks_for_a_classic_session(ask):
    assert ask("arabic_kmeans") == 2
    assert "arabic_kmeans needs a classic Spark session" in ask.log.read_text()
