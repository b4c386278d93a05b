"""A real HDFS, as the default file system: Hadoop 2.7's name node and data node, on 127.0.0.1."""

import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest

from paraspark.run.datasets import SAMPLES
from tests.cluster.asking import assert_same_tables, driver
from tests.portability.s3 import as_options
from tests.support import BIN, ROOT, free_port, process_group, table, wait_for

pytestmark = pytest.mark.usefixtures("network")
SERVERS = "org.apache.hadoop.hdfs.server"
CASES = ROOT / "tests/cases"


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    """Runs a command of Hadoop's shell. Its `uri` is the name node's."""
    folder, uri = tmp_path_factory.mktemp("hdfs"), f"hdfs://127.0.0.1:{free_port()}"
    settings = {"fs.defaultFS": uri, "hadoop.tmp.dir": folder, "dfs.replication": 1}
    settings["dfs.webhdfs.enabled"] = "false"
    for part in ("namenode.http-", "datanode.", "datanode.http.", "datanode.ipc."):
        settings[f"dfs.{part}address"] = "127.0.0.1:0"
    lines = [
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
    ]
    for name in ("core", "hdfs"):
        (folder / f"{name}-site.xml").write_text(f"<configuration>{''.join(lines)}</configuration>")
    for name in ("hdfs", "datanode", "static"):  # They want their web pages, which may be empty.
        (folder / "webapps" / name).mkdir(parents=True)
    jars = next((ROOT / ".venv/hadoop").rglob("pyspark/jars"))
    java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", f"{folder}:{jars}/*"]
    java.append("-Dlog4j.configuration=org/apache/spark/log4j-defaults.properties")

    def shell(*words, check=True):
        command = [*java, "org.apache.hadoop.fs.FsShell", *map(str, words)]
        return subprocess.run(command, check=check, capture_output=True, text=True)

    subprocess.run([*java, f"{SERVERS}.namenode.NameNode", "-format"], check=True)
    with ExitStack() as stack:
        for server in ("namenode.NameNode", "datanode.DataNode"):
            stack.enter_context(process_group([*java, f"{SERVERS}.{server}"], folder / server))
        wait_for(
            lambda: (
                not shell("-put", "-f", SAMPLES / "corpus.txt", "/probe", check=False).returncode
            ),
            seconds=90,
        )
        shell("-put", SAMPLES, "/in")
        shell.uri = uri
        yield shell


@pytest.fixture(scope="module")
def ask(hdfs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    settings = {"spark.hadoop.fs.defaultFS": hdfs.uri, "spark.sql.shuffle.partitions": 2}
    command = [BIN / "spark-submit", "--master=local[2]", *as_options(settings)]
    with driver(command, folder, PYSPARK_PYTHON=sys.executable) as ask:
        yield ask


@pytest.mark.parametrize(("name", "source"), [("score", "spanish.csv"), ("mine", "corpus.txt")])
def test_a_job(ask, hdfs, job, tmp_path, name, source):
    there = f"--input=/in/{source}", f"--output=/{name}", "--cache=/cache"
    assert ask(name, *there) == ask(name, *there, "--skip-finished") == 0
    hdfs("-get", f"/{name}", tmp_path / "there")
    job(name, "--input", SAMPLES / source, "--output", tmp_path / "here")
    assert_same_tables(tmp_path / "here", tmp_path / "there")


def test_a_store_is_corrected_and_forgets(ask, hdfs, tmp_path):
    (ids := tmp_path / "ids.csv").write_text("id\n13\n")
    for source in ("night", "night-corrected"):
        options = "--id=id", "--store=/store", "--output=/night", "--overwrite"
        assert ask("mine", f"--input=file:{CASES}/{source}.csv", *options) == 0
    assert ask("forget", "--store=/store", f"--ids=file:{ids}") == 0
    hdfs("-get", "/night", "/store", tmp_path)
    assert table(tmp_path / "night", "groups")["is_representative"].all()
    (rows,) = tmp_path.glob("store/segments/*/rows")
    assert sorted(pd.read_parquet(rows)["id"]) == ["10", "12"]
