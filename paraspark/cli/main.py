"""The entry point behind `paraspark JOB` and the files in `jobs/`."""

import importlib
import logging
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from paraspark import __version__
from paraspark.cli.options import parse_settings
from paraspark.errors import UserError, quoted
from paraspark.progress import log

JOBS = {
    "arabic_kmeans": "Cluster pairs of sentences with K-means, as in Alian & Awajan's study.",
    "spanish_voting": "Train Meque et al.'s soft vote on back-translated Spanish pairs.",
    "train": "Train paraspark's own classifier on labelled pairs.",
    "score": "Say for each pair whether its two texts mean the same.",
    "mine": "Find the paraphrases in a corpus, and de-duplicate it.",
    "prune_cache": "Delete the parts of a --cache that are no longer used.",
}
FULL_DISK = re.compile("No space left on device|Disk quota exceeded|DSQuotaExceededException")


def run_job(job: str, arguments: Sequence[str]) -> int:
    """Run a job and return its exit status: 0 done, 2 the user's mistake, 1 a full disk.

    Other errors raise.
    """
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        if job not in JOBS:
            raise UserError(f"There is no job {quoted(job)}.\n{_usage()}")
        settings = parse_settings(job, arguments, description=JOBS[job])
        importlib.import_module(f"paraspark.workflows.{job}").main(settings)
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


def _usage() -> str:
    jobs = (f"  {job.replace('_', '-'):<16}{about}" for job, about in JOBS.items())
    return "\n".join(["usage: paraspark JOB [options]", *jobs, "Each job has its own --help."])


def main() -> NoReturn:
    job, *arguments = sys.argv[1:] or ["--help"]
    if job in ("-h", "--help", "--version"):
        print(f"paraspark {__version__}" if job == "--version" else _usage())
        sys.exit(0)
    sys.exit(run_job(job.replace("-", "_"), arguments))
