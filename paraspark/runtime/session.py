"""The job's Spark session. Nothing that the user told Spark is overridden."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from paraspark.errors import UserError

OLDEST_JAVA = 17
LOCAL_MASTER = r"local(?:\[(\*|\d+)(?:,\s*\d+)?\])?"
SPARKS_OWN_LOGGING = "org/apache/spark/log4j2-defaults.properties"
NATIVE_BLAS = "dev.ludovic.netlib.blas.allowNative"
DEFAULTS = {
    "spark.ui.showConsoleProgress": "false",
    # On, each Column call makes a round trip to the JVM to record where in Python it was made.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Rows carry vectors and long texts; Spark's 4,096 at a time can outgrow a 1 GB heap.
    "spark.sql.parquet.columnarReaderBatchSize": "512",
    "spark.sql.execution.arrow.maxBytesPerBatch": "16m",
}
LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}


@contextmanager
def job_session(job: str) -> Iterator[SparkSession]:
    """A session that ends with the job, or the one that this process already has."""
    if active := SparkSession.getActiveSession():
        yield active
        return
    spark = _start(job)
    try:
        yield spark
    finally:
        spark.stop()


def is_local(spark: SparkSession) -> bool:
    return bool(re.fullmatch(LOCAL_MASTER, spark.sparkContext.master or ""))


def use_this_python(spark: SparkSession) -> None:
    """Workers on this machine would run `python3` from PATH, which may lack the packages."""
    chosen = os.environ.get("PYSPARK_PYTHON") or spark.conf.get("spark.pyspark.python", None)
    if is_local(spark) and not chosen:
        spark.sparkContext.pythonExec = sys.executable


def _start(job: str) -> SparkSession:
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # No spark-submit has started a JVM for us.
        check_java()
        arguments = "--conf spark.ui.showConsoleProgress=false pyspark-shell"
        os.environ.setdefault("PYSPARK_SUBMIT_ARGS", arguments)
    SparkContext._ensure_initialized()  # Only with a JVM does SparkConf show the user's settings.
    conf = SparkConf()
    defaults = dict(DEFAULTS)
    if local := re.fullmatch(LOCAL_MASTER, conf.get("spark.master", "")):
        cores = (os.cpu_count() or 1) if local[1] == "*" else int(local[1] or 1)
        defaults |= LOCAL_DEFAULTS | {"spark.sql.shuffle.partitions": str(4 * cores)}
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    if conf.get("spark.app.name", "") in ("", "pyspark-shell", f"{job}.py"):
        conf.setAppName(f"paraspark {job}")
    jvm: Any = SparkContext._jvm
    if jvm.System.getProperty(NATIVE_BLAS) is None:  # It prints an error wherever it is missing.
        jvm.System.setProperty(NATIVE_BLAS, "false")
    _quieten_default_log(jvm)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _quieten_default_log(jvm: Any) -> None:
    """Errors only, from the first line on, unless the user has configured Spark's logging."""
    # Spark loads its verbose profile when it first logs, which would undo an earlier change.
    jvm.org.apache.spark.SparkConf(False).initializeLogIfNecessary(False, True)
    log4j = jvm.org.apache.logging.log4j
    source = log4j.LogManager.getContext(False).getConfiguration().getConfigurationSource()
    if (source.getLocation() or "").endswith(SPARKS_OWN_LOGGING):
        log4j.core.config.Configurator.setRootLevel(log4j.Level.ERROR)


def check_java() -> None:
    fix = (
        f"Spark needs Java {OLDEST_JAVA} or newer. Install it (Debian, Ubuntu: apt install "
        "default-jre-headless; macOS: brew install openjdk@17), or point JAVA_HOME at it."
    )
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    if java is None:
        raise UserError(f"Java was not found{f' in JAVA_HOME ({home})' if home else ''}. {fix}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None or int(version[1]) < OLDEST_JAVA:
        raise UserError(f"{java} is {f'Java {version[1]}' if version else 'not working'}. {fix}")
