"""How many cores this process may use."""

from functools import cache


@cache
def usable_cores() -> int:
    """Within its affinity and its container's limit."""
    from joblib import cpu_count  # Executors are told their cores, and may lack it.

    return cpu_count()
