"""Delete the parts of a cache that are no longer used. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("prune_cache", sys.argv[1:]))
