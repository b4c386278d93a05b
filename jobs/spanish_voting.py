"""Trains Meque et al.'s soft vote for Spanish paraphrases. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("spanish_voting", sys.argv[1:]))
