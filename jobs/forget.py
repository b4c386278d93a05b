"""Removes rows from a store. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("forget", sys.argv[1:]))
