"""The job's Spark session, and its part in a clean stop. No setting of the user's is overridden."""

import os
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyspark
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from paraspark.core.errors import UserError
from paraspark.core.machine import usable_cores
from paraspark.core.spark_home import check_java, release_of, require_supported, use_spark_home
from paraspark.core.stopping import Phase, handle_signals, on_stop, uninterrupted
from paraspark.engine.spark.portable import is_connect, is_spark_3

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
SPARK_3_DEFAULTS = {
    # It has no limit on a batch's bytes.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "1000",
    # It would refuse dates before 1582, which later versions carry as they are.
    **{
        f"spark.sql.parquet.{kind}RebaseModeIn{way}": "CORRECTED"
        for kind in ("datetime", "int96")
        for way in ("Read", "Write")
    },
}
DEFAULTS |= SPARK_3_DEFAULTS if is_spark_3() else {}
NEEDS_CLASSIC = (
    "{} needs a classic Spark session, and this one is Spark Connect. Run it with spark-submit, "
    "without --remote or SPARK_REMOTE. Over Connect, call score, embed, mine or train in Python."
)
LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}

POLL_SECONDS = 0.05
TASKS_END_SECONDS = 5


@contextmanager
def job_session(
    job: str, *, catalog: bool = False, connect: bool = False
) -> Iterator[SparkSession]:
    """A session that ends with the job, or the one that this process already has. With `catalog`
    it reaches the metastore. With `connect` it may be Spark Connect's."""
    active = SparkSession.getActiveSession()
    is_served = is_connect(active) if active else "SPARK_REMOTE" in os.environ
    if is_served and not connect:
        raise UserError(NEEDS_CLASSIC.format(job))
    if active or is_served:
        yield active or SparkSession.builder.getOrCreate()
        return
    require_supported(pyspark.__version__, "This")
    with ExitStack() as stack:
        stack.enter_context(on_stop(end_own_java, Phase.LEAVE))
        _connect_to_java()
        jvm: Any = SparkContext._jvm
        stack.enter_context(on_stop(partial(halt, jvm), Phase.HALT))
        stack.enter_context(forwarding_to_python(jvm, handle_signals()))
        spark = _start(job, jvm, catalog=catalog)
        handle_signals()  # pyspark has put in its own.
        stack.callback(spark.stop)
        yield spark


def check_version(spark: SparkSession) -> None:
    require_supported(version := spark.version, "This session")
    if is_connect(spark) and (is_spark_3() or release_of(version) < (4, 0)):
        raise UserError("Over Spark Connect, paraspark needs Spark 4 on the server and the client.")


def is_local(spark: SparkSession) -> bool:
    """Whether executors are this machine's. A Connect server's need not be, whatever its master."""
    return not is_connect(spark) and bool(
        re.fullmatch(LOCAL_MASTER, spark.sparkContext.master or "")
    )


def use_this_python(spark: SparkSession) -> None:
    """Workers on this machine would run `python3` from PATH, which may lack the packages."""
    if is_local(spark) and not (
        os.environ.get("PYSPARK_PYTHON") or spark.conf.get("spark.pyspark.python", None)
    ):
        spark.sparkContext.pythonExec = sys.executable


def _connect_to_java() -> None:
    if "PYSPARK_GATEWAY_PORT" not in os.environ and not SparkContext._gateway:
        use_spark_home()
        check_java()  # No spark-submit has started a JVM for us.
        arguments = "--conf spark.ui.showConsoleProgress=false pyspark-shell"
        os.environ.setdefault("PYSPARK_SUBMIT_ARGS", arguments)
    with uninterrupted():  # Until it answers, Java can't be told to end.
        SparkContext._ensure_initialized()


def _start(job: str, jvm: Any, *, catalog: bool) -> SparkSession:
    conf = SparkConf()  # With a JVM, it shows the user's settings.
    defaults = dict(DEFAULTS)
    if catalog and _has_metastore(conf, jvm):
        defaults["spark.sql.catalogImplementation"] = "hive"
    if local := re.fullmatch(LOCAL_MASTER, conf.get("spark.master", "")):
        cores = usable_cores() if local[1] == "*" else int(local[1] or 1)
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


def _has_metastore(conf: SparkConf, jvm: Any) -> bool:
    """Without one, Hive would make an empty one in the working folder."""
    is_set = any(re.search(r"hive\.metastore|javax\.jdo", name) for name, _ in conf.getAll())
    site = jvm.Thread.currentThread().getContextClassLoader().getResource("hive-site.xml")
    return is_set or site is not None or Path("metastore_db").is_dir()


def _quieten_default_log(jvm: Any) -> None:
    """From the first line on, unless the user has configured Spark's logging. Spark would log each
    failed task with its trace, and Python reports the same error once it ends the job."""
    # Spark loads its verbose profile when it first logs, which would undo an earlier change.
    jvm.org.apache.spark.SparkConf(False).initializeLogIfNecessary(False, True)
    log4j = jvm.org.apache.logging.log4j
    source = log4j.LogManager.getContext(False).getConfiguration().getConfigurationSource()
    if (source.getLocation() or "").endswith(SPARKS_OWN_LOGGING):
        log4j.core.config.Configurator.setRootLevel(log4j.Level.FATAL)


@contextmanager
def forwarding_to_python(jvm: Any, signals: Iterable[signal.Signals]) -> Iterator[None]:
    """Java would shut down at once, and leave Python without the means to clear up. Under
    spark-submit it is also the only process that a scheduler signals.

    The handler is put together by reflection, since paraspark ships no Java.
    """
    can_send = os.name == "posix" and jvm.System.getProperty("spark.submit.deployMode") != "cluster"
    misc, before = jvm.sun.misc, []
    for name in (number.name.removeprefix("SIG") for number in signals if can_send):
        kill = jvm.java.lang.ProcessBuilder(["sh", "-c", f"kill -s {name} {os.getpid()}"])
        handler = jvm.java.lang.Class.forName("sun.misc.SignalHandler")
        sender = jvm.java.beans.EventHandler.create(handler, kill, "start")
        before.append((name, misc.Signal.handle(misc.Signal(name), sender)))
    try:
        yield
    finally:
        with suppress(Py4JError):  # Java may be gone.
            for name, handler in before:
                misc.Signal.handle(misc.Signal(name), handler)


def halt(jvm: Any) -> None:
    """End all tasks, without Spark's trace for each."""
    log4j = jvm.org.apache.logging.log4j
    log4j.core.config.Configurator.setAllLevels("", log4j.Level.OFF)
    if context := SparkContext._active_spark_context:
        java: Any = context._jsc
        java.cancelAllJobs()
        deadline = time.monotonic() + TASKS_END_SECONDS
        executors = java.sc().statusTracker().getExecutorInfos
        while any(e.numRunningTasks() for e in executors()) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        java.stop()


def end_own_java() -> None:
    """A Java that this process started removes its temporary folders when its input closes."""
    if process := getattr(SparkContext._gateway, "proc", None):
        process.stdin.close()
        process.wait()
