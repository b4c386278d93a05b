"""Spark's part in a clean stop."""

import os
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext

POLL_SECONDS = 0.05
TASKS_END_SECONDS = 5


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
