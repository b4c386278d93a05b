"""The entry point behind `paraspark JOB` and the files in `jobs/`."""

import importlib
import logging
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from paraspark import __version__
from paraspark.cli import compare, fetch
from paraspark.cli.options import parse
from paraspark.errors import UserError, quoted
from paraspark.options import jobs
from paraspark.progress import log
from paraspark.spark_home import use_spark_home
from paraspark.stopping import stopping_cleanly

# Each job's options, and the package of the module that has its name and its `main`.
JOBS: dict[str, tuple[Any, str]] = {
    "arabic_kmeans": (jobs.ArabicKMeansJob, "studies"),
    "spanish_voting": (jobs.SpanishVotingJob, "studies"),
    "suggest": (jobs.SuggestJob, "runs"),
    "train": (jobs.TrainJob, "runs"),
    "score": (jobs.ScoreJob, "runs"),
    "mine": (jobs.MineJob, "runs"),
    "prune_cache": (jobs.PruneCacheJob, "runs"),
}
FULL_DISK = re.compile("No space left on device|Disk quota exceeded|DSQuotaExceededException")


def run_job(job: str, arguments: Sequence[str]) -> int:
    """Run a job and return its exit status: 0 done, 2 the user's mistake, 1 a full disk.

    Other errors raise. Ctrl-C and SIGTERM end the process, with 130 and 143.
    """
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with stopping_cleanly():
            _start(job, arguments)
    except UserError as error:
        log.error("Error: %s", error)
        return 2
    except Exception as error:  # From Python or from Java, on the driver or on an executor.
        if not FULL_DISK.search(str(error)):
            raise
        log.error("Error: a disk is full, so the run is not finished. Make room and run it again.")
        return 1
    finally:
        log.removeHandler(handler)
    return 0


def _start(job: str, arguments: Sequence[str]) -> None:
    if job == jobs.CompareCommand.name:
        return compare.main(arguments)
    if job == jobs.FetchCommand.name:
        return fetch.main(arguments)
    if job not in JOBS:
        raise UserError(f"There is no job {quoted(job)}.\n{_usage()}")
    command, package = JOBS[job]
    options = parse(command, arguments)
    use_spark_home()
    importlib.import_module(f"paraspark.{package}.{job}").main(options)


def _usage() -> str:
    commands: list[Any] = [jobs.CompareCommand, jobs.FetchCommand]
    commands += (command for command, _ in JOBS.values())
    lines = (f"  {command.name.replace('_', '-'):<16}{command.__doc__}" for command in commands)
    return "\n".join(["usage: paraspark JOB [options]", *lines, "Each job has its own --help."])


def main() -> NoReturn:
    job, *arguments = sys.argv[1:] or ["--help"]
    if job in ("-h", "--help", "--version"):
        print(f"paraspark {__version__}" if job == "--version" else _usage())
        sys.exit(0)
    sys.exit(run_job(job.replace("-", "_"), arguments))
