"""The columns that folders such as day=2026-03-01/ give to the files inside them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import unquote

from paraspark.formats.arrow_types import SPARKS_DIGITS

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    """`values` has one for each file, and `kind` is the Spark type to cast them to."""

    name: str
    values: list[str | None]
    kind: str


def partitions_of(paths: Sequence[str]) -> list[Partition]:
    """`paths` are those of files, from the input's folder down."""
    folders = list(map(_named_folders, paths))
    partitions = []
    for name in dict.fromkeys(name for named in folders for name in named):
        values = [None if named.get(name) == NO_VALUE else named.get(name) for named in folders]
        partitions.append(Partition(name, values, _kind({v for v in values if v is not None})))
    return partitions


def _named_folders(path: str) -> dict[str, str]:
    parts = (folder.partition("=") for folder in path.split("/")[:-1])
    return {unquote(name): unquote(value) for name, equals, value in parts if name and equals}


def _kind(values: set[str]) -> str:
    """What Spark would infer, if each value can be written back as it was: 007 is no number."""
    if values and all(re.fullmatch(r"0|-?[1-9][0-9]*", value) for value in values):
        if (digits := max(len(value.lstrip("-")) for value in values)) > SPARKS_DIGITS:
            return "string"
        bits = max(max(number, ~number).bit_length() for number in map(int, values))
        return "int" if bits < 32 else "bigint" if bits < 64 else f"decimal({digits},0)"
    spellings: dict[str, Callable[[str], str]] = {
        "double": lambda value: repr(float(value)) if "." in value else "",
        "date": lambda value: date.fromisoformat(value).isoformat(),
        "timestamp": lambda value: f"{datetime.fromisoformat(value):%Y-%m-%d %H:%M:%S}",
    }
    for kind, spelling in spellings.items():
        with suppress(ValueError):
            if values and all(value and spelling(value) == value for value in values):
                return kind
    return "string"
