"""This machine: its cores, the folder for downloads, and temporary folders."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from filelock import BaseFileLock, FileLock
from platformdirs import user_cache_path

from paraspark.core.errors import UserError
from paraspark.core.stopping import on_stop

PREFIX = "paraspark-"
LOCK, MARK = "in-use.lock", "made-by-paraspark"
USER = os.getuid() if os.name == "posix" else 0


@cache
def usable_cores() -> int:
    """Within its affinity and its container's limit."""
    from joblib import cpu_count  # Slow to import.

    return cpu_count()


def home(subfolder: str) -> Path:
    folder = Path(os.environ.get("PARASPARK_HOME") or user_cache_path("paraspark")) / subfolder
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{folder} can't be made ({error.strerror}). Point PARASPARK_HOME at a writable folder."
        ) from None
    return folder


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
