"""Meque et al.'s recipe: back-translate, parse and embed each distinct text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from importlib.util import find_spec
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.classifier.features import Tables
from paraspark.classifier.folds import FOLDS
from paraspark.classifier.similarity_vector import (
    ENGLISH,
    FAMILIES,
    ORIGINAL,
    ROUND_TRIPS,
    TERM_KINDS,
    SimilarityVector,
)
from paraspark.errors import UserError, listed
from paraspark.progress import note
from paraspark.runtime.probing import require_on_executors
from paraspark.settings import Settings
from paraspark.steps.judging import Described
from paraspark.steps.parsing import parsed, term_tables
from paraspark.steps.texts import balanced, key_of
from paraspark.steps.translation import BackTranslation
from paraspark.text.pipelines import NO_SPACY, SPANISH, Pipeline, find_pipeline
from paraspark.translation.apertium import Apertium
from paraspark.translation.online import Online
from paraspark.translation.translator import Translator
from paraspark.vectors.encoder_files import EncoderFiles
from paraspark.workflows.encoding import encode
from paraspark.workflows.workspace import Workspace

NAME = "spanish_voting"
ONLINE = ("google", "libre")


@dataclass(frozen=True)
class PapersRecipe:
    """`options` is what a model keeps of it."""

    options: dict[str, Any]
    translator: Translator | None
    spanish: Pipeline | None
    english: Pipeline | None

    @property
    def featurizer(self) -> SimilarityVector:
        variants = (ORIGINAL, *(ROUND_TRIPS if self.translator else ()))
        kinds = tuple(kind for family in self.options["features"] for kind in FAMILIES[family])
        return SimilarityVector(variants, kinds, english=self.english is not None)

    def check(self, work: Workspace) -> None:
        """Stop now if the driver or an executor lacks something."""
        if isinstance(self.translator, Apertium):
            if problem := self.translator.problem():
                raise UserError(problem)
            require_on_executors(work.spark, self.translator.problem)
        if self.spanish or self.english:
            require_on_executors(work.spark, lambda: None if find_spec("spacy") else NO_SPACY)
        work.facts["models"] |= self.options

    def describe(self, work: Workspace, texts: DataFrame, encoder: EncoderFiles) -> Described:
        """The facts have each round trip as `via_en_` and `via_fr_`, and the featurizer's input."""
        variants, kinds = self.featurizer.variants, self.featurizer.kinds
        facts = self._with_round_trips(work, texts.withColumnRenamed("text", f"{ORIGINAL}_"))
        spanish = _distinct(facts, [f"{variant}_" for variant in variants])
        encoded = spanish if "encoder" in kinds else _distinct(facts, [f"{ORIGINAL}_"])
        vectors = encode(work, encoded, encoder)
        facts = facts.join(vectors, on="key", how="inner")
        known = [vectors.select("key", F.col("vector").alias("encoder"))] * ("encoder" in kinds)
        with work.progress.stage("parse"):
            if textual := [kind for kind in kinds if kind != "encoder"]:
                known.append(_parse(work, spanish, textual, self.spanish))
            about = reduce(lambda a, b: a.join(b, on="key", how="inner"), known)
            for variant in variants:
                facts = _with_facts(facts, f"{variant}_", about, prefix=variant)
            if self.english:
                about = _parse(work, _distinct(facts, ["english"]), ["spacy"], self.english)
                facts = _with_facts(facts, "english", about, prefix=ENGLISH.removesuffix("_spacy"))
            return Described(
                work.scratch.keep(facts.drop(f"{ORIGINAL}_", "english")), self.featurizer
            )

    def _with_round_trips(self, work: Workspace, texts: DataFrame) -> DataFrame:
        """Texts whose translation failed are left out."""
        if self.translator is None:
            return texts
        checked = isinstance(self.translator, Apertium)
        translation = BackTranslation(self.translator, work.cache, checked=checked)
        for variant, pivot in ROUND_TRIPS.items():
            originals = texts.select("key", F.col(f"{ORIGINAL}_").alias("text"))
            detail = f"to {pivot} and back, {self.options['translator']}"
            with work.progress.stage("translate", detail):
                found = translation.round_trips(originals, pivot)
            english = [F.col("there").alias("english")] * (pivot == "en")
            trips = found.select("key", F.col("back").alias(f"{variant}_"), *english)
            texts = work.scratch.keep(texts.join(trips, on="key", how="inner"))
        work.facts["texts"]["translated"] = translation.count
        return texts

    def fit_tables(self, pairs: DataFrame, described: Described) -> list[Tables]:
        """For each fold left out, and last for all of the training pairs, which have a `fold`."""
        variants = self.featurizer.variants
        kinds = [kind for kind in self.featurizer.kinds if kind in TERM_KINDS]
        sides = pairs.select(F.explode(F.array("text1", "text2")).alias("text"), "fold").dropna()
        used = (F.max((F.col("fold") != fold).cast("int")) for fold in range(FOLDS + 1))
        texts = sides.groupBy(key_of(F.col("text")).alias("key")).agg(F.array(*used).alias("used"))
        trained = described.facts.join(texts, on="key", how="inner")
        documents = (
            trained.select("used", *(F.col(f"{variant}_{kind}_").alias(kind) for kind in kinds))
            for variant in variants
        )
        return term_tables(reduce(DataFrame.union, documents), kinds, fits=FOLDS + 1)


