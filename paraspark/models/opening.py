"""From options to a scorer. All that a model needs is checked before any text is worked on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from paraspark.errors import UserError, listed
from paraspark.models.back_translation import BackTranslation
from paraspark.models.encoder_choice import choose_encoder
from paraspark.models.judge_choice import judge_of_model
from paraspark.models.judged_alignment import JudgedAlignment
from paraspark.models.model import BUILT_IN, Model, load_built_in, load_model
from paraspark.models.recipe import Recipe
from paraspark.models.scorer import Scorer
from paraspark.models.word_alignment import WordAlignment
from paraspark.options.models import BALANCED, DEFAULT_MODEL, FAST, ModelOptions
from paraspark.progress import Progress

RECIPES: tuple[type[Recipe], ...] = (WordAlignment, JudgedAlignment, BackTranslation)


def load_from_disk(path: str) -> Model:
    if not (folder := Path(path.removeprefix("file://")).expanduser()).exists():
        raise no_such_model(path)
    return load_model(folder, path)


def no_such_model(path: str) -> UserError:
    built_in = listed(sorted(BUILT_IN))
    return UserError(f"There is no model folder {path}. The built-in models are: {built_in}.")


def open_scorer(
    asked: ModelOptions,
    progress: Progress,
    load: Callable[[str], Model] = load_from_disk,
    *,
    mining: bool = False,
) -> Scorer:
    """`load` opens a model that is not built in. For `mining`, a model may have a stricter cut."""
    if asked.no_classifier:
        return Scorer.of(choose_encoder(asked.embedding, progress), mask=asked.reading.mask)
    name = asked.model or DEFAULT_MODEL
    model = load_built_in(name) if name in BUILT_IN else load(name)
    recipe = _recipe_of(model, asked, progress)
    trained_judge = model.options.get("judge")
    effort = asked.effort or (BALANCED if trained_judge else FAST)
    if effort != FAST and not trained_judge:
        raise UserError(f"--effort {effort} conflicts with the model {name}, which has no judge.")
    encoder, judge = choose_encoder(asked.embedding, progress, model.encoder), None
    if trained_judge and effort != FAST:
        optional, models = not (asked.model or asked.effort), asked.embedding.models
        judge = judge_of_model(trained_judge, progress, optional=optional, models=models)
        effort = effort if judge else FAST
    threshold = (
        model.threshold_for(effort, mining=mining) if asked.threshold is None else asked.threshold
    )
    model = replace(recipe.at_effort(model, effort), threshold=threshold)
    mask = asked.reading.mask or bool(model.options.get("mask"))
    return replace(
        Scorer.of(encoder, recipe, mask=mask), model=model, name=name, effort=effort, judge=judge
    )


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
