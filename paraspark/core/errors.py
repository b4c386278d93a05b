"""The one error that users are meant to see."""

import shlex
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in input, options or set-up. The message says how to mend it."""


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def quoted(value: object, limit: int = 60) -> str:
    """A user's value for a message: short, on one line, and harmless to a terminal."""
    text = str(value)
    shown = printable(text[:limit])
    return f'"{shown}…"' if len(text) > limit else f'"{shown}"'


def pasted(value: str) -> str:
    """A user's value as one word of a command."""
    return shlex.quote(printable(value))


def listed(values: Iterable[object], limit: int = 20) -> str:
    """Users' values for a message, separated by commas."""
    shown = [quoted(value)[1:-1] for value in values]
    return ", ".join(shown[:limit]) + (", …" if len(shown) > limit else "")
