"""The paraphrases in a corpus, and a de-duplicated copy of it. See --help."""

import sys

from paraspark.cli.main import run_job

if __name__ == "__main__":
    sys.exit(run_job("mine", sys.argv[1:]))
