"""A master and three workers that share nothing but a network, and their files on S3.

It runs as root in a network namespace of its own, and gives each worker another. A worker sees
Spark, the system and a private folder: no checkout, no home and none of the driver's files.
"""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from paraspark.run.datasets import SAMPLES
from tests.cluster.asking import assert_same_tables, driver
from tests.cluster.standalone import java_home, live_workers
from tests.portability.s3 import as_options, bucket, oldest_spark
from tests.support import QUICK_JVM, ROOT, process_group, table, wait_for

HEAD, WORKERS = "10.99.0.1", ("10.99.0.2", "10.99.0.3", "10.99.0.4")
MASTER = f"spark://{HEAD}:7077"
URI = "s3a://data"
NODE = """
mount -t tmpfs none /mnt && mkdir /mnt/spark /mnt/own
mount --bind "$1" /mnt/spark && mount --bind "$2" /mnt/own
for hidden in /tmp "$3" "$4"; do mount -t tmpfs none "$hidden"; done
cd /mnt/own && touch ready
until ip address add "$SPARK_LOCAL_IP/24" dev eth0 2>/dev/null; do sleep 0.1; done
ip link set lo up && ip link set eth0 up
exec /mnt/spark/bin/spark-class org.apache.spark.deploy.worker.Worker --cores 1 --memory 1g \
  --work-dir /mnt/own/work "$5"
"""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def node(address, **more):
    options = f"{QUICK_JVM} -Dspark.master.rest.enabled=false -Dspark.worker.timeout=40"
    variables = dict.fromkeys(("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"), address)
    variables |= {"PATH": f"{os.defpath}:/usr/sbin:/sbin", "JAVA_HOME": str(java_home())}
    return variables | {"SPARK_DAEMON_JAVA_OPTS": options, **more}


@pytest.fixture(scope="module")
def hosts(tmp_path_factory, fetched):
    names = {name for _, name in socket.if_nameindex()}
    assert not any(name.startswith(("eth", "en", "wl")) for name in names), (
        "Run it with .ci/matrix."
    )
    folder, spark = tmp_path_factory.mktemp("hosts"), oldest_spark()
    for words in ("set lo up", "add bridge0 type bridge", "set bridge0 up"):
        ip(f"link {words}")
    ip(f"address add {HEAD}/24 dev bridge0")
    with ExitStack() as stack:
        s3 = stack.enter_context(bucket(tmp_path_factory.mktemp("s3"), HEAD))
        master = spark / "bin/spark-class", "org.apache.spark.deploy.master.Master"
        variables = node(HEAD, SPARK_HOME=str(spark))
        stack.enter_context(process_group(master, folder / "master.log", env=variables))
        wait_for(lambda: live_workers(8080, HEAD) == 0)
        workers = []
        for number, address in enumerate(WORKERS):
            (own := folder / address).mkdir()
            command = ["unshare", "--net", "--mount", "sh", "-ec", NODE, "node"]
            command += [spark, own, ROOT, Path.home(), MASTER]
            variables = node(address, SPARK_HOME="/mnt/spark", SPARK_LOCAL_DIRS="/mnt/own/local")
            workers.append(stack.enter_context(process_group(command, own / "log", env=variables)))
            wait_for((own / "ready").exists)
            ip(f"link add cable{number} type veth peer name eth0 netns {workers[-1].pid}")
            ip(f"link set cable{number} master bridge0 up")
        wait_for(lambda: live_workers(8080, HEAD) == len(WORKERS))
        settings = s3.settings() | {
            "spark.master": MASTER,
            "spark.cores.max": len(WORKERS),
            "spark.executor.cores": 1,
            "spark.executor.memory": "1g",
            "spark.executor.extraJavaOptions": QUICK_JVM,
            "spark.sql.shuffle.partitions": 3,
            "spark.network.timeout": "40s",
            "spark.network.timeoutInterval": "10s",
            "spark.shuffle.io.maxRetries": 0,
        }
        command = [ROOT / "spark-submit.sh", "--properties-file", ROOT / "conf/cluster.conf"]
        variables = {k: v for k, v in node(HEAD).items() if k != "PATH"} | {
            "SPARK_HOME": str(spark)
        }
        ask = stack.enter_context(driver(command + as_options(settings), folder, **variables))
        s3.put(SAMPLES, "in")
        yield SimpleNamespace(ask=ask, s3=s3, workers=workers, models=("--models", fetched))


def test_a_path_on_the_drivers_disk_is_refused(hosts, tmp_path):
    assert hosts.ask("score", "--input", f"{URI}/in/spanish.csv", "--output", tmp_path) == 2
    assert "is only on the driver's disk" in hosts.ask.log.read_text()


@pytest.mark.parametrize(("name", "file"), [("score", "spanish.csv"), ("mine", "corpus.txt")])
def test_a_job_gives_what_it_gives_locally(hosts, job, tmp_path, name, file):
    there = "--input", f"{URI}/in/{file}", "--output", f"{URI}/{name}", *hosts.models
    assert hosts.ask(name, *there) == 0
    job(name, "--input", SAMPLES / file, "--output", tmp_path / "here")
    assert_same_tables(tmp_path / "here", hosts.s3.get(name, tmp_path / "there"))


def cut_off_while_encoding(hosts, number, *job):
    """Runs the job, and pulls that worker's cable for good as the encoding starts."""
    said = len(hosts.ask.log.read_text())
    with ThreadPoolExecutor() as pool:
        status = pool.submit(hosts.ask, *job, *hosts.models)
        wait_for(lambda: "] encode" in hosts.ask.log.read_text()[said:])
        ip(f"link set cable{number} down")
        assert status.result() == 0
    assert f"on {WORKERS[number]}: Executor heartbeat timed out" in hosts.ask.log.read_text()[said:]


def test_score_with_a_worker_cut_off(hosts, undisturbed, tmp_path):
    numbered, (name, _, choice, source) = hosts.ask("numbered"), undisturbed.arguments
    hosts.s3.put(Path(source.removeprefix("--input=")), "many.csv")
    there = "--input", f"{URI}/many.csv", "--output", f"{URI}/cut", "--cache", f"{URI}/cache"
    cut_off_while_encoding(hosts, 0, name, choice, *there)
    assert table(hosts.s3.get("cut", tmp_path)).equals(undisturbed.pairs)
    assert hosts.ask("numbered") == numbered


def test_mine_with_another_worker_cut_off(hosts, job, tmp_path):
    there = "--input", f"{URI}/in/corpus.txt", "--output", f"{URI}/cut-mine"
    cut_off_while_encoding(hosts, 1, "mine", *there)
    job("mine", "--input", SAMPLES / "corpus.txt", "--output", tmp_path / "here")
    assert_same_tables(tmp_path / "here", hosts.s3.get("cut-mine", tmp_path / "there"))
