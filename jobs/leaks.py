"""The rows of a test set that are in the training data. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("leaks", sys.argv[1:]))
