"""Content hashes, which tell one input, model or set of settings from another."""

import hashlib
import json
from pathlib import Path


def digest_of_value(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path) -> list[Path]:
    """The files below a folder, relative to it and sorted, without hidden ones and bytecode."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(f for f in files if not any(p.startswith((".", "__pycache__")) for p in f.parts))


def digest_of_folder(folder: Path) -> str:
    return digest_of_value({f.as_posix(): digest_of_file(folder / f) for f in files_in(folder)})


def versioned(name: str, **versions: int) -> str:
    """A cache key with the versions of the code that shapes its values. Version 1 adds nothing,
    so that caches from before there were others still hit."""
    return "-".join([name, *(f"{part}{n}" for part, n in sorted(versions.items()) if n != 1)])
