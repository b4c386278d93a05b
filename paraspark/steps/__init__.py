"""Spark steps: DataFrame in, DataFrame out."""
