"""Trains paraspark's own classifier on labelled pairs. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("train", sys.argv[1:]))
