"""Fields inside nested values, by their dotted names."""

from collections.abc import Collection, Iterator
from typing import Any

SHOWN_DEPTH = 4


def json_of(column: str) -> str:
    """The name of the column that has a nested one's values as JSON."""
    return f"{column} (as JSON)"


def first_step(keys: Collection[str], dotted: str) -> tuple[str, str] | None:
    """The key that a dotted name starts with, and the rest of that name. Keys may hold dots."""
    ends = [len(dotted), *(place for place in reversed(range(len(dotted))) if dotted[place] == ".")]
    for end in ends:
        if dotted[:end] in keys:
            return dotted[:end], dotted[end + 1 :]
    folded = {key.casefold(): key for key in keys}
    for end in ends:
        if (key := folded.get(dotted[:end].casefold())) is not None:
            return key, dotted[end + 1 :]
    return None


def field_of(value: Any, dotted: str) -> Any:
    """Raises KeyError if there is no such field."""
    while dotted:
        if not (step := isinstance(value, dict) and first_step(value, dotted)):
            raise KeyError(dotted)
        value, dotted = value[step[0]], step[1]
    return value


def fields_in(value: Any, name: str, depth: int = SHOWN_DEPTH) -> Iterator[tuple[str, Any]]:
    """The dotted name and the value of each field. What a list holds is shown, after `[]`."""
    if isinstance(value, dict) and value and depth:
        for key, inner in value.items():
            yield from fields_in(inner, f"{name}.{key}", depth - 1)
    elif isinstance(value, list) and value and depth:
        yield from fields_in(value[0], f"{name}[]", depth - 1)
    else:
        yield name, value
