"""The job's Spark session. Nothing that the user told Spark is overridden."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from paraspark.java import check_java, without_notices
from paraspark.runtime.signals import end_own_java, forwarding_to_python, halt
from paraspark.stopping import Phase, handle_signals, on_stop, uninterrupted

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
    # mine repeats its steps, and has more of them than the 100 that Spark keeps compiled.
    "spark.sql.codegen.cache.maxEntries": "2000",
    # Other libraries read Spark's INT96 without its zone, and wrongly past the year 2261.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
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
    with ExitStack() as stack:
        stack.enter_context(on_stop(end_own_java, Phase.LEAVE))
        _connect_to_java()
        jvm: Any = SparkContext._jvm
        stack.enter_context(on_stop(partial(halt, jvm), Phase.HALT))
        stack.enter_context(forwarding_to_python(jvm, handle_signals()))
        spark = _start(job, jvm)
        handle_signals()  # pyspark has put in its own.
        stack.callback(spark.stop)
        yield spark


def is_local(spark: SparkSession) -> bool:
    return bool(re.fullmatch(LOCAL_MASTER, spark.sparkContext.master or ""))


def use_this_python(spark: SparkSession) -> None:
    """Workers on this machine would run `python3` from PATH, which may lack the packages."""
    chosen = os.environ.get("PYSPARK_PYTHON") or spark.conf.get("spark.pyspark.python", None)
    if is_local(spark) and not chosen:
        spark.sparkContext.pythonExec = sys.executable


def _connect_to_java() -> None:
    with ExitStack() as stack:
        if "PYSPARK_GATEWAY_PORT" not in os.environ and not SparkContext._gateway:
            check_java()  # No spark-submit has started a JVM for us.
            arguments = "--conf spark.ui.showConsoleProgress=false pyspark-shell"
            os.environ.setdefault("PYSPARK_SUBMIT_ARGS", arguments)
            stack.enter_context(without_notices(shell=True))
        stack.enter_context(uninterrupted())  # Until it answers, Java can't be told to end.
        SparkContext._ensure_initialized()


def _start(job: str, jvm: Any) -> SparkSession:
    conf = SparkConf()  # With a JVM, it shows the user's settings.
    defaults = dict(DEFAULTS)
    if local := re.fullmatch(LOCAL_MASTER, conf.get("spark.master", "")):
        cores = (os.cpu_count() or 1) if local[1] == "*" else int(local[1] or 1)
        defaults |= LOCAL_DEFAULTS | {"spark.sql.shuffle.partitions": str(4 * cores)}
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    if conf.get("spark.app.name", "") in ("", "pyspark-shell", f"{job}.py"):
        conf.setAppName(f"paraspark {job}")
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
