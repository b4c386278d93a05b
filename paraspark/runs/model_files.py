"""Model folders on any Hadoop path."""

from functools import partial
from typing import Any

from paraspark.models.model import DESCRIPTION, Model, load_model, save_model
from paraspark.models.opening import no_such_model, open_scorer
from paraspark.models.scorer import Scorer
from paraspark.options.models import BALANCED, DEFAULT_MODEL, ModelOptions
from paraspark.progress import Progress
from paraspark.runtime.storage import Storage, shown
from paraspark.temporary import temporary_folder

MODEL_FOLDER = "model"


def scorer_for(
    asked: ModelOptions, progress: Progress, storage: Storage, *, mining: bool = False
) -> Scorer:
    return open_scorer(asked, progress, partial(load_from, storage), mining=mining)


def resolved_model(asked: ModelOptions) -> dict[str, Any]:
    """A built-in model never changes, so its name tells it from any other."""
    model = None if asked.no_classifier else asked.model or DEFAULT_MODEL
    return {"model": model, "effort": asked.effort or BALANCED}


def load_from(storage: Storage, given: str) -> Model:
    path = storage.qualify(given)
    if storage.entry(path) is None:
        raise no_such_model(shown(path))
    if storage.entry(f"{path}/{MODEL_FOLDER}/{DESCRIPTION}"):  # The run's tables need no copying.
        path = f"{path}/{MODEL_FOLDER}"
    with storage.local_copy(path) as folder:
        return load_model(folder, shown(path))


def store_model(model: Model, output: str, storage: Storage) -> None:
    """`model.json` comes last, and holds the checksum of the weights."""
    with temporary_folder() as folder:
        save_model(model, folder)
        for file in sorted(folder.iterdir(), key=lambda file: file.name == DESCRIPTION):
            with storage.new_file(f"{output}/{MODEL_FOLDER}/{file.name}") as target:
                target.write_bytes(file.read_bytes())
