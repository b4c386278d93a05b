"""Talks to `driver.py`, in another Spark or another Python."""

import socket
import tempfile
from contextlib import contextmanager
from multiprocessing.connection import Connection

import pandas as pd
import pytest

from tests.support import ROOT, activated, java_within, process_group, table, wait_for

TABLES = "pairs", "clusters", "groups", "matches", "topics", "rows", "weeks", "leaks"


@contextmanager
def driver(command, folder, **variables):
    """A function that takes a job and its arguments, and gives its status. All that the driver
    prints is in its `log`."""

    def answers():
        return ask.log.read_bytes().count(b"(answered)")

    def ask(*words):
        before = answers()
        connection.send([word if isinstance(word, bytes) else str(word) for word in words])
        try:
            assert connection.poll(900)
            answer = connection.recv()
        except (AssertionError, EOFError):
            pytest.fail(ask.log.read_text()[-20_000:])
        wait_for(lambda: answers() > before, seconds=60)  # The log comes later, through pipes.
        if isinstance(answer, Exception):
            raise answer
        return answer

    ask.log = folder / "log"
    with tempfile.TemporaryDirectory() as short:  # A socket's path has a low limit.
        command = [*command, ROOT / "tests/cluster/driver.py", address := f"{short}/socket"]
        environment = activated(**variables) | java_within(short)
        with (
            socket.create_server(address, family=socket.AF_UNIX) as server,
            process_group(command, ask.log, env=environment, cwd=folder) as process,
            Connection(_accept(server, process, ask.log).detach()) as connection,
        ):
            yield ask


def _accept(server, process, log):
    server.settimeout(1)
    while process.poll() is None:
        try:
            return server.accept()[0]
        except TimeoutError:
            continue
    pytest.fail(log.read_text()[-20_000:])


def assert_same_tables(first, second, atol=1e-9):
    names = [name for name in TABLES if (first / name).exists()]
    assert names
    for name in names:
        assert len(table(first, name)) > 5
        pd.testing.assert_frame_equal(table(first, name), table(second, name), atol=atol)
