"""A real Spark Connect server on 127.0.0.1."""

import socket
import sys
from contextlib import contextmanager, suppress

from tests.cluster.asking import driver
from tests.portability.s3 import as_options
from tests.support import BIN, activated, free_port, java_within, process_group, wait_for


@contextmanager
def connected(folder, **variables):
    """A client to ask. It and the server both get the `variables`."""
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": (port := free_port()),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
        "spark.log.level": "ERROR",
    }
    server = [BIN / "spark-submit", "--master=local[2]", *as_options(settings), "--class"]
    server += ["org.apache.spark.sql.connect.service.SparkConnectServer"]

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    environment = activated(PYSPARK_PYTHON=sys.executable, **variables) | java_within(folder)
    with process_group(server, folder / "server.log", env=environment, cwd=folder):
        wait_for(is_up)
        remote = f"sc://127.0.0.1:{port}"
        with driver([sys.executable], folder, SPARK_REMOTE=remote, **variables) as ask:
            yield ask
