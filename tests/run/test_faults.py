"""Faults on a local master. Those of a cluster are in tests/cluster."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from paraspark.engine.spark.engine import SparkEngine
from paraspark.io.writer import Writer
from paraspark.run.output import OutputFolder
from tests.support import (
    ROOT,
    activated,
    busy_worker,
    process_group,
    record,
    require,
    run,
    snapshot,
    table,
    wait_for,
    write_csv,
)


@pytest.fixture(scope="module")
def earlier_run(spark, undisturbed, tmp_path_factory):
    from paraspark.cli.main import run_job

    folder = tmp_path_factory.mktemp("earlier")
    source = write_csv(folder / "in.csv", ("text1", "text2"), ("ayer", "anoche"))
    assert run_job("score", ["--no-classifier", f"--input={source}", f"--output={folder}/o"]) == 0
    return folder / "o"


@pytest.fixture
def output(earlier_run, tmp_path):
    return shutil.copytree(earlier_run, tmp_path / "out")


@pytest.fixture
def overwrite(undisturbed, output):
    return *undisturbed.arguments, "--cache", undisturbed.cache, "--output", output, "--overwrite"


def with_engine(job, engine, *arguments, **more):
    return job(*arguments, f"--engine={engine.name}", **more)


def published(output):
    return {name: own for name, own in snapshot(output).items() if name.parts[0] != ".paraspark"}


def assert_complete_from_the_cache(output, undisturbed):
    assert table(output).equals(undisturbed.pairs)
    assert record(output)["texts"]["encoded"] == 0
    assert not list(output.glob(".paraspark/staging-*"))


def test_a_python_worker_is_killed(job, spark, undisturbed, tmp_path):
    jvm = psutil.Process(spark.sparkContext._gateway.proc.pid)
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(lambda: busy_worker(jvm, tmp_path / "c").kill())
        said = job(*undisturbed.arguments, "--cache", tmp_path / "c", "--output", tmp_path / "out")
        killed.result()
    assert "A Python worker died" in said
    assert table(tmp_path / "out").equals(undisturbed.pairs)


@pytest.mark.slow
def test_the_driver_is_killed_while_writing(job, undisturbed, output, overwrite, tmp_path):
    before = published(output)
    command = "spark-submit", ROOT / "jobs/score.py", *overwrite[1:]
    with process_group(command, tmp_path / "log", env=activated()) as driver:
        wait_for(lambda: list(output.glob(".paraspark/staging-*/draft/pairs")))
        os.killpg(driver.pid, signal.SIGKILL)
    assert published(output) == before
    job(*overwrite)
    assert_complete_from_the_cache(output, undisturbed)


def test_the_disk_fills_while_writing_and_again_while_publishing(
    job, storage, engine, undisturbed, output, overwrite, monkeypatch
):
    kind, overwrite = type(storage), (overwrite[0], *overwrite[2:])
    job = partial(with_engine, job, engine)
    before, new_file, move_file = published(output), kind.new_file, kind.move_file

    def full_file(storage, path):
        return new_file(storage, "file:/dev/full" if "/draft/" in path else path)

    def full_at_last(storage, source, target):
        if target.endswith("report.html"):
            storage.write_text("file:/dev/full", "no room for its name")
        move_file(storage, source, target)

    with monkeypatch.context() as patch:
        patch.setattr(kind, "new_file", full_file)
        assert "a disk is full" in job(*overwrite, "--output-format", "csv", status=1)
    assert published(output) == before
    with monkeypatch.context() as patch:
        patch.setattr(kind, "move_file", full_at_last)
        assert "a disk is full" in job(*overwrite, status=1)
    assert not (output / "run.json").exists()
    job(*overwrite[:-1])
    assert_complete_from_the_cache(output, undisturbed)


def test_a_second_start_steps_back_and_a_retry_does_nothing(
    job, undisturbed, output, overwrite, monkeypatch
):
    said, write = [], Writer.write

    def write_as_another_starts(*arguments):
        written = write(*arguments)
        said.append(job(*overwrite, status=2))
        return written

    monkeypatch.setattr(Writer, "write", write_as_another_starts)
    job(*overwrite)
    assert "Another run is writing" in said[0]
    assert_complete_from_the_cache(output, undisturbed)
    before = snapshot(output)
    monkeypatch.delattr(OutputFolder, "writing")
    assert "finished already" in job(*overwrite, "--skip-finished")
    assert "other input or settings" in job(*overwrite[:-1], "--skip-finished", "--mask", status=2)
    assert snapshot(output) == before


def test_a_night_of_unscorable_rows_fails_and_spares_the_earlier_result(job, output, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("text1", "text2"), ("a", ""), ("b", " "), ("c", "d"))
    before = published(output)
    arguments = "score", "--no-classifier", "--input", source, "--output", output, "--overwrite"
    assert "2 of 3 rows got no score" in job(*arguments, status=2)
    assert published(output) == before


def test_a_folder_that_executors_do_not_see_is_refused(spark, tmp_path, monkeypatch):
    engine = SparkEngine(spark)

    from paraspark.core.errors import UserError

    monkeypatch.setattr("paraspark.engine.spark.engine.is_local", lambda _: False)
    engine.require_shared(f"file:{tmp_path}", "hdfs://nowhere/data")
    with pytest.raises(UserError, match="only on the driver's disk"):
        engine.require_shared(f"file:{tmp_path}/unmounted")


def test_an_input_inside_the_output_is_safe_behind_a_link_too(job, output, tmp_path):
    (link := tmp_path / "latest").symlink_to(output)
    before = snapshot(output)
    arguments = "--input", link / "pairs/*.parquet", "--output", link, "--overwrite"
    assert "which this run needs" in job("score", *arguments, status=2)
    assert snapshot(output) == before


@pytest.mark.slow
@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize("launcher", ["spark-submit", ROOT / "spark-submit.sh"])
def test_a_disk_that_fills_under_spark_is_one_message(tmp_path, launcher):
    """The cache is on a disk of 16 kB, in a mount namespace of the test's own."""
    own = "unshare", "--map-root-user", "--mount"
    require(
        shutil.which("unshare") and not subprocess.run([*own, "true"]).returncode, "needs unshare"
    )
    mounting = "sh", "-c", f'mount -t tmpfs -o size=16k none {tmp_path}/cache && exec "$@"', "sh"
    (tmp_path / "cache").mkdir()
    options = (
        "--dataset=sample",
        "--no-classifier",
        f"--cache={tmp_path}/cache",
        f"--output={tmp_path}/o",
    )
    said = run(*own, *mounting, launcher, ROOT / "jobs/score.py", *options, status=1)
    assert said.splitlines()[-1].startswith("Error: a disk is full")
    assert "Exception" not in said
