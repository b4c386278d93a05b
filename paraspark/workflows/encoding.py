"""The encoder of a run, and its texts' vectors."""

from pathlib import Path

from pyspark.sql import DataFrame

from paraspark.errors import UserError
from paraspark.settings import DEFAULT_ENCODER, Settings
from paraspark.steps.embedding import embeddings_of
from paraspark.vectors.encoder_files import EncoderFiles, prepare_encoder
from paraspark.workflows.workspace import Workspace


def choose_encoder(work: Workspace, owned: dict[str, str] | None = None) -> EncoderFiles:
    """The one that the settings name, or the one that a model was trained with."""
    s = work.settings
    with work.progress.stage("prepare encoder"):
        if owned:
            encoder = _owned_encoder(owned, s)
        else:
            name = s.encoder or DEFAULT_ENCODER
            encoder = prepare_encoder(name, precision=s.precision, device=s.device)
    work.facts["models"]["encoder"] = encoder.describe()
    return encoder


def _owned_encoder(owned: dict[str, str], settings: Settings) -> EncoderFiles:
    name, precision = owned["name"], owned["precision"]
    asked = settings.precision or ("float32" if settings.device != "cpu" else precision)
    if asked != precision:
        option = f"--precision {asked}" if settings.precision else f"--device {settings.device}"
        raise UserError(f"{option} conflicts with the model, which was trained in {precision}.")
    conflict = UserError(
        f"--encoder {settings.encoder or name} conflicts with the model, which was trained with "
        f"{name} at revision {owned['revision'][:12]}."
    )
    if settings.encoder and settings.encoder not in (name, name.split("/", 1)[-1]):
        if not Path(settings.encoder).is_dir():
            raise conflict
        name = settings.encoder  # The same encoder may have moved.
    if name.startswith("/") and not Path(name).is_dir():
        raise UserError(f"The model's encoder was in {name}. Say where it is now with --encoder.")
    encoder = prepare_encoder(
        name, precision=precision, device=settings.device, revision=owned["revision"]
    )
    if encoder.describe() | {"name": owned["name"]} != owned:
        raise conflict
    return encoder


def encode(work: Workspace, texts: DataFrame, encoder: EncoderFiles) -> DataFrame:
    """`key`, `vector` and `truncated` for each distinct `key` and `text`."""
    with work.progress.stage("encode", f"{encoder.name}, {encoder.precision}"):
        found = embeddings_of(texts, encoder=encoder, cache=work.cache)
    work.facts["texts"] |= {"distinct": found.texts, "encoded": found.computed}
    return found.rows
