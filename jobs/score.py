"""Similarity and a decision for each pair of texts. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("score", sys.argv[1:]))
