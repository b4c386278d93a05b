"""A job's life on disk: its input, staging, publishing, `run.json` and the report."""
