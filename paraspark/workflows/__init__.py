"""One workflow for each job: read, transform, write."""
