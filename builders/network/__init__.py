"""Trains builtin-3's network: `python -m builders.network.train WORK`."""
