"""`train`, and `suggest`, which chooses the pairs to label for it."""
