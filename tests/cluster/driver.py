"""Runs the jobs that come over a socket in one application, since each new one takes a minute."""

import sys
from importlib.util import find_spec
from multiprocessing.connection import Client

from paraspark.cli.main import run_job
from paraspark.runtime.session import job_session


def origins(_):
    specs = {name: find_spec(name) for name in ("paraspark", "pandas", "torch")}
    return {name: spec and spec.origin for name, spec in specs.items()}


def failed_tasks(context):
    tracker = context.statusTracker()
    jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup()))
    stages = map(tracker.getStageInfo, {stage for job in jobs for stage in job.stageIds})
    return sum(stage.numFailedTasks for stage in stages if stage)


with job_session("test") as spark, Client(sys.argv[1]) as connection:
    for job, *arguments in iter(connection.recv, None):
        if job == "origins":
            connection.send(spark.sparkContext.parallelize([0], 1).map(origins).first())
        elif job == "failed_tasks":
            connection.send(failed_tasks(spark.sparkContext))
        else:
            connection.send(run_job(job, arguments))
