"""Normalisation, tokens and word diffs."""