def _distinct(facts: DataFrame, columns: list[str]) -> DataFrame:
    texts = facts.select(F.explode(F.array(*columns)).alias("text")).distinct()
    return texts.select(key_of(F.col("text")).alias("key"), "text")


def _parse(
    work: Workspace, texts: DataFrame, kinds: list[str], pipeline: Pipeline | None
) -> DataFrame:
    return work.scratch.keep(parsed(balanced(texts, texts.count()), kinds, pipeline))


def _with_facts(facts: DataFrame, text: str, about: DataFrame, *, prefix: str) -> DataFrame:
    """Add each column `x` of `about`, for the text in the column `text`, as `{prefix}_{x}_`."""
    named = about.toDF(*("own_key" if c == "key" else f"{prefix}_{c}_" for c in about.columns))
    keyed = facts.withColumn("own_key", key_of(F.col(text)))
    return keyed.join(named, on="own_key", how="inner").drop("own_key")


def for_training(settings: Settings) -> PapersRecipe:
    asked = {family.strip().lower() for family in settings.features.split(",")}
    if unknown := asked - set(FAMILIES):
        raise UserError(
            f"--features has no family {listed(unknown)}. There are: {listed(FAMILIES)}."
        )
    translator = settings.translator or "apertium"
    if settings.english_spacy_model and translator == "none":
        raise UserError("--english-spacy-model compares translations, so it needs a --translator.")
    families = [family for family in FAMILIES if family in asked]
    needs_spacy = bool({"syntax", "spacy"} & asked)
    spanish = ((settings.spacy_model,) if settings.spacy_model else SPANISH) if needs_spacy else ()
    english = [settings.english_spacy_model] if settings.english_spacy_model else ()
    return _recipe(settings, families, translator, spanish, english)


def for_scoring(work: Workspace, options: dict[str, Any]) -> PapersRecipe:
    s, translator = work.settings, options["translator"]
    if s.translator not in (None, translator):
        raise UserError(f"--translator {s.translator} conflicts with the model's, {translator}.")
    if translator in ONLINE and s.translator is None:
        raise UserError(
            f"This model sends every text to the online translator {translator}. "
            f"If you agree to that, add --translator {translator}."
        )
    given = {"spacy_model": s.spacy_model, "english_spacy_model": s.english_spacy_model}
    owned = {key: options[key] for key in given}
    places = [
        [place] if place else [*dict.fromkeys([own["source"], own["name"]])] if own else []
        for place, own in zip(given.values(), owned.values(), strict=True)
    ]
    recipe = _recipe(s, options["features"], translator, *places)
    for key, own in owned.items():
        found = recipe.options[key]
        if found and (not own or own["name"] != found["name"]):
            option, name = f"--{key.replace('_', '-')}", own["name"] if own else "none"
            raise UserError(f"{option} {found['name']} conflicts with the model's, {name}.")
        if found and own["version"] != found["version"]:
            versions = f"{own['version']}, and {found['version']} is installed"
            work.progress.warn(f"The model was trained with {own['name']} {versions}.")
    return recipe


def _recipe(
    settings: Settings,
    families: list[str],
    translator: str,
    spanish: Sequence[str],
    english: Sequence[str],
) -> PapersRecipe:
    pipelines = {
        "spacy_model": find_pipeline(spanish, language="es", parser="syntax" in families)
        if spanish
        else None,
        "english_spacy_model": find_pipeline(english, language="en", parser=False)
        if english
        else None,
    }
    named = {
        key: p and {"name": p.name, "version": p.version, "source": p.source}
        for key, p in pipelines.items()
    }
    options = {"features": families, "translator": translator, **named}
    return PapersRecipe(options, _translator(translator, settings), *pipelines.values())


def _translator(name: str, s: Settings) -> Translator | None:
    if name in ONLINE:
        online = Online(name, s.translator_url, s.translator_rate, s.translator_timeout)
        note(f"Texts will be sent to {s.translator_url or 'Google Translate'}.")
        return online
    return Apertium(s.translator_timeout) if name == "apertium" else None
