"""The entry of a list that each question asks for. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("match", sys.argv[1:]))
