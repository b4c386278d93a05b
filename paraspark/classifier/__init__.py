"""Pair features, the soft vote, and the model folder."""
