"""Code and models reach executors through Spark, never from a shared disk or the network."""

import shutil
import sys
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pyspark import SparkFiles
from pyspark.sql import SparkSession

import paraspark
from paraspark.core.digests import files_in
from paraspark.core.errors import UserError
from paraspark.core.machine import (
    PREFIX,
    claim,
    clear_abandoned_folders,
    is_abandoned,
    temporary_folder,
)
from paraspark.engine.spark.portable import is_connect
from paraspark.engine.spark.session import is_local

OUTBOX = f"{PREFIX}outbox"
CODE = f"{PREFIX}code.zip"
_claims: list[object] = []  # Held until the process ends.
_uploaded: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ShippedFolder:
    """A `local` one was not sent, since its readers are on the driver's machine."""

    name: str
    local: Path | None = None

    def path(self) -> Path:
        """The folder on the machine that asks."""
        return self.local or Path(SparkFiles.get(self.name))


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


def find_shipped(shipped: Mapping[Path, ShippedFolder], folder: Path) -> Path:
    for place in (shipped[folder].path(), folder):
        if place.exists():
            return place
    raise UserError(
        "A stream over Spark Connect is not given what its session uploaded. Name a folder "
        "that executors mount at the same place as models=."
    )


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
