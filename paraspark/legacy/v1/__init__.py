"""Feature version 1: `builtin-1`, `spanish_voting`, and every model of format 1."""
