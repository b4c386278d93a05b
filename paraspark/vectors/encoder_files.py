"""On the driver: from an encoder's name to the folder that executors will load."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from paraspark.digests import digest_of_folder, digest_of_value
from paraspark.errors import UserError
from paraspark.home import home
from paraspark.progress import note
from paraspark.settings import DEFAULT_ENCODER
from paraspark.vectors.encoder import MANIFEST
from paraspark.vectors.lexicon import TABLE

DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CONVERSION_VERSION = 1
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "*.onnx", "*.h5", "*.ot", "*.msgpack"]


@dataclass(frozen=True)
class EncoderFiles:
    """`revision` is the hub's commit, or the SHA-256 of a folder's content."""

    name: str
    revision: str
    precision: str
    device: str
    folder: Path

    @property
    def key(self) -> str:
        """The same only for encoders that give the same vectors."""
        return f"{self.revision[:40]}-{self.precision}"

    def describe(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision, "precision": self.precision}


def prepare_encoder(
    name: str, *, precision: str | None = None, device: str = "cpu", revision: str | None = None
) -> EncoderFiles:
    """Download the encoder and convert it to int8, unless that has been done or can't be."""
    if device != "cpu" and precision == "int8":
        raise UserError(f"int8 runs only on CPU. Leave out --precision or --device {device}.")
    source: Path | None = Path(name).expanduser().resolve()
    if source and source.is_dir():
        name, revision = str(source), digest_of_folder(source)
    elif revision or name == DEFAULT_ENCODER:
        source, revision = None, revision or DEFAULT_REVISION
    else:
        source = _download(name, None)
        revision = source.name
    reason = f"--device {device}" if device != "cpu" else "--precision float32"
    if device == "cpu" and precision != "float32":
        folder = _converted(name, revision, source)
        reason = json.loads((folder / MANIFEST).read_text()).get("unconvertible")
        if not reason:
            return EncoderFiles(name, revision, "int8", device, folder)
    _require_torch()
    note(f"{name} runs through sentence-transformers in float32, not in int8: {reason}.")
    return EncoderFiles(name, revision, "float32", device, source or _download(name, revision))


def lexicon_folder(encoder: EncoderFiles) -> Path:
    """The folder with the encoder's tokenizer and token vectors: for int8, its own."""
    folder = _converted(
        encoder.name, encoder.revision, encoder.folder if encoder.precision == "float32" else None
    )
    if not (folder / TABLE).exists():
        raise UserError(f"{encoder.name} has no token embeddings to align words by. Use another.")
    return folder


def _require_torch() -> None:
    if find_spec("sentence_transformers") is None:
        raise UserError("This encoder needs: pip install sentence-transformers")


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download  # Slow to import.

    repository = name if "/" in name else f"sentence-transformers/{name}"
    try:
        # Several processes that fill a cold cache at once can hang.
        with FileLock(home("encoders") / f"{digest_of_value(repository)[:16]}.lock"):
            for skipped in ([*OTHER_RUNTIMES, "*.bin"], OTHER_RUNTIMES):
                folder = Path(
                    snapshot_download(repository, revision=revision, ignore_patterns=skipped)
                )
                if any(folder.rglob("*.safetensors")):
                    break
    except Exception as error:  # The hub's client raises its own, its HTTP library's and OSError.
        reason = str(error).strip().splitlines()[0]
        raise UserError(
            f"The encoder {name} is not a folder, and could not be downloaded ({reason}). "
            "Check the name and the network, or save the model and give --encoder its folder."
        ) from None
    return folder


def _converted(name: str, revision: str, source: Path | None) -> Path:
    folder = home("encoders") / f"{revision[:40]}-v{CONVERSION_VERSION}"
    with FileLock(f"{folder}.lock"):
        if not (folder / MANIFEST).exists():
            _require_torch()
            note(f"Fetching {name} and converting it to int8. This is done once.")
            draft = folder.with_name(f"{folder.name}.draft")
            for leftover in (draft, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            _convert(name, source or _download(name, revision), draft)
            draft.rename(folder)
    return folder


def _convert(name: str, source: Path, target: Path) -> None:
    """In a process of its own, so that the driver is rid of torch's memory afterwards."""
    command = [sys.executable, "-m", "paraspark.vectors.conversion", str(source), str(target)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 2:
        raise UserError(f"{name} is no sentence-transformers model: {done.stdout.strip()}")
    if done.returncode:
        raise RuntimeError(f"Converting {name} failed:\n{done.stderr}")
