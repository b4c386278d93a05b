import json
import os
import subprocess
import threading
import time

import pytest

from paraspark.cli.main import JOBS
from paraspark.cli.parsing import parse
from paraspark.core import lease
from paraspark.core.errors import UserError
from paraspark.core.storage import Storage
from paraspark.run.fingerprint import Fingerprint
from paraspark.run.output import OutputFolder
from tests.support import record, snapshot


@pytest.fixture
def publish(storage, tmp_path):
    def publish(content, *names):
        output = OutputFolder(storage, str(tmp_path / "out"))
        with output.writing():
            for name in names:
                storage.write_text(f"{output.draft}/{name}", content)
            output.publish({"paraspark": content})

    return publish


def visible(folder):
    files = {str(name): text for name, text in snapshot(folder).items() if text}
    return {name: text for name, text in files.items() if not name.startswith((".", "run."))}


def test_publishing_replaces_all_of_the_earlier_run(publish, tmp_path):
    publish("old", "pairs/a", "rejected/a", "metrics.json")
    publish("new", "pairs/b")
    assert visible(tmp_path / "out") == {"pairs/b": b"new"}
    assert not (tmp_path / "out/rejected").exists()


@pytest.mark.parametrize("moves", range(3))
def test_a_crash_while_publishing_is_plainly_unfinished_and_can_be_rerun(
    publish, storage, tmp_path, monkeypatch, moves
):
    publish("old", "pairs/a", "report.html")
    move, done = storage.move_file, []

    def failing(source, target):
        if len(done) == moves:
            raise OSError("No space left on device")
        done.append(move(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(storage, "move_file", failing)
        with pytest.raises(OSError, match="No space"):
            publish("new", "pairs/b", "report.html")
    assert not (tmp_path / "out/run.json").exists()
    assert b"old" not in visible(tmp_path / "out").values()
    publish("again", "pairs/c")
    assert visible(tmp_path / "out") == {"pairs/c": b"again"}


@pytest.mark.parametrize("name", ["notes.txt", "pairs/mine.csv"])
def test_other_peoples_files_are_never_deleted(publish, tmp_path, name):
    publish("old", "pairs/a")
    (tmp_path / "out" / name).write_text("precious")
    before = snapshot(tmp_path / "out")
    with pytest.raises(UserError, match=f"did not write \\({name}\\)"):
        publish("new", "pairs/b")
    assert snapshot(tmp_path / "out") == before


def test_one_writer_at_a_time(publish, storage, tmp_path):
    with OutputFolder(storage, str(tmp_path / "out")).writing():  # noqa: SIM117
        with pytest.raises(UserError, match="Another run is writing"):
            publish("second", "pairs/a")
    publish("third", "pairs/a")
    assert record(tmp_path / "out")["paraspark"] == "third"


@pytest.mark.parametrize("machine", ["here", "elsewhere"])
def test_a_dead_writers_lease_and_staging_are_cleared(publish, tmp_path, machine):
    private = tmp_path / "out/.paraspark"
    (private / "staging-1").mkdir(parents=True)
    with subprocess.Popen(["true"]) as ended:
        holder = {"machine": lease._machine() if machine == "here" else machine, "pid": ended.pid}
    (private / "lease-1").write_text(json.dumps(holder))
    os.utime(private / "lease-1", (time.time() - lease.EXPIRY_SECONDS + 2,) * 2)
    publish("new", "pairs/a")
    assert [path.name[:6] for path in private.iterdir()] == ["files-"]


def test_a_lease_that_another_machine_renews_is_not_taken(publish, tmp_path):
    (held := tmp_path / "out/.paraspark/lease-1").parent.mkdir(parents=True)
    held.write_text(json.dumps({"machine": "elsewhere", "pid": 1}))
    os.utime(held, (time.time() - 60,) * 2)
    threading.Timer(3, held.touch).start()
    with pytest.raises(UserError, match="Another run is writing"):
        publish("new", "pairs/a")
    assert list(held.parent.iterdir()) == [held]


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("train", "--judge"),
        ("score", "--spacy-model"),
        ("score", "--english-spacy-model"),
        ("score", "--encoder"),
    ],
)
def test_a_changed_model_folder_is_another_run(tmp_path, name, option):
    job, prints = parse(JOBS[name], [option, str(tmp_path)]), set()
    for weights in "ab":
        (tmp_path / "weights").write_text(weights)
        prints.add(str(Fingerprint.of(job, [], Storage())))
    assert len(prints) == 2
