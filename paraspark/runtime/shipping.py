"""Code and models reach executors through Spark, never from a shared disk or the network."""

import hashlib
import pickle
import shutil
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar
from weakref import WeakKeyDictionary

from pyspark import SparkFiles
from pyspark.sql import SparkSession

import paraspark
from paraspark.digests import files_in
from paraspark.runtime.portable import is_connect
from paraspark.runtime.session import is_local
from paraspark.temporary import (
    PREFIX,
    claim,
    clear_abandoned_folders,
    is_abandoned,
    temporary_folder,
)

OUTBOX = f"{PREFIX}outbox"
CODE = f"{PREFIX}code.zip"
_claims: list[object] = []  # Held until the process ends.
_uploaded: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()

Value = TypeVar("Value", covariant=True)


@dataclass(frozen=True)
class ShippedFolder:
    """A `local` one was not sent, since its readers are on the driver's machine."""

    name: str
    local: Path | None = None

    def path(self) -> Path:
        """The folder on the machine that asks."""
        return self.local or Path(SparkFiles.get(self.name))


class Shared(Protocol[Value]):
    @property
    def value(self) -> Value: ...


@dataclass(frozen=True)
class _Uploaded(Generic[Value]):
    folder: ShippedFolder

    @property
    def value(self) -> Value:
        return _unpickled(self.folder.path() / "value")


@lru_cache(maxsize=4)
def _unpickled(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def share(spark: SparkSession, value: Value) -> Shared[Value]:  # type: ignore[misc]
    """Send a value once to each executor. Spark Connect has no broadcast variables."""
    if not is_connect(spark):
        return spark.sparkContext.broadcast(value)
    with temporary_folder() as folder:
        (folder / "value").write_bytes(pickled := pickle.dumps(value))
        return _Uploaded(ship_folder(spark, folder, key=hashlib.sha256(pickled).hexdigest()[:24]))


def ship_code(spark: SparkSession) -> None:
    package = Path(paraspark.__file__).parent
    needed = (f for f in files_in(package) if f.suffix == ".py" or f.name == "vocabulary.json")
    sources = (Path(package.name, file) for file in needed)
    if is_connect(spark):
        _upload(spark, CODE, package.parent, sources)
    elif archive := _pack_once(CODE, package.parent, sources):
        spark.sparkContext.addPyFile(str(archive))


def ship_folder(spark: SparkSession, folder: Path, *, key: str) -> ShippedFolder:
    """Send a folder of the driver's to every executor. `key` must change when its content does."""
    name = f"paraspark-{key}.zip"
    if is_local(spark):
        return ShippedFolder(name, folder)
    if is_connect(spark):
        _upload(spark, name, folder, files_in(folder))
    elif archive := _pack_once(name, folder, files_in(folder)):
        spark.sparkContext.addArchive(str(archive))
        _delete_spare_copies(spark)
    return ShippedFolder(name)


def _upload(spark: SparkSession, name: str, root: Path, files: Iterable[Path]) -> None:
    """Over Spark Connect, once for each session."""
    if name not in (names := _uploaded.setdefault(spark, set())):
        with temporary_folder() as folder:
            archive = str(_pack(folder / name, root, files))
            spark.addArtifacts(archive, pyfile=name == CODE, archive=name != CODE)
        sys.path[:] = (path for path in sys.path if path != archive)  # The client adds it here too.
        names.add(name)


def _delete_spare_copies(spark: SparkSession) -> None:
    """Spark unpacks each archive from a copy in a folder of its own, and keeps that copy. After a
    kill, nothing would tell whose it was."""
    jvm: Any = spark._jvm
    is_ours = jvm.org.apache.spark.util.ShutdownHookManager.hasShutdownDeleteDir
    for copy in Path(jvm.System.getProperty("java.io.tmpdir")).glob(f"spark-*/{PREFIX}*"):
        if is_ours(jvm.java.io.File(str(copy.parent.resolve()))):
            copy.unlink()


def clear_after_dead_runs(spark: SparkSession) -> None:
    """A killed Java leaves its temporary folder, with copies of all that was shipped. Only
    paraspark's files go: that Java may have been a notebook's, which has others there."""
    clear_abandoned_folders()
    if is_connect(spark):
        return
    beside = Path(SparkFiles.getRootDirectory()).parent.parent
    for outbox in filter(is_abandoned, list(beside.glob(f"spark-*/userFiles-*/{OUTBOX}"))):
        copies = outbox.parent.parent.glob(f"*/{PREFIX}*")
        for copy in sorted(copies, key=lambda path: path == outbox):  # It is the mark, so last.
            with suppress(OSError):
                shutil.rmtree(copy) if copy.is_dir() else copy.unlink()


def _pack_once(name: str, root: Path, files: Iterable[Path]) -> Path | None:
    """Zip the files, unless this Spark context has them already."""
    # Late executors fetch from here, so it must last as long as the context; Spark removes it.
    archive = Path(SparkFiles.getRootDirectory(), OUTBOX, name)
    if archive.exists():
        return None
    if not archive.parent.exists():
        archive.parent.mkdir()
        _claims.append(claim(archive.parent))
    return _pack(archive.with_suffix(".draft"), root, files).rename(archive)


def _pack(archive: Path, root: Path, files: Iterable[Path]) -> Path:
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        for file in files:
            packed.write(root / file, file.as_posix())
    return archive
