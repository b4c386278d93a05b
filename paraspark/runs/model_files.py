"""Model folders on any Hadoop path."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from paraspark.model.folder import DESCRIPTION
from paraspark.model.opening import no_such_model, open_scorer
from paraspark.model.scorer import Scorer
from paraspark.options.models import BALANCED, ModelOptions
from paraspark.progress import Progress
from paraspark.runtime.storage import Storage, shown

MODEL_FOLDER = "model"


def scorer_for(
    asked: ModelOptions, progress: Progress, storage: Storage, *, mining: bool = False
) -> Scorer:
    return open_scorer(asked, progress, partial(local_model, storage), mining=mining)


def resolved_model(asked: ModelOptions) -> dict[str, Any]:
    """A built-in model never changes, so its name tells it from any other."""
    return {"model": asked.model_name, "effort": asked.effort or BALANCED}


def local_model(storage: Storage, given: str) -> AbstractContextManager[Path]:
    path = storage.qualify(given)
    if storage.entry(path) is None:
        raise no_such_model(shown(path))
    if storage.entry(f"{path}/{MODEL_FOLDER}/{DESCRIPTION}"):  # The run's tables need no copying.
        path = f"{path}/{MODEL_FOLDER}"
    return storage.local_copy(path)
