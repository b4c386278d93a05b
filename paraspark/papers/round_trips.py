"""What the Spanish paper's models need to know of each distinct text: round trips and parses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from paraspark.core.digests import versioned
from paraspark.core.errors import UserError
from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import TEXTS_PER_TASK, Step, cached
from paraspark.engine.texts import ENCODED, distinct_texts, encode
from paraspark.legacy.v1.parsing import parse
from paraspark.legacy.v1.similarity_vector import ENGLISH, ORIGINAL, ROUND_TRIPS
from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.text.normalise import CLEANING_VERSION, clean
from paraspark.papers.online import Online
from paraspark.papers.spacy_pipelines import NO_SPACY, Pipeline
from paraspark.papers.translation import Translator


@dataclass(frozen=True)
class TextAnalysis:
    """Each of the `kinds` of facts is made for the text and, with a `translator`, for its round
    trips; `spanish` parses them. `english` reads the English translations."""

    kinds: tuple[str, ...]
    translator: Translator | None
    spanish: Pipeline | None
    english: Pipeline | None

    @property
    def variants(self) -> tuple[str, ...]:
        return (ORIGINAL, *(ROUND_TRIPS if self.translator else ()))

    @property
    def folders(self) -> dict[Path, str]:
        return {own.folder: own.key for own in (self.spanish, self.english) if own}

    @property
    def is_online(self) -> bool:
        return isinstance(self.translator, Online)

    @property
    def problems(self) -> list[Callable[[], str | None]]:
        """What to check on each machine."""
        checks = [self.translator.problem] if self.translator and not self.is_online else []
        return checks + ([lambda: None if find_spec("spacy") else NO_SPACY] if self.folders else [])

    def describe(self, engine: Engine, texts: Rows, encoder: EncoderFiles) -> Rows:
        """Adds `vector` and `truncated`; the round trips, as `via_en_` and `via_fr_`; and each kind
        of fact, as `{variant}_{kind}_`. A text whose translation fails is left out, and so is tried
        again by the next run."""

        def joined(rows: Rows, column: str, known: Rows, names: Mapping[str, str]) -> Rows:
            return engine.join(rows, engine.select(known, **{column: "text"}, **names), column)

        facts = engine.keep(engine.select(texts, **{f"{ORIGINAL}_": "text"}))
        for variant, pivot in ROUND_TRIPS.items() if self.translator else ():
            with engine.progress.stage("translate", f"to {pivot} and back"):
                for column, way, name in (
                    (f"{ORIGINAL}_", ("es", pivot), pivot),
                    (pivot, (pivot, "es"), f"{variant}_"),
                ):
                    translations = self._translate(
                        engine, distinct_texts(engine, facts, column), *way
                    )
                    facts = engine.keep(joined(facts, column, translations, {name: "translation"}))

        columns = [f"{variant}_" for variant in self.variants]
        encoded = columns if "encoder" in self.kinds else columns[:1]
        vectors = encode(engine, distinct_texts(engine, facts, *encoded), encoder)
        with engine.progress.stage("parse"):
            rows = joined(facts, columns[0], vectors, {name: name for name in ENCODED})
            kinds = [kind for kind in self.kinds if kind != "encoder"]
            parsed = _parsed(engine, distinct_texts(engine, facts, *columns), kinds, self.spanish)
            for column in columns:
                rows = joined(rows, column, parsed, {f"{column}{kind}_": kind for kind in kinds})
                if "encoder" in self.kinds:
                    rows = joined(rows, column, vectors, {f"{column}encoder_": "vector"})
            if self.english:
                parsed = _parsed(
                    engine, distinct_texts(engine, facts, "en"), ["spacy"], self.english
                )
                rows = joined(rows, "en", parsed, {f"{ENGLISH}_": "spacy"})
            names = (
                name
                for name in engine.types(rows)
                if name not in (columns[0], *ROUND_TRIPS.values())
            )
            return engine.keep(engine.select(rows, *names, text=columns[0]))

    def _translate(self, engine: Engine, texts: Rows, source: str, target: str) -> Rows:
        """Adds `translation`. The translator is checked before the first text is sent, and after
        any failure. What was done is stored by then."""
        translator, tasks, is_suspect = self.translator, engine.cores, self.is_online
        assert translator

        def translated(batch: pd.DataFrame) -> pd.DataFrame:
            cleaned = [clean(text) for text in batch["text"]]
            return batch.assign(
                translation=translator.translate(cleaned, source, target, tasks=tasks)
            ).dropna()

        def check() -> None:
            try:
                if is_suspect:
                    engine.require(translator.problem, once=True)
            except UserError as error:
                raise UserError(f"{error} A --cache keeps what has been translated.") from None

        def compute(chunk: Rows) -> Rows:
            nonlocal is_suspect
            check()
            results = engine.keep(engine.assign(chunk, translated, translation="string"))
            is_suspect = engine.count(results) < engine.count(chunk)
            return results

        maker = versioned(f"{translator.key}-{source}-{target}", cleaning=CLEANING_VERSION)
        step = Step("translations", maker, {"translation": "string"}, compute, translator.chunk)
        results = cached(engine, texts, step)
        engine.counts["translated"] += results.computed
        if results.computed:
            check()
        return results.rows


def _parsed(engine: Engine, texts: Rows, kinds: Sequence[str], pipeline: Pipeline | None) -> Rows:
    """Adds the `words`, `syntax2`, `syntax3` and `spacy` among the `kinds`."""
    if not (kinds and (count := engine.count(texts))):
        return engine.assign(texts, lambda batch: batch, **dict.fromkeys(kinds, "binary"))
    find = engine.ship({pipeline.folder: pipeline.key} if pipeline else {})

    def parse_all(batch: pd.DataFrame) -> pd.DataFrame:
        folder = find(pipeline.folder) if pipeline else None
        rows = [parse(text, kinds, folder) for text in batch["text"]]
        return batch.join(pd.DataFrame(rows, batch.index, kinds))

    (spread,) = engine.chunks(texts, count, 1, TEXTS_PER_TASK)
    return engine.keep(engine.assign(spread, parse_all, **dict.fromkeys(kinds, "binary")))
