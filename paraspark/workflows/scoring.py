"""Scoring pairs, for the score job and for notebooks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.classifier.model import BUILT_IN, Model, load_model
from paraspark.errors import UserError
from paraspark.runtime.storage import shown
from paraspark.settings import BUILT_IN_MODEL
from paraspark.steps.judging import EXPLANATION, Described, with_judgement
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import OK, distinct_texts, with_edit
from paraspark.vectors.encoder_files import EncoderFiles
from paraspark.workflows import own_recipe
from paraspark.workflows.encoding import choose_encoder, encode
from paraspark.workflows.own_recipe import OwnRecipe
from paraspark.workflows.workspace import Workspace

if TYPE_CHECKING:
    from paraspark.workflows.papers_recipe import PapersRecipe

RESULTS = ("similarity", "probability", "is_paraphrase", "edit", "truncated", "status")


@dataclass(frozen=True)
class Scorer:
    work: Workspace
    model: Model | None
    encoder: EncoderFiles
    describe: Callable[[Workspace, DataFrame, EncoderFiles], Described]

    @property
    def mask(self) -> bool:
        return self.work.settings.mask or bool(self.model and self.model.options.get("mask"))

    @property
    def results(self) -> tuple[str, ...]:
        return RESULTS + (EXPLANATION if self.work.settings.explain else ())

    def score(self, pairs: DataFrame, count: int) -> DataFrame:
        """Add `results` to `count` pairs that have `row`, `status`, `text1` and `text2`."""
        described = self.describe(self.work, distinct_texts(pairs), self.encoder)
        scored = with_edit(with_similarity(described.join(pairs, count)))
        if self.model is None:
            nothing = {"probability": "double", "is_paraphrase": "boolean"}
            return scored.withColumns({name: F.lit(None).cast(t) for name, t in nothing.items()})
        scored = with_judgement(scored, described, [self.model], explain=self.work.settings.explain)
        return scored.withColumn("edit", F.when(F.col("status") == OK, F.col("edit")))


def make_scorer(work: Workspace) -> Scorer:
    """Open the model and check all that it needs, before any text is worked on."""
    if work.settings.no_classifier:
        return Scorer(work, None, choose_encoder(work), _only_vectors)
    model = _open_model(work)
    if work.settings.threshold is not None:
        model = replace(model, threshold=work.settings.threshold)
    recipe = _recipe(work, model)
    if recipe.featurizer.names != model.features:
        raise UserError("The model has features that this paraspark lacks. Upgrade paraspark.")
    about = {
        "name": work.settings.model or BUILT_IN_MODEL,
        "recipe": model.recipe,
        "threshold": model.threshold,
        **model.training,
    }
    work.facts["models"]["classifier"] = about
    return Scorer(work, model, choose_encoder(work, model.encoder), recipe.describe)


def _recipe(work: Workspace, model: Model) -> "OwnRecipe | PapersRecipe":
    s = work.settings
    language = model.options.get("language", "es")
    if s.language and language not in (None, s.language):
        raise UserError(f"--language {s.language} conflicts with the model's, {language}.")
    if model.recipe == own_recipe.NAME:
        if s.translator not in (None, "none") or s.spacy_model or s.english_spacy_model:
            raise UserError(
                "A translator or spaCy pipeline conflicts with the model, which has none."
            )
        return OwnRecipe(language or s.language, model.options["mask"])
    from paraspark.workflows import papers_recipe  # It would slow the other recipe's start.

    recipe = papers_recipe.for_scoring(work, model.options)
    recipe.check(work)
    return recipe


def _only_vectors(work: Workspace, texts: DataFrame, encoder: EncoderFiles) -> Described:
    return Described(encode(work, texts, encoder), None)


def _open_model(work: Workspace) -> Model:
    if work.settings.model in (None, BUILT_IN_MODEL):
        return load_model(BUILT_IN / BUILT_IN_MODEL, BUILT_IN_MODEL)
    path = work.storage.qualify(str(work.settings.model))
    if work.storage.entry(path) is None:
        raise UserError(f"--model: there is no folder {shown(path)}.")
    if work.storage.entry(f"{path}/model/model.json"):  # A training run's whole output.
        path = f"{path}/model"
    with work.storage.local_copy(path) as folder:
        return load_model(folder, shown(path))
