"""Temporary files on the driver's disk, and clearing those of runs that were killed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, FileLock

from paraspark.stopping import on_stop

PREFIX = "paraspark-"
LOCK, MARK = "in-use.lock", "made-by-paraspark"
USER = os.getuid() if os.name == "posix" else 0


def claim(folder: Path) -> BaseFileLock:
    """The folder is in use while this lock lives. The system frees it however the process ends."""
    lock = FileLock(folder / LOCK, thread_local=False)
    lock.acquire()
    (folder / MARK).touch()  # Only now, or another run could find the folder marked but free.
    return lock


def is_abandoned(folder: Path) -> bool:
    """Whether this user's paraspark claimed it, in a process that has ended."""
    with suppress(OSError):  # Also filelock's Timeout.
        if not folder.is_symlink() and (folder / MARK).stat().st_uid == USER:
            with FileLock(folder / LOCK, timeout=0):
                return True
    return False


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name,
        on_stop(partial(shutil.rmtree, name)),
    ):
        lock = claim(Path(name))
        (folder := Path(name, "files")).mkdir()
        try:
            yield folder
        finally:
            lock.release()


def clear_abandoned_folders() -> None:
    for folder in filter(is_abandoned, Path(tempfile.gettempdir()).glob(f"{PREFIX}*")):
        shutil.rmtree(folder, ignore_errors=True)
