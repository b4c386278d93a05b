"""Strict JSON, one object a line."""

import json
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite
from pathlib import Path
from typing import Any

# JSON allows these as they are, but many readers take them for the end of a line.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


class JsonText:
    """A value that is JSON already."""

    def __init__(self, text: str) -> None:
        self.text = text


def to_json(value: Any) -> str:
    """JSON has no NaN or infinity. They become "NaN", "Infinity" and "-Infinity", which Spark,
    JavaScript and Python's `float` read as those. A Decimal is a number with all of its digits."""
    try:
        return ENCODER.encode(value)
    except (TypeError, ValueError):
        return _by_parts(value)


def _by_parts(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{ENCODER.encode(k)}: {_by_parts(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_by_parts, value))}]"
    if isinstance(value, JsonText):
        return value.text
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, float) and not isfinite(value):
        return f'"{json.dumps(value)}"'
    return ENCODER.encode(value)


def write_json_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            line = to_json(row)
            file.write(f"{line if line.isascii() else line.translate(LINE_BREAKS)}\n")
