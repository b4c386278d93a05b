"""A text is in many of `mine`'s pairs, and a word in many texts, so each is read only once."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

# Together they bound a worker's memory. A text takes 15 kB, or 40 if it is all numbers.
REMEMBERED = 4096
LONGEST = 200  # In characters.

Result = TypeVar("Result")


def remembered(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Callers share the result, and must not change it."""
    cached = lru_cache(maxsize=REMEMBERED)(function)
    return wraps(function)(lambda text: (cached if len(text) <= LONGEST else function)(text))
