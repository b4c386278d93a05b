"""The scorer of formats 1 to 3: a vote on a recipe's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.legacy.folder import Model, load_model
from paraspark.legacy.recipes import Folder, Recipe
from paraspark.model.encoder.files import EncoderFiles, choose_encoder, lexicon_folder
from paraspark.model.folder import ModelFolder
from paraspark.model.network.files import NetworkFiles, prepare_as_trained
from paraspark.model.options import BALANCED, FAST, ModelOptions
from paraspark.model.scorer import Reading, Scorer

# By a model's `recipe` and `feature_version`. Only the one that is needed is imported.
RECIPES = {
    ("train", 1): "paraspark.legacy.recipes:WordAlignment",
    ("train", 2): "paraspark.legacy.recipes:JudgedAlignment",
    ("spanish_voting", 1): "paraspark.papers.back_translation:BackTranslation",
}


@dataclass(frozen=True, kw_only=True)
class VoteScorer(Scorer):
    """While it is being trained, it has no `model`. `tokens` has the encoder's token vectors."""

    recipe: Recipe
    tokens: Path
    model: Model | None = None

    @classmethod
    def of(cls, encoder: EncoderFiles, recipe: Recipe, *, mask: bool = False) -> "VoteScorer":
        tokens = encoder.folder if recipe.text_analysis else lexicon_folder(encoder)
        return cls(encoder=encoder, recipe=recipe, tokens=tokens, mask=mask)

    @property
    def lexicon(self) -> Folder:
        return partial(self.find, self.tokens)

    @property
    def reading(self) -> Reading:
        return self.recipe.reading

    @property
    def threshold(self) -> float | None:
        return self.model.threshold if self.model else None

    @property
    def checksum(self) -> str | None:
        return self.model.checksum if self.model else None

    @property
    def folders(self) -> dict[Path, str]:
        analysis = self.text_analysis
        return analysis.folders if analysis else {self.tokens: self.encoder.converted_key}

    @property
    def text_analysis(self) -> Any:
        return self.recipe.text_analysis

    def about(self) -> dict[str, Any]:
        about = super().about()
        if model := self.model:
            summary = {"name": self.name, "recipe": model.recipe, "threshold": model.threshold}
            about["classifier"] = summary | {"effort": self.effort} | model.training
        return about | (self.recipe.options if self.text_analysis else {})

    def network_inputs(self, pairs: pd.DataFrame) -> Sequence[str | None]:
        assert self.model
        return self.recipe.network_inputs(self.model, pairs, self.lexicon)

    def decisions(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        assert self.model
        return self.recipe.decide(self.model, pairs, self.lexicon, columns)


def open_model(
    folder: ModelFolder, asked: ModelOptions, progress: Progress, *, mining: bool = False
) -> VoteScorer:
    model, name = load_model(folder), folder.name
    recipe = _recipe_of(model, asked, progress)
    trained_judge = model.options.get("judge")
    effort = asked.effort or (BALANCED if trained_judge else FAST)
    if effort != FAST and not trained_judge:
        raise UserError(f"--effort {effort} conflicts with the model {name}, which has no judge.")
    encoder, judge = choose_encoder(asked.embedding, progress, model.encoder), None
    if trained_judge and effort != FAST:
        judge = _trained_judge(trained_judge, progress, asked.embedding.models)
    threshold = (
        model.threshold_for(effort, mining=mining) if asked.threshold is None else asked.threshold
    )
    model = replace(recipe.at_effort(model, effort), threshold=threshold)
    mask = asked.reading.mask or bool(model.options.get("mask"))
    scorer = VoteScorer.of(encoder, recipe, mask=mask)
    return replace(scorer, model=model, name=name, effort=effort, network=judge)


def _trained_judge(
    trained: Mapping[str, Any], progress: Progress, models: str | None
) -> NetworkFiles:
    try:
        with progress.stage("prepare judge"):
            return prepare_as_trained(trained, models)
    except UserError as error:
        raise UserError(f"{error} --effort fast needs no judge.") from None


def _recipe_of(model: Model, asked: ModelOptions, progress: Progress) -> Recipe:
    language = model.options.get("language", "es")
    if asked.reading.language and language not in (None, asked.reading.language):
        raise UserError(
            f"--language {asked.reading.language} conflicts with the model's, {language}."
        )
    if name := RECIPES.get((model.recipe, model.feature_version)):
        recipe: Recipe = resolve_name(name).of_model(model.options, asked, progress)
        if recipe.features == model.features:
            return recipe
    raise UserError("The model has features that this paraspark lacks. Upgrade paraspark.")
