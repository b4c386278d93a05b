"""Runs the jobs that come over a socket in one application, since each new one takes a minute.

It may run in an environment without pytest, so it imports nothing else of the tests.
"""

import os
import sys
import traceback
from functools import cache
from importlib.util import find_spec
from multiprocessing.connection import Client

from paraspark.cli.main import run_job
from paraspark.engine.spark.session import job_session


def origins(spark):
    from pyspark.sql import functions as F

    @F.udf("map<string, string>", useArrow=False)
    def find(_):
        specs = {name: find_spec(name) for name in ("paraspark", "pandas", "torch", "spacy")}
        return {name: spec and spec.origin for name, spec in specs.items()}

    return spark.range(1).select(find("id")).first()[0]


def failed_tasks(spark):
    tracker = spark.sparkContext.statusTracker()
    jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup()))
    stages = map(tracker.getStageInfo, {stage for job in jobs for stage in job.stageIds})
    return sum(stage.numFailedTasks for stage in stages if stage)


@cache
def _shifting_table(spark):
    from pyspark.sql import functions as F

    from paraspark.engine.spark.engine import SparkEngine
    from paraspark.io.frames import as_table

    frame = spark.range(0, 8, 1, 4).select(F.udf(lambda _: os.urandom(4).hex())("id"))
    return as_table(frame, SparkEngine(spark))


def numbered(spark):
    """The API's numbers for rows that would differ if they were computed again."""
    return dict(_shifting_table(spark).rows.select("row", "c1").collect())


def shorten_leases(_):
    from paraspark.core import lease

    lease.RENEW_SECONDS, lease.EXPIRY_SECONDS = 3, 20


def call(spark, function):
    """`function` is pickled by value, and is given the session."""
    from pyspark import cloudpickle

    return cloudpickle.loads(function)(spark)


def answer(spark, job, *arguments):
    for function in (origins, failed_tasks, numbered, shorten_leases, call):
        if job == function.__name__:
            return function(spark, *arguments)
    return run_job(job, list(arguments))


with job_session("test", connect=True) as session, Client(sys.argv[1]) as connection:
    for words in iter(connection.recv, None):
        try:
            connection.send(answer(session, *words))
        except Exception:
            connection.send(RuntimeError(traceback.format_exc()))
        print("(answered)", file=sys.stderr, flush=True)
