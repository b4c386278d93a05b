"""On the driver: from an encoder's name to the folder that executors will load."""

import json
from dataclasses import dataclass
from pathlib import Path

from paraspark.core.digests import digest_of_folder, digest_of_value, files_in, versioned
from paraspark.core.errors import UserError
from paraspark.core.machine import home
from paraspark.core.progress import Progress, note
from paraspark.model.encoder.runtime import TABLE
from paraspark.model.fetched import Fetched
from paraspark.model.hub import MANIFEST, convert_once, download, require_torch
from paraspark.model.options import DEFAULT_ENCODER, EncoderOptions
from paraspark.model.text.normalise import CLEANING_VERSION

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


def choose_encoder(
    asked: EncoderOptions, progress: Progress, trained: dict[str, str] | None = None
) -> EncoderFiles:
    """`trained` describes a model's encoder."""
    with progress.stage("prepare encoder"):
        if trained:
            return _as_trained(trained, asked)
        name = asked.encoder or DEFAULT_ENCODER
        return prepare_encoder(
            name, precision=asked.precision, device=asked.device, models=asked.models
        )


def _as_trained(trained: dict[str, str], asked: EncoderOptions) -> EncoderFiles:
    """int8 runs only on CPU. On a GPU, the float32 vectors that it approximates stand in."""
    name = trained["name"]
    precision = trained["precision"] if asked.device == "cpu" else asked.precision or "float32"
    if asked.precision not in (None, precision):
        raise UserError(
            f"--precision {asked.precision} conflicts with the model, which was trained in "
            f"{precision}.{' It takes float32 only with --device cuda.' * (precision == 'int8')}"
        )
    conflict = UserError(
        f"--encoder {asked.encoder or name} conflicts with the model, which was trained with "
        f"{name} at revision {trained['revision'][:12]}."
        + " To run it without the network, use `paraspark fetch` and --models."
        * (name[0] != "/")
    )
    if asked.encoder and asked.encoder not in (name, name.split("/", 1)[-1]):
        if not Path(asked.encoder).is_dir():
            raise conflict
        name = asked.encoder  # The same encoder may have moved.
    if name.startswith("/") and not Path(name).is_dir():
        raise UserError(f"The model's encoder was in {name}. Say where it is now with --encoder.")
    encoder = prepare_encoder(
        name,
        precision=precision,
        device=asked.device,
        revision=trained["revision"],
        models=asked.models,
    )
    if (encoder.revision, encoder.precision) != (trained["revision"], precision):
        raise conflict
    return encoder
