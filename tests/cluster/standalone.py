"""A Spark standalone master and two workers from the pip package, on 127.0.0.1."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pyspark

from tests.support import QUICK_JVM, free_port, process_group, wait_for

SPARK_HOME = Path(pyspark.__file__).parent


@dataclass
class Cluster:
    url: str
    workers: list[psutil.Process]

    def executors(self):
        """A worker may also have a zombie, which the script that started it left."""
        children = (child for worker in self.workers for child in worker.children())
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def live_workers(port, host="127.0.0.1"):
    try:
        with build_opener(ProxyHandler({})).open(f"http://{host}:{port}/json/") as answer:
            return json.load(answer)["aliveworkers"]
    except (OSError, ValueError):
        return None


@contextmanager
def standalone(folder):
    """The nodes get an empty home, no virtual environment and no way to a model hub."""
    (home := folder / "home").mkdir()
    variables = {
        "PATH": os.defpath,
        "HOME": str(home),
        "HF_HUB_OFFLINE": "1",
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder / "local"),
        "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
        "JAVA_HOME": os.environ.get("JAVA_HOME") or str(java_home()),
    }
    port, page = free_port(), free_port()
    url = f"spark://127.0.0.1:{port}"

    def start(name, kind, *arguments):
        command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        command += ["--host", "127.0.0.1", *arguments]
        return stack.enter_context(process_group(command, folder / name, env=variables, cwd=home))

    with ExitStack() as stack:
        start("master.log", "master.Master", "--port", port, "--webui-port", page)
        wait_for(lambda: live_workers(page) == 0)
        sizes = "--cores", 1, "--memory", "1g", "--webui-port", 0
        workers = [
            start(f"{name}.log", "worker.Worker", *sizes, "--work-dir", folder / name, url)
            for name in ("worker1", "worker2")
        ]
        wait_for(lambda: live_workers(page) == 2)
        yield Cluster(url, workers)


def java_home():
    found = subprocess.check_output(["sh", "-c", "command -v java"], text=True).strip()
    return Path(found).resolve().parent.parent
