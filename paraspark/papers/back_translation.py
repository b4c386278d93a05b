"""Meque et al.'s recipe: back-translate, parse and embed each text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from paraspark.core.errors import UserError, listed
from paraspark.core.options import flag
from paraspark.core.progress import Progress, note
from paraspark.legacy.recipes import Folder, Recipe
from paraspark.legacy.v1.similarity_vector import FAMILIES, SimilarityVector
from paraspark.legacy.v1.vote import Featurizer
from paraspark.model.options import ModelOptions, TranslationOptions
from paraspark.papers.apertium import Apertium
from paraspark.papers.online import Online
from paraspark.papers.round_trips import TextAnalysis
from paraspark.papers.spacy_pipelines import SPANISH, Pipeline, find_pipeline
from paraspark.papers.translation import Translator

ONLINE = ("google", "libre")
PIPELINES = ("spacy_model", "english_spacy_model")


@dataclass(frozen=True)
class BackTranslation(Recipe):
    name = "spanish_voting"

    families: list[str]
    service: str
    translator: Translator | None
    spanish: Pipeline | None
    english: Pipeline | None

    @classmethod
    def for_training(cls, features: str, tools: TranslationOptions) -> Self:
        asked = {family.strip().lower() for family in features.split(",")}
        if unknown := asked - set(FAMILIES):
            raise UserError(
                f"--features has no family {listed(unknown)}. There are: {listed(FAMILIES)}."
            )
        service = tools.translator or "apertium"
        if tools.english_spacy_model and service == "none":
            raise UserError(
                "--english-spacy-model compares translations, so it needs a --translator."
            )
        spanish = [tools.spacy_model] if tools.spacy_model else SPANISH
        english = [tools.english_spacy_model] if tools.english_spacy_model else ()
        families = [family for family in FAMILIES if family in asked]
        return cls._of(
            families, service, tools, spanish if {"syntax", "spacy"} & asked else (), english
        )

    @classmethod
    def of_model(cls, stored: Mapping[str, Any], asked: ModelOptions, progress: Progress) -> Self:
        tools, service = asked.translation, stored["translator"]
        if tools.translator not in (None, service):
            raise UserError(
                f"--translator {tools.translator} conflicts with the model's, {service}."
            )
        if service in ONLINE and tools.translator is None:
            raise UserError(
                f"This model sends every text to the online translator {service}. "
                f"If you agree to that, add --translator {service}."
            )
        places = (_places(getattr(tools, key), stored[key]) for key in PIPELINES)
        recipe = cls._of(stored["features"], service, tools, *places)
        for key in PIPELINES:
            trained, installed = stored[key] or {"name": "none"}, recipe.options[key]
            if installed and trained["name"] != installed["name"]:
                conflict = f"{installed['name']} conflicts with the model's, {trained['name']}"
                raise UserError(f"{flag(key)} {conflict}.")
            if installed and trained["version"] != installed["version"]:
                versions = f"{trained['version']}, and {installed['version']} is installed"
                progress.warn(f"The model was trained with {trained['name']} {versions}.")
        return recipe

    @classmethod
    def _of(
        cls,
        families: list[str],
        service: str,
        tools: TranslationOptions,
        spanish: Sequence[str],
        english: Sequence[str],
    ) -> Self:
        parser = "syntax" in families
        pipelines = (
            find_pipeline(spanish, language="es", parser=parser) if spanish else None,
            find_pipeline(english, language="en", parser=False) if english else None,
        )
        return cls(families, service, _translator(service, tools), *pipelines)

    @property
    def options(self) -> dict[str, Any]:
        named = {
            key: p and {"name": p.name, "version": p.version, "source": p.source}
            for key, p in zip(PIPELINES, (self.spanish, self.english), strict=True)
        }
        return {"features": self.families, "translator": self.service, **named}

    @property
    def text_analysis(self) -> TextAnalysis:
        kinds = tuple(kind for family in self.families for kind in FAMILIES[family])
        return TextAnalysis(kinds, self.translator, self.spanish, self.english)

    def featurizer(self, lexicon: Folder) -> Featurizer:
        analysis = self.text_analysis
        return SimilarityVector(analysis.variants, analysis.kinds, self.english is not None)


def _places(asked: str | None, trained: Mapping[str, str] | None) -> list[str]:
    """Where to look for a model's pipeline."""
    if asked:
        return [asked]
    return [*dict.fromkeys([trained["source"], trained["name"]])] if trained else []


def _translator(service: str, tools: TranslationOptions) -> Translator | None:
    if service in ONLINE:
        url = tools.translator_url
        online = Online(service, url, tools.translator_rate, tools.translator_timeout)
        note(f"Texts will be sent to {url or 'Google Translate'}.")
        return online
    if service == "none":
        return None
    apertium = Apertium(tools.translator_timeout)
    if problem := apertium.problem():
        raise UserError(problem)
    return apertium
