"""Strict, streaming parsers and writers for local files."""
