"""From options to a scorer. All that a model needs is checked before any text is worked on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

from paraspark.errors import UserError, listed
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.folder import BUILT_IN, ModelFolder
from paraspark.model.scorer import Scorer
from paraspark.options.models import ModelOptions
from paraspark.progress import Progress

# By format: the module whose `open_model` makes the scorer. Only that one is imported.
FORMATS = {
    **dict.fromkeys((1, 2, 3), "paraspark.legacy.scorer"),
    4: "paraspark.model.format4.scorer",
}

# Gives a model's folder on this machine for a while.
Locate = Callable[[str], AbstractContextManager[Path]]


def on_this_disk(path: str) -> AbstractContextManager[Path]:
    if not (folder := Path(path.removeprefix("file://")).expanduser()).exists():
        raise no_such_model(path)
    return nullcontext(folder)


def no_such_model(path: str) -> UserError:
    built_in = listed(sorted(BUILT_IN))
    return UserError(f"There is no model folder {path}. The built-in models are: {built_in}.")


def located(name: str, locate: Locate) -> AbstractContextManager[Path]:
    return nullcontext(BUILT_IN[name]) if name in BUILT_IN else locate(name)


def open_scorer(
    asked: ModelOptions, progress: Progress, locate: Locate = on_this_disk, *, mining: bool = False
) -> Scorer:
    """For `mining`, a model may be stricter, since a yes deletes a row."""
    if not (name := asked.model_name):
        return Scorer(encoder=choose_encoder(asked.embedding, progress), mask=asked.reading.mask)
    with located(name, locate) as path:
        folder = ModelFolder.read(path, name)
        module = import_module(FORMATS[folder.description["format_version"]])
        return module.open_model(folder, asked, progress, mining=mining)
