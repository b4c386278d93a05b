"""On the driver: from an encoder's name to the folder that executors will load."""

import json
from dataclasses import dataclass
from pathlib import Path

from paraspark.digests import digest_of_folder, versioned
from paraspark.errors import UserError
from paraspark.frozen.v1.lexicon import TABLE
from paraspark.home import home
from paraspark.hub import MANIFEST, convert_once, download, require_torch
from paraspark.options.models import DEFAULT_ENCODER
from paraspark.progress import note
from paraspark.text.cleaning import CLEANING_VERSION

DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CONVERSION_VERSION = 1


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
        name = f"{self.revision[:40]}-{self.precision}"
        return versioned(name, conversion=CONVERSION_VERSION, cleaning=CLEANING_VERSION)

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
    require_torch(name)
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


def _download(name: str, revision: str | None) -> Path:
    repository = name if "/" in name else f"sentence-transformers/{name}"
    return download(repository, revision, role="encoder")


def _converted(name: str, revision: str, source: Path | None) -> Path:
    return convert_once(
        name,
        lambda: source or _download(name, revision),
        home("encoders") / f"{revision[:40]}-v{CONVERSION_VERSION}",
        converter="paraspark.vectors.conversion",
        kind="sentence-transformers model",
    )
