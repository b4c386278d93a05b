"""Every path that a user names. This is the local disk, and Spark adds Hadoop's file systems."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from wcmatch import glob

from paraspark.core.digests import digest_of_file
from paraspark.core.errors import UserError

URI = re.compile(r"[A-Za-z][\w+.-]*:/")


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


def is_remote(path: str | None) -> bool:
    return bool(path and URI.match(path) and not path.startswith("file:"))


def real_path(path: str) -> str:
    """A qualified path without the local disk's symbolic links."""
    return f"file:{Path(shown(path)).resolve()}" if path.startswith("file:") else path


def literal(path: str) -> str:
    """The path as a glob that matches only itself. Spark's readers take every path for a glob."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def reason_of(error: Exception) -> str:
    """The first line of the innermost message, from Python or from Java."""
    if (cause := getattr(error, "java_exception", None)) is None:
        return getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
    while cause.getCause() is not None:
        cause = cause.getCause()
    return str(cause.getMessage() or cause.toString()).splitlines()[0]


class Storage:
    """Methods take and return the paths that `qualify` makes, and raise `OSError`."""

    def qualify(self, path: str) -> str:
        """The full URI of a path that a user gave."""
        if is_remote(path):
            raise UserError(
                f"{path} is not on this machine's disk, and only a classic Spark session can "
                "open it. Name a local folder, or run on such a session."
            )
        local = Path(re.sub("^file:(//)?", "", path)).expanduser()
        try:
            if not local.is_dir():
                return f"file:{os.path.normpath(local.absolute())}"
            os.scandir(local).close()
        except OSError as error:
            raise UserError(f"{path} can't be opened: {reason_of(error)}") from None
        return f"file:{local.resolve()}"

    def entry(self, path: str) -> Entry | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (local := Path(shown(path))).stat()
            return Entry(path, local.is_dir(), status.st_size, status.st_mtime)
        return None

    def children(self, folder: str) -> list[Entry]:
        """Sorted by name; empty if the folder is missing."""
        local = Path(shown(folder))
        return self._entries(map(str, local.iterdir() if local.is_dir() else ()))

    def glob(self, pattern: str) -> list[Entry]:
        return self._entries(glob.glob(shown(pattern), flags=glob.BRACE | glob.DOTGLOB))

    def _entries(self, paths: Iterable[str]) -> list[Entry]:
        found = (self.entry(f"file:{path}") for path in sorted(paths))
        # Hadoop hides its checksum files.
        return [e for e in found if e and not (e.name[0] == "." and e.name.endswith(".crc"))]

    def files(self, folder: str, *, skip: tuple[str, ...] = ()) -> list[Entry]:
        """All files below a folder, but not in the subfolders whose names start with `skip`."""
        entries = []
        for child in self.children(folder):
            if not child.is_folder:
                entries.append(child)
            elif not child.name.startswith(skip):
                entries += self.files(child.path, skip=skip)
        return entries

    def parts(self, folder: str) -> list[Entry]:
        """The files of a Parquet table, in order."""
        return [file for file in self.children(folder) if file.name.endswith(".parquet")]

    def make_folder(self, path: str) -> None:
        Path(shown(path)).mkdir(parents=True, exist_ok=True)

    def delete(self, path: str) -> None:
        """Delete a file, or a folder with all that it holds."""
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(local) if (local := Path(shown(path))).is_dir() else local.unlink()

    def delete_if_empty(self, folder: str) -> None:
        with suppress(OSError):
            Path(shown(folder)).rmdir()

    def move_file(self, source: str, target: str) -> None:
        with self.new_file(target) as place:
            Path(shown(source)).rename(place)

    def read_text(self, path: str) -> str:
        """For small files."""
        with self.local_copy(path) as local:
            return local.read_text(encoding="utf-8")

    def write_text(self, path: str, text: str) -> None:
        with self.new_file(path) as place:
            place.write_bytes(text.encode())

    def touch(self, path: str) -> None:
        """Set a file's time to now, where the file system and its permissions allow that."""
        with suppress(OSError):
            os.utime(shown(path))

    def last_bytes(self, file: Entry, count: int) -> bytes:
        with Path(shown(file.path)).open("rb") as stream:
            stream.seek(file.size - count)
            return stream.read()

    def fingerprint(self, file: Entry) -> str:
        """Changes when the file does: its SHA-256 if it is local, else its size and time."""
        if is_remote(file.path):
            return f"{file.size}@{file.modified}"
        try:
            return digest_of_file(Path(shown(file.path)))
        except OSError as error:
            raise UserError(f"{shown(file.path)} can't be read: {error.strerror}.") from None

    @contextmanager
    def local_copy(self, path: str) -> Iterator[Path]:
        """The file or folder on this machine's disk, to be read only."""
        yield Path(shown(path))

    @contextmanager
    def new_file(self, path: str) -> Iterator[Path]:
        """A place on this machine's disk; what is written there ends up at `path`."""
        (local := Path(shown(path))).parent.mkdir(parents=True, exist_ok=True)
        yield local
