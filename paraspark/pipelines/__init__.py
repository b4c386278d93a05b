"""Score, mine and train: DataFrames in, DataFrames and a typed summary out, and no files."""
