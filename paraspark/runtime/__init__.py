"""What a job needs from Spark: a session, storage, and a way to reach executors."""
