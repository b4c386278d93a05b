"""Folders in which a program keeps its own record of which files hold the data."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from paraspark.errors import UserError, listed, pasted
from paraspark.runtime.storage import Entry, Storage, literal, name_of, shown

DELTA_LOG = "_delta_log"
# The marks of a table's folder, as globs.
LAKES = {"Delta Lake": DELTA_LOG, "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
NOTE_BYTES = 10_000_000


def refuse_lake_tables(storage: Storage, paths: Iterable[str], *, above: bool = True) -> None:
    """Looks at the folder of each path and, with `above`, at all that hold that one."""
    folders: set[str] = set()
    for path in paths:
        while "/" in path.partition(":")[2].lstrip("/"):
            folders.add(path := path.rpartition("/")[0])
            if not above:
                break
    for folder in sorted(folders):
        for lake, mark in LAKES.items():
            if _matches(storage, f"{literal(folder)}/{mark}"):
                way = "Give it by name, as table:NAME, or export it as plain Parquet."
                raise UserError(
                    f"{shown(folder)} is a table of {lake}, whose Parquet files also hold deleted "
                    f"and old rows. {'Name that folder itself.' if mark == DELTA_LOG else way}"
                )


def last_delta_commit(storage: Storage, folder: str) -> Entry | None:
    if not ((entry := storage.entry(folder)) and entry.is_folder):
        return None
    commits = storage.glob(f"{literal(folder)}/{DELTA_LOG}/{'[0-9]' * 20}.json")
    return commits[-1] if commits else None


def _matches(storage: Storage, pattern: str) -> bool:
    try:
        return bool(storage.glob(pattern))
    except UserError:  # A folder above the input may not be ours to list.
        return False


def saved_dataset(storage: Storage, folder: str) -> list[Entry]:
    """The files of a folder from Hugging Face's `save_to_disk`, without those of its cache."""
    if splits := _note(storage, f"{folder}/dataset_dict.json").get("splits"):
        if len(splits) > 1:
            raise UserError(
                f"{shown(folder)} is a Hugging Face data set with the splits {listed(splits)}. "
                f"Name the folder of one, such as {pasted(f'{shown(folder)}/{splits[0]}')}."
            )
        folder = f"{folder}/{splits[0]}"
    files = []
    for listed_file in _note(storage, f"{folder}/state.json").get("_data_files", ()):
        path = f"{folder}/{name_of(listed_file['filename'])}"
        if (file := storage.entry(path)) is None:
            raise UserError(f"{shown(path)} is missing, though state.json beside it lists it.")
        files.append(file)
    return files


def _note(storage: Storage, path: str) -> dict[str, Any]:
    """Empty if the file is missing, or is something else of that name."""
    with suppress(ValueError):
        if (file := storage.entry(path)) and not file.is_folder and file.size < NOTE_BYTES:
            return (
                content if isinstance(content := json.loads(storage.read_text(path)), dict) else {}
            )
    return {}
