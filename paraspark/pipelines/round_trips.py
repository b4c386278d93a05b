"""What the Spanish paper's models need to know of each distinct text, worked out on executors."""

from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.legacy.recipe import TextNeeds
from paraspark.legacy.v1.similarity_vector import ENGLISH, ORIGINAL, ROUND_TRIPS
from paraspark.model.encoder.files import EncoderFiles
from paraspark.pipelines.describing import TextCounts, encode
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.parsing import parsed
from paraspark.steps.texts import balanced, key_of
from paraspark.steps.translation import RoundTrips
from paraspark.text.pipelines import Pipeline
from paraspark.translation.apertium import Apertium
from paraspark.translation.translator import Translator


def describe(
    texts: DataFrame, needs: TextNeeds, encoder: EncoderFiles, work: Workspace
) -> tuple[EncodedTexts, TextCounts]:
    """Round trips are `via_en_` and `via_fr_`, and a kind of fact is `{variant}_{kind}_`."""
    facts, translated = texts.withColumnRenamed("text", f"{ORIGINAL}_"), None
    if needs.translator:
        facts, translated = _with_round_trips(facts, needs.translator, work)
    spanish = _distinct(facts, [f"{variant}_" for variant in needs.variants])
    encoded = spanish if "encoder" in needs.kinds else _distinct(facts, [f"{ORIGINAL}_"])
    vectors, counts = encode(encoded, encoder, work)
    if translated is not None:
        counts["translated"] = translated
    with work.progress.stage("parse"):
        facts = _with_kinds(
            facts.join(vectors, on="key", how="inner"), spanish, vectors, needs, work
        )
        return EncodedTexts(work.scratch.keep(facts.drop(f"{ORIGINAL}_", "english"))), counts


def _with_round_trips(
    texts: DataFrame, translator: Translator, work: Workspace
) -> tuple[DataFrame, int]:
    """Texts whose translation failed are left out. Also returns how many were asked for."""
    trips = RoundTrips(translator, work.cache, checked=isinstance(translator, Apertium))
    for variant, pivot in ROUND_TRIPS.items():
        originals = texts.select("key", F.col(f"{ORIGINAL}_").alias("text"))
        with work.progress.stage("translate", f"to {pivot} and back"):
            legs = trips.through(originals, pivot)
        english = [F.col("there").alias("english")] * (pivot == "en")
        legs = legs.select("key", F.col("back").alias(f"{variant}_"), *english)
        texts = work.scratch.keep(texts.join(legs, on="key", how="inner"))
    return texts, trips.count


def _with_kinds(
    facts: DataFrame, spanish: DataFrame, vectors: DataFrame, needs: TextNeeds, work: Workspace
) -> DataFrame:
    known = [vectors.select("key", F.col("vector").alias("encoder"))] * ("encoder" in needs.kinds)
    if needs.parsed_kinds:
        known.append(_parse(spanish, needs.parsed_kinds, needs.spanish, work))
    about = reduce(lambda a, b: a.join(b, on="key", how="inner"), known)
    for variant in needs.variants:
        facts = _with_facts(facts, f"{variant}_", about, prefix=variant)
    if needs.english:
        about = _parse(_distinct(facts, ["english"]), ["spacy"], needs.english, work)
        facts = _with_facts(facts, "english", about, prefix=ENGLISH.removesuffix("_spacy"))
    return facts


def _distinct(facts: DataFrame, columns: list[str]) -> DataFrame:
    texts = facts.select(F.explode(F.array(*columns)).alias("text")).distinct()
    return texts.select(key_of(F.col("text")).alias("key"), "text")


def _parse(
    texts: DataFrame, kinds: list[str], pipeline: Pipeline | None, work: Workspace
) -> DataFrame:
    return work.scratch.keep(parsed(balanced(texts, texts.count()), kinds, pipeline))


def _with_facts(facts: DataFrame, text: str, about: DataFrame, *, prefix: str) -> DataFrame:
    """Add each column `x` of `about`, for the text in the column `text`, as `{prefix}_{x}_`."""
    named = about.toDF(*("text_key" if c == "key" else f"{prefix}_{c}_" for c in about.columns))
    keyed = facts.withColumn("text_key", key_of(F.col(text)))
    return keyed.join(named, on="text_key", how="inner").drop("text_key")
