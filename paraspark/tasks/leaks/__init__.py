"""leaks: the rows of a test set that are in the training data."""
