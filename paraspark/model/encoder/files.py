"""On the driver: from an encoder's name to the folder that executors will load."""

import json
from dataclasses import dataclass
from pathlib import Path

from paraspark.digests import digest_of_folder, digest_of_value, files_in, versioned
from paraspark.errors import UserError
from paraspark.fetched import Fetched
from paraspark.home import home
from paraspark.hub import MANIFEST, convert_once, download, require_torch
from paraspark.model.encoder.tokens import TABLE
from paraspark.model.text.normalise import CLEANING_VERSION
from paraspark.options.models import DEFAULT_ENCODER
from paraspark.progress import note

DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
CONVERSION_VERSION = 1


@dataclass(frozen=True)
class EncoderFiles:
    """`revision` is the hub's commit, or the SHA-256 of a folder's content. `models` is where it
    was fetched to. A user's own folder, when it is run as it stands, has a `stamp`."""

    name: str
    revision: str
    precision: str
    device: str
    folder: Path
    models: Fetched | None = None
    stamp: str | None = None

    @property
    def key(self) -> str:
        """The same only for encoders that give the same vectors."""
        name = f"{self.revision[:40]}-{self.precision}"
        return versioned(name, conversion=CONVERSION_VERSION, cleaning=CLEANING_VERSION)

    def describe(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision, "precision": self.precision}

    def parts(self) -> dict[str, Path]:
        """What `Fetched` keeps of it."""
        parts = {_converted_name(self.revision): self.converted()}
        return parts | ({self.revision: self.folder} if self.precision == "float32" else {})

    def converted(self) -> Path:
        if self.precision == "int8":
            return self.folder
        return _converted(self.name, self.revision, self.folder, self.models)

    @property
    def converted_key(self) -> str:
        """The key under which that folder is sent to executors."""
        return self.key if self.precision == "int8" else f"{self.key}-lexicon"

    def require_unchanged(self) -> None:
        if self.stamp and self.stamp != _stamp(self.folder):
            raise UserError(f"The encoder in {self.name} has changed during this run.")


def prepare_encoder(
    name: str,
    *,
    precision: str | None = None,
    device: str = "cpu",
    revision: str | None = None,
    models: str | None = None,
) -> EncoderFiles:
    """Download the encoder and convert it to int8, unless that has been done or can't be. With
    `models`, an encoder of the hub's comes from that folder alone."""
    if device != "cpu" and precision == "int8":
        raise UserError(f"int8 runs only on CPU. Leave out --precision or --device {device}.")
    source: Path | None = Path(name).expanduser().resolve()
    fetched, stamp = Fetched.open(models) if models else None, None
    if source and source.is_dir():
        name, stamp, revision, fetched = str(source), _stamp(source), digest_of_folder(source), None
    elif fetched:
        source, revision = None, fetched.revision("encoder", name, revision)
    elif revision or name == DEFAULT_ENCODER:
        source, revision = None, revision or DEFAULT_REVISION
    else:
        source = _download(name, None)
        revision = source.name
    reason = f"--device {device}" if device != "cpu" else "--precision float32"
    if device == "cpu" and precision != "float32":
        folder = _converted(name, revision, source, fetched)
        reason = json.loads((folder / MANIFEST).read_text()).get("unconvertible")
        if not reason:
            return EncoderFiles(name, revision, "int8", device, folder)
    require_torch(name)
    note(f"{name} runs through sentence-transformers in float32, not in int8: {reason}.")
    source = fetched.part("encoder", name, revision) if fetched else source
    folder = source or _download(name, revision)
    return EncoderFiles(name, revision, "float32", device, folder, fetched, stamp)


def lexicon_folder(encoder: EncoderFiles) -> Path:
    """The folder with the encoder's tokenizer and token vectors."""
    folder = encoder.converted()
    if not (folder / TABLE).exists():
        raise UserError(f"{encoder.name} has no token embeddings to align words by. Use another.")
    return folder


def _stamp(folder: Path) -> str:
    statuses = ((file, (folder / file).stat()) for file in files_in(folder))
    return digest_of_value([(file, status.st_size, status.st_mtime) for file, status in statuses])


def _converted_name(revision: str) -> str:
    return f"{revision[:40]}-v{CONVERSION_VERSION}"


def _download(name: str, revision: str | None) -> Path:
    repository = name if "/" in name else f"sentence-transformers/{name}"
    return download(repository, revision, role="encoder")


def _converted(name: str, revision: str, source: Path | None, fetched: Fetched | None) -> Path:
    if fetched:
        return fetched.part("encoder", name, _converted_name(revision))
    is_default = revision == DEFAULT_REVISION
    return convert_once(
        name,
        lambda: source or _download(name, revision),
        home("encoders") / _converted_name(revision),
        converter=f"paraspark.model.encoder.{'bert' if is_default else 'conversion'}",
        kind="sentence-transformers model",
        needs_torch=not is_default,
    )
