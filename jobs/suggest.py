"""Chooses the pairs that are most worth labelling. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("suggest", sys.argv[1:]))
