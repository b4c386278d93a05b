"""Fitting a vote on the driver: folds, voters, calibration and thresholds."""
