"""What a recipe needs to know of each text and pair, worked out in this process."""

from collections.abc import Sequence

import pandas as pd

from paraspark.errors import UserError
from paraspark.frozen.v1.packing import pack
from paraspark.frozen.v1.parsing import parse
from paraspark.frozen.v1.similarity_vector import ENGLISH, ORIGINAL, ROUND_TRIPS
from paraspark.judge.files import JudgeFiles
from paraspark.judge.network import load_network
from paraspark.judge.pace import Pace
from paraspark.models.recipe import TextNeeds
from paraspark.text.cleaning import clean
from paraspark.translation.translator import Translator
from paraspark.vectors.encoder import load_encoder
from paraspark.vectors.encoder_files import EncoderFiles


def describe(
    texts: Sequence[str], needs: TextNeeds, encoder: EncoderFiles, threads: int
) -> pd.DataFrame:
    """Indexed by these distinct texts, but for any whose translation failed."""
    facts = pd.DataFrame({f"{ORIGINAL}_": texts}, index=texts)
    for variant, pivot in ROUND_TRIPS.items() if needs.translator else ():
        assert needs.translator
        there = _translated(facts[f"{ORIGINAL}_"], needs.translator, "es", pivot)
        facts[f"{variant}_"] = _translated(there.dropna(), needs.translator, pivot, "es")
        facts = facts.assign(**{pivot: there}).dropna()
    facts["vector"], facts["truncated"] = encode(list(facts.index), encoder, threads)
    for variant in needs.variants if needs.kinds else ():
        spanish, pipeline = facts[f"{variant}_"], needs.spanish.folder if needs.spanish else None
        parsed = [parse(text, needs.parsed_kinds, pipeline) for text in spanish]
        for place, kind in enumerate(needs.parsed_kinds):
            facts[f"{variant}_{kind}_"] = [row[place] for row in parsed]
        if "encoder" in needs.kinds:
            facts[f"{variant}_encoder_"] = encode(list(spanish), encoder, threads)[0]
    if needs.english:
        facts[f"{ENGLISH}_"] = [parse(t, ["spacy"], needs.english.folder)[0] for t in facts["en"]]
    return facts


def encode(texts: list[str], encoder: EncoderFiles, threads: int) -> tuple[list[bytes], list[bool]]:
    """Packed vectors, and whether each text was cut."""
    if not texts:
        return [], []
    runtime = load_encoder(encoder.folder, encoder.precision, encoder.device, threads)
    vectors, truncated = runtime.encode(texts)
    return list(map(pack, vectors)), truncated


class Hearing:
    """The judge's verdicts on one of several equal `parts` of the pairs at a time. The first
    part stands for them all in the estimate of time."""

    def __init__(self, files: JudgeFiles, parts: float, threads: int) -> None:
        self._files, self._parts, self._threads, self._done = files, parts, threads, 0
        self._tell: Pace | None = None

    def __call__(self, questions: Sequence[str | None]) -> list[bytes | None]:
        verdicts, threads = {}, self._threads
        if distinct := [question for question in dict.fromkeys(questions) if question]:
            if not self._tell and len(distinct) > 1:
                sizes = len(distinct), sum(map(len, distinct))
                count, characters = (round(size * self._parts) for size in sizes)
                self._tell = Pace(count, characters, threads)
            network = load_network(self._files.folder)
            answers = network.verdicts(distinct, threads=threads, tell=self._count)
            verdicts = dict(zip(distinct, answers, strict=True))
        return [verdicts.get(question or "") for question in questions]

    def _count(self, more: int) -> None:
        self._done += more
        if self._tell:
            self._tell(self._done)


def _translated(texts: pd.Series, translator: Translator, source: str, target: str) -> pd.Series:
    translations = translator.translate([clean(text) for text in texts], source, target, tasks=1)
    if None in translations and (problem := translator.problem()):
        raise UserError(problem)
    return pd.Series(translations, texts.index, dtype=object)
