"""What people ask most. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("topics", sys.argv[1:]))
