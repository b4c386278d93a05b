"""What a model is, and how it is opened and run. Plain code, without Spark."""
