"""What a model is, and how it is stored, opened and run. Plain code, without Spark."""
