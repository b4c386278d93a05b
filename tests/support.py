import csv
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def require(condition, reason):
    """Skip without it, except in CI, where everything must be there."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def activated(**extra):
    """The environment of a shell in which the virtual environment is active."""
    dropped = ("PYSPARK_PYTHON", "PYSPARK_SUBMIT_ARGS")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    return inherited | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | extra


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
