import csv
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics.pairwise import cosine_similarity

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
# A short run spends more time in Java's optimising compiler than that saves. K-means on real data
# is the exception, and gets slow without it.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


def require(condition, reason):
    """Skip without it, except in CI, where everything must be there."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def activated(**extra):
    """The environment of a shell in which the virtual environment is active."""
    dropped = ("PYSPARK_PYTHON", "PYSPARK_SUBMIT_ARGS")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    return inherited | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | extra


def java_within(temporary):
    """A Java that is killed leaves its temporary files, with a gigabyte of models."""
    return {"SPARK_SUBMIT_OPTS": f"{QUICK_JVM} -Djava.io.tmpdir={temporary}"}


def run(*command, cwd=ROOT, status=0, **environment):
    """A whole process, and all that it printed."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=activated(**environment),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def write_csv(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def table(output, name="pairs"):
    return pd.read_parquet(output / name)


def record(output, name="run"):
    return json.loads((output / f"{name}.json").read_text())


def snapshot(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@contextmanager
def loopback(handler):
    """The URL of an HTTP server on 127.0.0.1."""
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def blobs(count, dimensions=32):
    """Seeded unit vectors, about ten around each of many points."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(count // 10 + 1, dimensions))
    vectors = random.choice(centres, count) + 0.45 * random.normal(size=(count, dimensions))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def brute_force(vectors, count, similarity):
    """(query, neighbour) for each vector's best `count` others from `similarity` up."""
    cosines = cosine_similarity(vectors.astype(float))
    np.fill_diagonal(cosines, -2)
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    return {
        (q, m) for q, own in enumerate(best.tolist()) for m in own if cosines[q, m] >= similarity
    }


def is_at_work(pid):
    """A killed process takes a moment to end, and is then a zombie until it is waited for."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition, seconds=300):
    """Its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


@contextmanager
def process_group(command, log, **options):
    """A process that is killed at the end, with all that it started."""
    with log.open("w") as file:
        process = psutil.Popen(
            list(map(str, command)), stdout=file, stderr=file, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            for child in process.children(recursive=True):  # Spark's Python has its own group.
                with suppress(psutil.Error):
                    child.kill()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def busy_worker(jvm, cache):
    """One of a JVM's Python workers, once it is at work on encoding for an empty `cache`."""
    wait_for(lambda: list(cache.glob("embeddings/*/*/*/_temporary")))
    started = {}

    def busy():
        for process in jvm.children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # Also a zombie, which an earlier test may leave.
                if "pyspark.daemon" in process.cmdline() and process.parent() != jvm:
                    seconds = process.cpu_times().user
                    # On a fast CPU, a warm worker's whole share takes under a second.
                    if seconds - started.setdefault(process, seconds) > 0.15:
                        return process

    return wait_for(busy, seconds=90)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
