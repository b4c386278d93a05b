"""Every path that a user names, through Hadoop's file system API."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.sql import SparkSession

from paraspark.digests import digest_of_file
from paraspark.errors import UserError
from paraspark.temporary import temporary_folder

URI = re.compile(r"[A-Za-z][\w+.-]*:/")
# What a file system says when it refuses, and also what is raised when Java is gone.
REFUSALS = (Py4JJavaError, OSError)
FAULTS = (Py4JError, OSError)


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool
    size: int
    modified: float

    @property
    def name(self) -> str:
        return name_of(self.path)


def name_of(path: str) -> str:
    return path.rstrip("/").rsplit("/", 1)[-1]


def shown(path: str) -> str:
    """A qualified path as its user would write it."""
    return path.removeprefix("file:")


def real_path(path: str) -> str:
    """A qualified path without the local disk's symbolic links."""
    return f"file:{Path(shown(path)).resolve()}" if path.startswith("file:") else path


def literal(path: str) -> str:
    """The path as a glob that matches only itself. Spark's readers take every path for a glob."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def reason_of(error: Exception) -> str:
    """The first line of the innermost message."""
    if not isinstance(error, Py4JJavaError):
        return getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
    cause = error.java_exception
    while cause.getCause() is not None:
        cause = cause.getCause()
    return str(cause.getMessage() or cause.toString()).splitlines()[0]


class Storage:
    """Methods take and return the qualified paths that `qualify` makes."""

    def __init__(self, spark: SparkSession) -> None:
        jvm: Any = spark._jvm
        self._new_path = jvm.org.apache.hadoop.fs.Path
        self._to_the_end = jvm.org.apache.hadoop.io.IOUtils.readFullyToByteArray
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()

    def _open(self, path: str) -> tuple[Any, Any]:
        hadoop_path = self._new_path(path)
        return hadoop_path.getFileSystem(self._conf), hadoop_path

    def qualify(self, path: str) -> str:
        """The full URI of a path that a user gave."""
        if not URI.match(path):
            path = str(Path(path).expanduser())
            path = path if path.startswith("/") else f"./{path}"  # A colon is then no scheme.
        try:
            system, hadoop_path = self._open(path)
            qualified = str(system.makeQualified(hadoop_path).toString())
            if system.exists(hadoop_path) and system.getFileStatus(hadoop_path).isDirectory():
                # A server that is down or forbids it says so now.
                system.listStatusIterator(hadoop_path)
        except Py4JJavaError as error:
            raise UserError(f"{path} can't be opened: {reason_of(error)}") from None
        local = self._local(qualified)
        return real_path(qualified) if local and local.is_dir() else qualified

    def omit_checksum_files(self) -> None:
        """Hadoop would put a hidden .crc beside each local file, and balk if the file is edited."""
        system, _ = self._open("file:/")
        system.setWriteChecksum(False)
        system.setVerifyChecksum(False)

    @staticmethod
    def _local(path: str) -> Path | None:
        return Path(shown(path)) if path.startswith("file:") else None

    @staticmethod
    def _entry(status: Any) -> Entry:
        return Entry(
            status.getPath().toString(),
            status.isDirectory(),
            status.getLen(),
            status.getModificationTime() / 1000,
        )

    def entry(self, path: str) -> Entry | None:
        system, hadoop_path = self._open(path)
        if not system.exists(hadoop_path):
            return None
        return self._entry(system.getFileStatus(hadoop_path))

    def children(self, folder: str) -> list[Entry]:
        """Sorted by name; empty if the folder is missing."""
        system, hadoop_path = self._open(folder)
        statuses = system.listStatus(hadoop_path) if system.exists(hadoop_path) else []
        return sorted(map(self._entry, statuses), key=lambda entry: entry.path)

    def files(self, folder: str, *, skip: tuple[str, ...] = ()) -> list[Entry]:
        """All files below a folder, but not in the subfolders whose names start with `skip`."""
        entries = []
        for child in self.children(folder):
            if not child.is_folder:
                entries.append(child)
            elif not child.name.startswith(skip):
                entries += self.files(child.path, skip=skip)
        return entries

    def glob(self, pattern: str) -> list[Entry]:
        system, hadoop_path = self._open(pattern)
        try:
            statuses = system.globStatus(hadoop_path) or []
        except Py4JJavaError as error:
            raise UserError(f"{shown(pattern)} can't be listed: {reason_of(error)}") from None
        return sorted(map(self._entry, statuses), key=lambda entry: entry.path)

    def make_folder(self, path: str) -> bool:
        system, hadoop_path = self._open(path)
        return bool(system.mkdirs(hadoop_path))

    def delete(self, path: str) -> None:
        """Delete a file, or a folder with all that it holds."""
        system, hadoop_path = self._open(path)
        if system.exists(hadoop_path):
            system.delete(hadoop_path, True)

    def delete_if_empty(self, folder: str) -> None:
        system, hadoop_path = self._open(folder)
        with suppress(Py4JJavaError):  # Hadoop refuses if it is not.
            system.delete(hadoop_path, False)

    def move_file(self, source: str, target: str) -> None:
        system, source_path = self._open(source)
        target_path = self._new_path(target)
        system.mkdirs(target_path.getParent())
        if not system.rename(source_path, target_path):
            raise OSError(f"{shown(source)} could not be moved to {shown(target)}")

    def read_text(self, path: str) -> str:
        """For small files."""
        with self.local_copy(path) as local:
            return local.read_text(encoding="utf-8")

    def write_text(self, path: str, text: str) -> None:
        """For small files."""
        system, hadoop_path = self._open(path)
        stream = system.create(hadoop_path, True)
        try:
            stream.write(bytearray(text.encode()))
        finally:
            stream.close()

    def touch(self, path: str) -> None:
        """Set a file's time to now, where the file system and its permissions allow that."""
        system, hadoop_path = self._open(path)
        with suppress(Py4JJavaError):
            system.setTimes(hadoop_path, int(time.time() * 1000), -1)

    def last_bytes(self, file: Entry, count: int) -> bytes:
        system, hadoop_path = self._open(file.path)
        stream = system.open(hadoop_path)
        try:
            stream.seek(file.size - count)
            return bytes(self._to_the_end(stream))
        finally:
            stream.close()

    def fingerprint(self, file: Entry) -> str:
        """Changes when the file does: its SHA-256 if it is local, else its size and time."""
        local = self._local(file.path)
        try:
            return digest_of_file(local) if local else f"{file.size}@{file.modified}"
        except OSError as error:
            raise UserError(f"{local} can't be read: {error.strerror}.") from None

    @contextmanager
    def local_copy(self, path: str) -> Iterator[Path]:
        """The file or folder on the driver's disk, to be read only."""
        if local := self._local(path):
            yield local
            return
        with temporary_folder() as folder:
            copy = folder / name_of(path)
            system, hadoop_path = self._open(path)
            system.copyToLocalFile(False, hadoop_path, self._new_path(f"file:{copy}"), True)
            yield copy

    @contextmanager
    def new_file(self, path: str) -> Iterator[Path]:
        """A place on the driver's disk; what is written there ends up at `path`."""
        if local := self._local(path):
            local.parent.mkdir(parents=True, exist_ok=True)
            yield local
            return
        with temporary_folder() as folder:
            draft = folder / "draft"
            yield draft
            system, hadoop_path = self._open(path)
            system.copyFromLocalFile(False, True, self._new_path(f"file:{draft}"), hadoop_path)
