"""A run's life on disk: its input, the hold on its output, publishing, and `run.json`."""
