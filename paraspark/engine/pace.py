"""Tells how long the network will take, and how far it is."""

import time

from paraspark.core.progress import note

# For the large network. Only the first estimate uses it; later ones go by the run's own pace.
CHARACTERS_PER_CORE_SECOND = 2_500
MINUTE, HOUR = 60, 3600
QUIET_SECONDS = 20


class Pace:
    """For `count` pairs of so many `characters` in all."""

    def __init__(self, count: int, characters: int, cores: int) -> None:
        self._count = count
        self._started = self._told = time.monotonic()
        seconds = characters / CHARACTERS_PER_CORE_SECOND / cores
        if count > 1:
            note(f"The model will read {count:,} pair(s), in {_about(seconds)}.")

    def __call__(self, done: int) -> None:
        now = time.monotonic()
        if 0 < done < self._count and now - self._told >= QUIET_SECONDS:
            left = (now - self._started) * (self._count - done) / done
            note(f"Read {done:,} of {self._count:,}; the rest will take {_about(left)}.")
            self._told = now


def _about(seconds: float) -> str:
    if seconds < MINUTE:
        return "less than a minute"
    if seconds < 2 * HOUR:
        return f"about {seconds / MINUTE:.0f} minute(s)"
    return f"about {seconds / HOUR:,.0f} hours"
