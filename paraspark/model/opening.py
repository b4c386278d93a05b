"""From options to a scorer. All that a model needs is checked before any text is worked on."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from paraspark.core.digests import digest_of_file, digest_of_value
from paraspark.core.errors import UserError, listed
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage, shown
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.folder import BUILT_IN, DESCRIPTION, ModelFolder
from paraspark.model.options import ModelOptions
from paraspark.model.scorer import Scorer

CANDIDATE_SIMILARITY = 0.8
# At this cosine, the surest outputs of builtin-3's network just reach the cut for deleting.
NETWORK_SIMILARITY = 0.7
# By format: the module whose `open_model` makes the scorer, and its lowest similarity, unless
# the model has its own. No other module is imported.
FORMATS = {
    **dict.fromkeys((1, 2, 3), ("paraspark.legacy.scorer", CANDIDATE_SIMILARITY)),
    4: ("paraspark.model.format4.scorer", NETWORK_SIMILARITY),
}

MODEL_FOLDER = "model"


def open_scorer(
    asked: ModelOptions, progress: Progress, storage: Storage | None = None, *, mining: bool = False
) -> Scorer:
    """For `mining`, a model may be stricter, since a yes deletes a row."""
    if not (name := asked.model_name):
        encoder = choose_encoder(asked.embedding, progress)
        return _with_key(Scorer(encoder=encoder, mask=asked.reading.mask), asked)
    with located(name, storage or Storage()) as path:
        folder = ModelFolder.read(path, name)
        module, lowest = FORMATS[folder.description["format_version"]]
        scorer: Scorer = import_module(module).open_model(folder, asked, progress, mining=mining)
        lowest = folder.description.get("lowest_similarity", lowest)
        scorer = replace(scorer, lowest_similarity=lowest)
        return _with_key(scorer, asked, folder.description, mining)


def _with_key(scorer: Scorer, asked: ModelOptions, *model: object) -> Scorer:
    """What a translator answers may change, or fail, so a model that has one gets no key."""
    if scorer.text_analysis:
        return scorer
    parts = scorer.encoder.key, [network.key for network in scorer.networks.values()]
    options = scorer.effort, scorer.threshold, asked.reading
    return replace(scorer, key=digest_of_value([*model, *parts, *options, _code()]))


@cache
def _code() -> list[str]:
    """Models never change, but a release may word their reasons otherwise."""
    package = Path(__file__).parent.parent
    sources = "model/**/*.py", "model/facts/*.json", "legacy/**/*.py"
    files = (file for pattern in sources for file in package.glob(pattern))
    return sorted(map(digest_of_file, files))


def located(name: str, storage: Storage) -> AbstractContextManager[Path]:
    """The model's folder, on this machine for a while."""
    if name in BUILT_IN:
        return nullcontext(BUILT_IN[name])
    if storage.entry(path := storage.qualify(name)) is None:
        known = f"The built-in models are: {listed(sorted(BUILT_IN))}."
        raise UserError(f"There is no model folder {shown(path)}. {known}")
    if storage.entry(f"{path}/{MODEL_FOLDER}/{DESCRIPTION}"):  # The run's tables need no copying.
        path = f"{path}/{MODEL_FOLDER}"
    return storage.local_copy(path)
