"""Paths over Spark Connect, which has no Hadoop file API: the client's own disk."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from pyspark.sql import SparkSession

from paraspark.errors import UserError
from paraspark.runtime.portable import is_connect
from paraspark.runtime.storage import URI, Entry, Storage, shown


def storage_of(spark: SparkSession) -> Storage:
    return DiskStorage() if is_connect(spark) else Storage(spark)


class DiskStorage(Storage):
    """What models, caches and stores need. Input files are for jobs, which have Hadoop."""

    def __init__(self) -> None:
        pass

    def qualify(self, path: str) -> str:
        if URI.match(path) and not path.startswith("file:"):
            raise UserError(
                f"Over Spark Connect, {path} can't be opened. Name a folder on this machine. "
                "For a cache or a store, executors must mount it at the same place."
            )
        return f"file:{Path(re.sub('^file:(//)?', '', path)).expanduser().resolve()}"

    def entry(self, path: str) -> Entry | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (local := Path(shown(path))).stat()
            return Entry(path, local.is_dir(), status.st_size, status.st_mtime)
        return None

    def children(self, folder: str) -> list[Entry]:
        paths = sorted(f"file:{path}" for path in Path(shown(folder)).glob("*"))
        return [entry for entry in map(self.entry, paths) if entry]

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(local) if (local := Path(shown(path))).is_dir() else local.unlink()

    def delete_if_empty(self, folder: str) -> None:
        with suppress(OSError):
            Path(shown(folder)).rmdir()

    def move_file(self, source: str, target: str) -> None:
        with self.new_file(target) as place:
            Path(shown(source)).rename(place)

    def write_text(self, path: str, text: str) -> None:
        with self.new_file(path) as place:
            place.write_text(text, encoding="utf-8")

    def touch(self, path: str) -> None:
        with suppress(OSError):
            os.utime(shown(path))
