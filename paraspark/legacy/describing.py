"""What the Spanish paper's recipe needs to know of each text, worked out in this process."""

from collections.abc import Sequence

import pandas as pd

from paraspark.errors import UserError
from paraspark.legacy.recipe import TextNeeds
from paraspark.legacy.v1.parsing import parse
from paraspark.legacy.v1.similarity_vector import ENGLISH, ORIGINAL, ROUND_TRIPS
from paraspark.model.scorer import Scorer
from paraspark.model.text.normalise import clean
from paraspark.translation.translator import Translator


def describe(texts: Sequence[str], needs: TextNeeds, scorer: Scorer) -> pd.DataFrame:
    """Indexed by these distinct texts, but for any whose translation failed."""
    facts = pd.DataFrame({f"{ORIGINAL}_": texts}, index=texts)
    for variant, pivot in ROUND_TRIPS.items() if needs.translator else ():
        assert needs.translator
        there = _translated(facts[f"{ORIGINAL}_"], needs.translator, "es", pivot)
        facts[f"{variant}_"] = _translated(there.dropna(), needs.translator, pivot, "es")
        facts = facts.assign(**{pivot: there}).dropna()
    facts["vector"], facts["truncated"] = scorer.encode(list(facts.index))
    pipeline = scorer.find(needs.spanish.folder) if needs.spanish else None
    for variant in needs.variants:
        spanish = facts[f"{variant}_"]
        parsed = [parse(text, needs.parsed_kinds, pipeline) for text in spanish]
        for place, kind in enumerate(needs.parsed_kinds):
            facts[f"{variant}_{kind}_"] = [row[place] for row in parsed]
        if "encoder" in needs.kinds:
            facts[f"{variant}_encoder_"] = scorer.encode(list(spanish))[0]
    if needs.english:
        pipeline = scorer.find(needs.english.folder)
        facts[f"{ENGLISH}_"] = [parse(text, ["spacy"], pipeline)[0] for text in facts["en"]]
    return facts


def _translated(texts: pd.Series, translator: Translator, source: str, target: str) -> pd.Series:
    translations = translator.translate([clean(text) for text in texts], source, target, tasks=1)
    if None in translations and (problem := translator.problem()):
        raise UserError(problem)
    return pd.Series(translations, texts.index, dtype=object)
