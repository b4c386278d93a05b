"""From options to a scorer. All that a model needs is checked before any text is worked on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from paraspark.errors import UserError, listed
from paraspark.models.back_translation import BackTranslation
from paraspark.models.encoder_choice import choose_encoder
from paraspark.models.model import BUILT_IN, Model, load_built_in, load_model
from paraspark.models.recipe import Recipe
from paraspark.models.scorer import Scorer
from paraspark.models.word_alignment import WordAlignment
from paraspark.options.models import DEFAULT_MODEL, ModelOptions
from paraspark.progress import Progress

RECIPES: tuple[type[Recipe], ...] = (WordAlignment, BackTranslation)


def load_from_disk(path: str) -> Model:
    if not (folder := Path(path.removeprefix("file://")).expanduser()).exists():
        raise no_such_model(path)
    return load_model(folder, path)


def no_such_model(path: str) -> UserError:
    built_in = listed(sorted(BUILT_IN))
    return UserError(f"--model: there is no folder {path}. The built-in models are: {built_in}.")


def open_scorer(
    asked: ModelOptions, progress: Progress, load: Callable[[str], Model] = load_from_disk
) -> Scorer:
    """`load` opens a model that is not built in."""
    if asked.no_classifier:
        return Scorer.of(choose_encoder(asked.embedding, progress), mask=asked.reading.mask)
    name = asked.model or DEFAULT_MODEL
    model = load_built_in(name) if name in BUILT_IN else load(name)
    if asked.threshold is not None:
        model = replace(model, threshold=asked.threshold)
    recipe = _recipe_of(model, asked, progress)
    encoder = choose_encoder(asked.embedding, progress, model.encoder)
    mask = asked.reading.mask or bool(model.options.get("mask"))
    return replace(Scorer.of(encoder, recipe, mask=mask), model=model, name=name)


def _recipe_of(model: Model, asked: ModelOptions, progress: Progress) -> Recipe:
    language = model.options.get("language", "es")
    if asked.reading.language and language not in (None, asked.reading.language):
        raise UserError(
            f"--language {asked.reading.language} conflicts with the model's, {language}."
        )
    for kind in RECIPES:
        if (kind.name, kind.feature_version) == (model.recipe, model.feature_version):
            recipe = kind.of_model(model.options, asked, progress)
            if recipe.features == model.features:
                return recipe
    raise UserError("The model has features that this paraspark lacks. Upgrade paraspark.")
