"""Nearest neighbours and groups, on arrays."""
