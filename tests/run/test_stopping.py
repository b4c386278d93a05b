"""Signals to whole processes, and what killed runs leave behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from paraspark.core.machine import clear_abandoned_folders, temporary_folder
from tests.support import BIN, QUICK_JVM, ROOT, activated, is_at_work, process_group, wait_for

KILLED = """
import os, pathlib, sys
from paraspark.core.machine import claim, temporary_folder
held = [claim(pathlib.Path(folder)) for folder in sys.argv[1:]]
with temporary_folder() as folder:
    (folder / "copy").touch()
    os.kill(os.getpid(), 9)
"""
PUBLISHING = """
import os
from paraspark.core.stopping import on_stop, stopping_cleanly, uninterrupted
with stopping_cleanly(), on_stop(lambda: print("cleared", flush=True)):
    with uninterrupted():
        os.kill(os.getpid(), 15)
        print("published", flush=True)
    print("went on", flush=True)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "send", "number", "line"),
    [
        (
            (BIN / "paraspark", "score", "--engine=spark"),
            os.killpg,
            signal.SIGINT,
            "Stopped by Ctrl-C.",
        ),
        (
            (ROOT / "spark-submit.sh", "jobs/score.py"),
            os.kill,
            signal.SIGTERM,
            "Stopped by SIGTERM.",
        ),
    ],
    ids=["Ctrl-C to paraspark", "SIGTERM to spark-submit"],
)
def test_a_signal_gives_one_line_and_leaves_nothing(
    data, encoder, tmp_path, start, send, number, line
):
    (temporary := tmp_path / "tmp").mkdir()
    cache, log = tmp_path / "cache", tmp_path / "log"
    java = f"{QUICK_JVM} -Djava.io.tmpdir={temporary}"
    command = *start, "--no-classifier", "--input", data / "paws-wiki/pairs.tsv.gz"
    command += "--cache", cache, "--output", tmp_path / "out"
    with process_group(
        command,
        log,
        cwd=ROOT,
        env=activated(TMPDIR=str(temporary), SPARK_SUBMIT_OPTS=java),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # As at a terminal.
    ) as process:
        wait_for(lambda: list(cache.glob("embeddings/*/*/*/_temporary/*")))
        before, family = log.read_text(), process.children(recursive=True)
        assert sum(file.stat().st_size for file in temporary.rglob("*")) < 20e6  # No model.
        send(process.pid, number)
        assert process.wait(60) == 128 + number
        wait_for(lambda: not any(is_at_work(child.pid) for child in family), seconds=20)
    assert log.read_text().removeprefix(before) == f"{line}\n"
    since_reading = before[before.index(" s] read") :].splitlines()[1:]
    assert all(said.startswith(("[", "   ")) for said in since_reading), before
    assert not (tmp_path / "out").exists()
    assert not [*temporary.iterdir(), *cache.glob("*/*/*/*")]


def test_ctrl_c_in_process_gives_one_line_and_leaves_nothing(data, encoder, tmp_path):
    command = BIN / "paraspark", "score", "--input", data / "paws-wiki/pairs.tsv.gz"
    with process_group(
        [*command, "--output", tmp_path / "out"],
        log := tmp_path / "log",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: "The model will read" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert log.read_text().endswith(".\nStopped by Ctrl-C.\n")
    assert not (tmp_path / "out").exists()


def test_a_stop_waits_for_publishing():
    done = subprocess.run([sys.executable, "-c", PUBLISHING], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (143, "published\ncleared\n")


def test_only_a_dead_runs_temporary_folder_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    subprocess.run([sys.executable, "-c", KILLED], env=activated(TMPDIR=str(tmp_path)))
    assert list(tmp_path.rglob("copy"))
    (tmp_path / "paraspark-notes").mkdir()
    with temporary_folder() as alive:
        clear_abandoned_folders()
        assert set(tmp_path.iterdir()) == {alive.parent, tmp_path / "paraspark-notes"}


def test_a_shipped_folder_has_copies_only_where_the_next_run_looks(spark, tmp_path, monkeypatch):
    from paraspark.engine.spark import shipping

    monkeypatch.setattr(shipping, "is_local", lambda _: False)
    (tmp_path / "weights").touch()
    shipped = shipping.ship_folder(spark, tmp_path, key=f"test-{os.getpid()}")
    assert (shipped.path() / "weights").exists()
    assert not list(shipped.path().parents[2].glob(f"spark-*/{shipped.name}"))


def test_only_a_dead_runs_shipped_files_are_cleared(spark, tmp_path, monkeypatch):
    from paraspark.engine.spark import shipping

    for run in ("dead", "alive"):
        for name in ("paraspark-outbox/a.zip", "paraspark-encoder.zip/model.bin", "users.jar"):
            (file := tmp_path / f"spark-{run}/userFiles-1/{name}").parent.mkdir(
                parents=True, exist_ok=True
            )
            file.touch()
    outbox = tmp_path / "spark-dead/userFiles-1/paraspark-outbox"
    subprocess.run([sys.executable, "-c", KILLED, outbox], env=activated(TMPDIR=str(tmp_path)))
    own = Path(shipping.SparkFiles.getRootDirectory())
    assert (own.parent.name[:6], own.name[:10]) == ("spark-", "userFiles-")
    held = shipping.claim(tmp_path / "spark-alive/userFiles-1/paraspark-outbox")
    monkeypatch.setattr(
        shipping.SparkFiles, "getRootDirectory", lambda: tmp_path / "spark-new/files"
    )
    shipping.clear_after_dead_runs(spark)
    held.release()
    assert [file.name for file in outbox.parent.iterdir()] == ["users.jar"]
    assert len(list(tmp_path.glob("spark-alive/*/*"))) == 3
