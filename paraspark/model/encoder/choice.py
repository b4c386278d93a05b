"""The encoder that the options name, or the one that a model was trained with."""

from pathlib import Path

from paraspark.errors import UserError
from paraspark.model.encoder.files import EncoderFiles, prepare_encoder
from paraspark.options.models import DEFAULT_ENCODER, EncoderOptions
from paraspark.progress import Progress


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
