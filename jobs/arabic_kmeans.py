"""Alian & Awajan's K-means study of Arabic paraphrases. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("arabic_kmeans", sys.argv[1:]))
