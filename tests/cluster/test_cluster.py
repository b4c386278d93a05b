import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pandas as pd
import pytest

from paraspark.run.datasets import SAMPLES
from tests.cluster.asking import assert_same_tables, driver
from tests.cluster.standalone import standalone
from tests.support import (
    QUICK_JVM,
    ROOT,
    busy_worker,
    record,
    run,
    snapshot,
    table,
)

pytestmark = [pytest.mark.usefixtures("encoder"), pytest.mark.cluster, pytest.mark.slow]
URI = "viewfs://test/data/cluster"
JOBS = {
    "arabic_kmeans": ("--input", f"{URI}/arabic.csv"),
    "spanish_voting": ("--input", f"{URI}/spanish.csv"),
    "train": ("--input", f"{URI}/spanish.csv", "--effort", "fast"),
    "score": ("--input", f"{URI}/spanish.csv", "--model", f"{URI}/local/train/model"),
    "mine": ("--input", f"{URI}/corpus.txt"),
}


@pytest.fixture(scope="module")
def shared(mount):
    return shutil.copytree(SAMPLES, mount / "cluster")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with standalone(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(scope="module")
def overrides(cluster, mount):
    """What this cluster changes in conf/cluster.conf."""
    return {
        "spark.master": cluster.url,
        "spark.cores.max": 2,
        "spark.executor.cores": 1,
        "spark.executor.memory": "1g",
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 3,
        "spark.hadoop.fs.viewfs.mounttable.test.link./data": mount.as_uri(),
    }


def write_settings(path, overrides):
    own = "".join(f"{name} {value}\n" for name, value in overrides.items())
    path.write_text((ROOT / "conf/cluster.conf").read_text() + own)
    return path


def test_the_crontabs_line_mines_a_day_and_a_retry_does_nothing(shared, overrides, tmp_path):
    project = tmp_path / "project"
    shutil.copytree(ROOT / "conf", project / "conf")
    write_settings(project / "conf/cluster.conf", overrides)
    (project / "jobs").symlink_to(ROOT / "jobs")
    (project / "spark-submit.sh").write_text(f'#!/bin/sh\nexec "{ROOT}/spark-submit.sh" "$@"\n')
    (project / "spark-submit.sh").chmod(0o755)
    texts = ["Where is my card?", "where is my card?", "Do you ship to Canada?"]
    rows = pd.DataFrame({"text": texts, "text1": texts, "text2": texts[0]})
    for back in (0, 1):  # Midnight may pass.
        day = datetime.now().astimezone().date() - timedelta(back)
        (shared / f"años/incoming/{day}").mkdir(parents=True)
        rows.to_csv(shared / f"años/incoming/{day}/rows.csv", index_label="id")
    (line,) = (own for own in (ROOT / "conf/crontab").read_text().splitlines() if "nightly" in own)
    kept = ("HOME", "JAVA_HOME", "PARASPARK_HOME", "XDG_CACHE_HOME", "SPARK_SUBMIT_OPTS")
    cron = ["env", "-i", "PATH=/usr/bin:/bin", "SPARK_LOCAL_IP=127.0.0.1"]
    cron += [f"{name}={os.environ[name]}" for name in kept if name in os.environ]
    cron += [f"PROJECT={project}", f"ROOT={URI}/años", "sh", "-c"]
    command = line.split(maxsplit=5)[5].split(" >>")[0]
    assert "3 rows are new to the store" in run(*cron, command, cwd=tmp_path)
    (mined,) = (shared / "años/mined").iterdir()
    assert list(table(mined, "groups").representative) == ["0", "0", "2"]
    before, locally = snapshot(shared / "años"), f"{command} {mined.name} --master local"
    assert "finished already" in run(*cron, locally, cwd=tmp_path)
    assert snapshot(shared / "años") == before
    run(*cron, locally.replace("--mine ", ""), cwd=tmp_path)
    assert list(table(shared / "años/scored" / mined.name).is_paraphrase) == [True, True, False]


@pytest.fixture(scope="module")
def ask(overrides, tmp_path_factory):
    """It holds both workers from here on, so the nightly run is tested first."""
    folder = tmp_path_factory.mktemp("driver")
    settings = write_settings(folder / "cluster.conf", overrides)
    with driver([ROOT / "spark-submit.sh", "--properties-file", settings], folder) as ask:
        yield ask


@pytest.mark.usefixtures("apertium", "spanish_pipeline")
@pytest.mark.parametrize("name", JOBS)
def test_each_job_gives_what_it_gives_locally(ask, job, shared, name):
    with ThreadPoolExecutor() as pool:
        there = "--output", f"{URI}/remote/{name}", "--cache", f"{URI}/cache-{name}"
        remote = pool.submit(ask, name, *JOBS[name], *there)
        job(name, *JOBS[name], "--output", f"{URI}/local/{name}")
        assert remote.result() == 0
    assert_same_tables(shared / "local" / name, shared / "remote" / name)


def test_executors_have_only_what_spark_sent(ask, shared):
    origins = ask("origins")
    assert "paraspark-code.zip" in origins["paraspark"]
    assert "paraspark-environment" in origins["pandas"]
    assert origins["torch"] is None


@pytest.mark.parametrize("victim", ["python worker", "executor"])
def test_a_kill_while_encoding_loses_no_row(ask, cluster, undisturbed, tmp_path, victim):
    failed, numbered = ask("failed_tasks"), ask("numbered")
    arguments = *undisturbed.arguments, "--output", tmp_path / "out", "--cache", tmp_path / "c"
    with ThreadPoolExecutor() as pool:
        status = pool.submit(ask, *arguments)
        executor = cluster.executors()[0]
        worker = busy_worker(executor, tmp_path / "c")
        (executor if victim == "executor" else worker).kill()
        assert status.result() == 0
    assert ask("failed_tasks") > failed
    assert ask("numbered") == numbered
    assert table(tmp_path / "out").equals(undisturbed.pairs)
    assert record(tmp_path / "out")["rows"]["out"] == len(undisturbed.pairs)
