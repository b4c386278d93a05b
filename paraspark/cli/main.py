"""The entry point behind `paraspark JOB` and the files in `jobs/`."""

import logging
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from paraspark import __version__
from paraspark.cli.commands import (
    CompareCommand,
    FetchCommand,
    PruneCacheJob,
    compare,
    fetch,
    prune_cache,
)
from paraspark.cli.parsing import parse
from paraspark.core.errors import UserError, quoted
from paraspark.core.progress import log
from paraspark.core.stopping import stopping_cleanly
from paraspark.papers.options import ArabicKMeansJob, SpanishVotingJob
from paraspark.tasks.mine.options import ForgetJob, MineJob
from paraspark.tasks.options import LeaksJob, MatchJob, ScoreJob, TopicsJob
from paraspark.tasks.train.options import SuggestJob, TrainJob

JOBS: dict[str, Any] = {
    job.name: job
    for job in (
        ArabicKMeansJob,
        SpanishVotingJob,
        SuggestJob,
        TrainJob,
        ScoreJob,
        MineJob,
        MatchJob,
        TopicsJob,
        LeaksJob,
        ForgetJob,
        PruneCacheJob,
    )
}
FULL_DISK = re.compile("No space left on device|Disk quota exceeded|DiskSpace quota")


def run_job(job: str, arguments: Sequence[str], *, on_spark: bool = True) -> int:
    """Run a job and return its exit status: 0 done, 2 the user's mistake, 1 a full disk.

    Unless it must be `on_spark`, as under spark-submit, it chooses its engine.

    Other errors raise. Ctrl-C and SIGTERM end the process, with 130 and 143.
    """
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with stopping_cleanly():
            _start(job, arguments, on_spark)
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


def _start(job: str, arguments: Sequence[str], on_spark: bool) -> None:
    if job == CompareCommand.name:
        return compare(arguments)
    if job == FetchCommand.name:
        return fetch(arguments)
    if job == PruneCacheJob.name:
        return prune_cache(arguments, on_spark=on_spark)
    if job not in JOBS:
        raise UserError(f"There is no job {quoted(job)}.\n{_usage()}")
    options = parse(JOBS[job], arguments)
    from paraspark.run.lifecycle import execute, execute_forget  # Too slow for --help.

    run: Any = execute_forget if job == ForgetJob.name else execute
    run(options, on_spark=on_spark)


def _usage() -> str:
    commands: list[Any] = [CompareCommand, FetchCommand, *JOBS.values()]
    lines = (f"  {command.name.replace('_', '-'):<16}{command.__doc__}" for command in commands)
    return "\n".join(["usage: paraspark JOB [options]", *lines, "Each job has its own --help."])


def main() -> NoReturn:
    job, *arguments = sys.argv[1:] or ["--help"]
    if job in ("-h", "--help", "--version"):
        print(f"paraspark {__version__}" if job == "--version" else _usage())
        sys.exit(0)
    sys.exit(run_job(job.replace("-", "_"), arguments, on_spark=False))
