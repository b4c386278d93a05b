"""Code and models reach executors through Spark, never from a shared disk or the network."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession

import paraspark
from paraspark.digests import files_in
from paraspark.runtime.session import is_local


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
    needed = (f for f in files_in(package) if f.suffix == ".py" or f.parts[0] == "frozen")
    sources = (Path(package.name, file) for file in needed)
    if archive := _pack_once("paraspark-code.zip", package.parent, sources):
        spark.sparkContext.addPyFile(str(archive))


def ship_folder(spark: SparkSession, folder: Path, *, key: str) -> ShippedFolder:
    """Send a folder of the driver's to every executor. `key` must change when its content does."""
    name = f"paraspark-{key}.zip"
    if is_local(spark):
        return ShippedFolder(name, folder)
    if archive := _pack_once(name, folder, files_in(folder)):
        spark.sparkContext.addArchive(str(archive))
    return ShippedFolder(name)


def _pack_once(name: str, root: Path, files: Iterable[Path]) -> Path | None:
    """Zip the files, unless this Spark context has them already."""
    # Late executors fetch from here, so it must last as long as the context; Spark removes it.
    archive = Path(SparkFiles.getRootDirectory(), "paraspark-outbox", name)
    if archive.exists():
        return None
    archive.parent.mkdir(exist_ok=True)
    draft = archive.with_suffix(".draft")
    with zipfile.ZipFile(draft, "w", strict_timestamps=False) as packed:
        for file in files:
            packed.write(root / file, file.as_posix())
    return draft.rename(archive)
