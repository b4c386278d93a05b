"""On the driver: fetching a model from the Hugging Face hub, and converting it once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE

from filelock import FileLock

from paraspark.core.digests import digest_of_value
from paraspark.core.errors import UserError
from paraspark.core.machine import home
from paraspark.core.progress import note
from paraspark.core.stopping import Phase, on_stop

# A converter writes this file, so a folder that has it is whole.
MANIFEST = "paraspark.json"
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "*.onnx", "*.h5", "*.ot", "*.msgpack"]
PICKLED = "pytorch_model*.bin"
LAUNCHER = "PARASPARK_LAUNCHER"  # spark-submit.sh puts its own path in this variable.
UNSUITABLE = 2  # A converter's exit status, after it has printed the reason.


def download(repository: str, revision: str | None, *, role: str) -> Path:
    """The folder of a snapshot, named by its commit. `role` is "encoder" or "judge"."""
    from huggingface_hub import constants, snapshot_download  # Slow to import.

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported it before paraspark.
    try:
        # Several processes that fill a cold cache at once can hang.
        with FileLock(home(f"{role}s") / f"{digest_of_value(repository)[:16]}.lock"):
            skipped = [*OTHER_RUNTIMES, "*.bin"]
            folder = Path(snapshot_download(repository, revision=revision, ignore_patterns=skipped))
            # Each module has its own folder, and only some may have their weights in both formats.
            safe = (file.relative_to(folder) for file in folder.rglob("model*.safetensors"))
            spare = [file.with_name(PICKLED).as_posix() for file in safe]
            snapshot_download(
                repository,
                revision=folder.name,  # The hub's main may move meanwhile.
                allow_patterns=[f"*{PICKLED}"],
                ignore_patterns=[*OTHER_RUNTIMES, *spare],
            )
    except Exception as error:  # The hub's client raises its own, its HTTP library's and OSError.
        reason = str(error).strip().splitlines()[0]
        raise UserError(
            f"The {role} {repository} is not a folder, and could not be downloaded ({reason}). "
            "Check the name and the network. Where there is none, give --models a folder that "
            "`paraspark fetch` has filled."
        ) from None
    return folder


def convert_once(
    name: str,
    source: Callable[[], Path],
    target: Path,
    *more: Path,
    converter: str,
    kind: str,
    needs_torch: bool,
) -> Path:
    """Run the module `converter`, unless `target` is there. It gets a process of its own, so that
    the driver is rid of its memory afterwards, and these paths: the source, a target, and `more`.
    `kind` says what the model should have been."""
    with FileLock(f"{target}.lock"):
        if (target / MANIFEST).exists():
            return target
        if needs_torch:
            require_torch(name)
        note(f"Fetching {name} and converting it to int8. This is done once.")
        draft = target.with_name(f"{target.name}.draft")
        for leftover in (draft, target):
            shutil.rmtree(leftover, ignore_errors=True)
        command = [sys.executable, "-m", converter, *map(str, (source(), draft, *more))]
        # On a busy machine, BLAS's threads wait on each other for minutes over such small products.
        alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with (
            subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=alone) as process,
            on_stop(process.kill, Phase.HALT),
            on_stop(partial(shutil.rmtree, draft)),
        ):
            reason, trace = process.communicate()
        if process.returncode == UNSUITABLE:
            raise UserError(f"{name} is no {kind}: {reason.strip()}")
        if process.returncode:
            raise RuntimeError(f"Converting {name} failed:\n{trace}")
        return draft.rename(target)


def require_torch(name: str) -> None:
    """Under the launcher, which owns its environment, what is missing is installed."""
    if find_spec("sentence_transformers") is None and (launcher := os.environ.get(LAUNCHER)):
        if subprocess.run([launcher, "--setup", "torch"]).returncode:
            raise UserError(f"{name} needs torch, which could not be installed.")
        invalidate_caches()
    if find_spec("sentence_transformers") is None:
        raise UserError(
            f'{name} needs torch and sentence-transformers: pip install "paraspark[torch]".'
        )
