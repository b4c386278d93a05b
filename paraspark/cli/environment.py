"""The packages that executors import, as one archive for spark-submit's --archives.

It holds no interpreter, no Spark and no paraspark: nodes have the first two, and a job ships its
own code. venv-pack and conda-pack can't pack an editable install, nor pick packages by what needs
them.
"""

import io
import shlex
import sys
import tarfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paraspark.core.digests import digest_of_value
from paraspark.core.machine import PREFIX, home
from paraspark.core.progress import log
from paraspark.core.stopping import on_stop

DRIVER_ONLY = {
    *("gensim", "huggingface-hub", "matplotlib", "openpyxl", "pooch", "pyspark"),
    *("onnx", "safetensors", "scikit-learn"),
}
# -S keeps the node's own packages out.
STARTER = """#!/bin/sh
export PYTHONPATH="$(cd "$(dirname "$0")/.." && pwd)/packages${{PYTHONPATH:+:$PYTHONPATH}}"
for python in {preferred} {name}; do
  command -v "$python" >/dev/null && exec "$python" -S "$@"
done
echo "paraspark needs {name} on every node, as on the driver." >&2
exit 1
"""


def packed_environment(*, torch: bool) -> Path:
    """Packed on first use, and again when a package's version changes."""
    packages = needed_packages(torch=torch)
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    preferred = shlex.quote(str(Path(sys.executable).resolve()))
    starter = STARTER.format(preferred=preferred, name=name)
    key = digest_of_value(
        [starter, sorted((n, package.version) for n, package in packages.items())]
    )
    archive = home("environments").resolve() / f"{PREFIX}{key[:16]}.tar.gz"
    with FileLock(archive.with_suffix(".lock")):
        if not archive.exists():
            log.info("Packing the executors' environment into %s. This is done once.", archive)
            with on_stop((draft := archive.with_suffix(".draft")).unlink):
                _pack(draft, starter, list(packages.values()))
            draft.rename(archive)
    return archive


def needed_packages(*, torch: bool) -> dict[str, Distribution]:
    every = _requirements(distribution("paraspark"), "torch" if torch else "")
    wanted = [requirement for requirement in every if requirement.name not in DRIVER_ONLY]
    packages: dict[str, Distribution] = {}
    followed = set()
    while wanted:
        requirement = wanted.pop()
        name = canonicalize_name(requirement.name)
        packages.setdefault(name, distribution(name))
        for extra in ("", *requirement.extras):
            if (name, extra) not in followed:
                followed.add((name, extra))
                wanted += _requirements(packages[name], extra)
    return packages


def _requirements(package: Distribution, extra: str) -> list[Requirement]:
    every = map(Requirement, package.requires or ())
    return [r for r in every if r.marker is None or r.marker.evaluate({"extra": extra})]


def _pack(path: Path, starter: str, packages: list[Distribution]) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        entry = tarfile.TarInfo("bin/python")
        entry.size, entry.mode = len(starter.encode()), 0o755
        archive.addfile(entry, io.BytesIO(starter.encode()))
        for file in (file for package in packages for file in package.files or ()):
            # Tests stay: numpy, for one, imports from its own.
            if ".." not in file.parts and Path(file.locate()).is_file():
                archive.add(file.locate(), f"packages/{file}", filter=_unowned)


def _unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)
    return entry
