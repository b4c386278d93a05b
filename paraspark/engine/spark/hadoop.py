"""Paths through Hadoop's file system API: HDFS, S3 and whatever else Spark has been set up for."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.sql import SparkSession

from paraspark.core.errors import UserError
from paraspark.core.machine import temporary_folder
from paraspark.core.storage import (
    URI,
    Entry,
    Storage,
    is_remote,
    name_of,
    real_path,
    reason_of,
    shown,
)
from paraspark.engine.spark.portable import is_connect


def storage_of(spark: SparkSession) -> Storage:
    """Spark Connect has no Hadoop file API, so there it is the client's own disk."""
    return Storage() if is_connect(spark) else HadoopStorage(spark)


class HadoopStorage(Storage):
    def __init__(self, spark: SparkSession) -> None:
        jvm: Any = spark._jvm
        self._new_path = jvm.org.apache.hadoop.fs.Path
        self._to_the_end = jvm.org.apache.hadoop.io.IOUtils.readFullyToByteArray
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()

    @contextmanager
    def _opened(self, path: str) -> Iterator[tuple[Any, Any]]:
        """The path's file system, and Hadoop's form of it."""
        try:
            place = self._new_path(path)
            yield place.getFileSystem(self._conf), place
        except Py4JJavaError as error:
            raise OSError(reason_of(error)) from error
        except Py4JError as error:
            raise ConnectionError("Java has ended.") from error

    def qualify(self, path: str) -> str:
        if not URI.match(path):
            path = str(Path(path).expanduser())
            path = path if path.startswith("/") else f"./{path}"  # A colon is then no scheme.
        try:
            with self._opened(path) as (system, place):
                qualified = str(system.makeQualified(place).toString())
                if not (system.exists(place) and system.getFileStatus(place).isDirectory()):
                    return qualified
                system.listStatusIterator(place)  # A server that forbids it says so now.
        except OSError as error:
            raise UserError(f"{path} can't be opened: {error}") from None
        return real_path(qualified)

    def omit_checksum_files(self) -> None:
        """Hadoop would put a hidden .crc beside each local file, and balk if the file is edited."""
        with self._opened("file:/") as (system, _):
            system.setWriteChecksum(False)
            system.setVerifyChecksum(False)

    def entry(self, path: str) -> Entry | None:
        with self._opened(path) as (system, place):
            return _as_entries([system.getFileStatus(place)])[0] if system.exists(place) else None

    def children(self, folder: str) -> list[Entry]:
        with self._opened(folder) as (system, place):
            return _as_entries(system.listStatus(place) if system.exists(place) else [])

    def glob(self, pattern: str) -> list[Entry]:
        try:
            with self._opened(pattern) as (system, place):
                return _as_entries(system.globStatus(place) or [])
        except OSError as error:
            raise UserError(f"{shown(pattern)} can't be listed: {error}") from None

    def make_folder(self, path: str) -> None:
        with self._opened(path) as (system, place):
            system.mkdirs(place)

    def home(self) -> str:
        """The user's folder on the default file system."""
        with self._opened("/") as (system, _):
            return str(system.getHomeDirectory().toString())

    def make_temporary_folder(self, path: str) -> None:
        """Java deletes it as it ends."""
        with self._opened(path) as (system, place):
            system.mkdirs(place)
            system.deleteOnExit(place)

    def delete(self, path: str) -> None:
        with self._opened(path) as (system, place):
            if system.exists(place):
                system.delete(place, True)

    def delete_if_empty(self, folder: str) -> None:
        with suppress(OSError), self._opened(folder) as (system, place):
            system.delete(place, False)  # Hadoop refuses if it is not.

    def move_file(self, source: str, target: str) -> None:
        with self._opened(source) as (system, place):
            system.mkdirs((moved := self._new_path(target)).getParent())
            if not system.rename(place, moved):
                raise OSError(f"{shown(source)} could not be moved to {shown(target)}")

    def write_text(self, path: str, text: str) -> None:
        with self._opened(path) as (system, place), closing(system.create(place, True)) as stream:
            stream.write(bytearray(text.encode()))

    def touch(self, path: str) -> None:
        with suppress(OSError), self._opened(path) as (system, place):
            system.setTimes(place, int(time.time() * 1000), -1)

    def last_bytes(self, file: Entry, count: int) -> bytes:
        with self._opened(file.path) as (system, place), closing(system.open(place)) as stream:
            stream.seek(file.size - count)
            return bytes(self._to_the_end(stream))

    def local_copy(self, path: str) -> Any:
        return self._downloaded(path) if is_remote(path) else super().local_copy(path)

    def new_file(self, path: str) -> Any:
        return self._uploading(path) if is_remote(path) else super().new_file(path)

    @contextmanager
    def _downloaded(self, path: str) -> Iterator[Path]:
        with temporary_folder() as folder:
            copy = folder / name_of(path)
            with self._opened(path) as (system, place):
                system.copyToLocalFile(False, place, self._new_path(f"file:{copy}"), True)
            yield copy

    @contextmanager
    def _uploading(self, path: str) -> Iterator[Path]:
        with temporary_folder() as folder:
            yield (draft := folder / "draft")
            with self._opened(path) as (system, place):
                system.copyFromLocalFile(False, True, self._new_path(f"file:{draft}"), place)


def _as_entries(statuses: Iterable[Any]) -> list[Entry]:
    entries = (
        Entry(s.getPath().toString(), s.isDirectory(), s.getLen(), s.getModificationTime() / 1000)
        for s in statuses
    )
    return sorted(entries, key=lambda entry: entry.path)
