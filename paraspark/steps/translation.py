"""Translations, once for each distinct text."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.digests import versioned
from paraspark.errors import UserError
from paraspark.model.text.normalise import CLEANING_VERSION, clean
from paraspark.runtime.capacity import cores
from paraspark.runtime.probing import require_on_executors
from paraspark.steps.cache import TextCache
from paraspark.steps.texts import key_of
from paraspark.translation.translator import Translator

COLUMN = "translation string"


class RoundTrips:
    """`count` is how many translations were asked for, not being in the cache."""

    def __init__(self, translator: Translator, cache: TextCache, *, checked: bool) -> None:
        self._translator, self._cache = translator, cache
        self._suspect = not checked
        self.count = 0

    def through(self, texts: DataFrame, pivot: str) -> DataFrame:
        """`key`, `there` (in the pivot language) and `back` (in Spanish again) for each `key` and
        `text`. A text that fails has no row, and so is tried again by the next run."""
        out = self._translate(texts, "es", pivot).withColumnRenamed("translation", "there")
        out = out.withColumn("there_key", key_of(F.col("there")))
        reached = out.select("there_key", "there").distinct().toDF("key", "text")
        home = self._translate(reached, pivot, "es").toDF("there_key", "back")
        return out.join(home, on="there_key", how="inner").drop("there_key")

    def _translate(self, texts: DataFrame, source: str, target: str) -> DataFrame:
        hits = self._cache.look_up(
            texts,
            partial(self._compute, source=source, target=target),
            kind="translations",
            maker=versioned(f"{self._translator.key}-{source}-{target}", cleaning=CLEANING_VERSION),
            columns=COLUMN,
            chunk=self._translator.chunk,
        )
        self.count += hits.computed
        if hits.computed:
            self._check(texts)
        return hits.rows

    def _compute(self, texts: DataFrame, *, source: str, target: str) -> DataFrame:
        self._check(texts)
        translator, tasks = self._translator, cores(texts)

        def translate(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for batch in batches:
                cleaned = [clean(text) for text in batch["text"]]
                translations = translator.translate(cleaned, source, target, tasks=tasks)
                yield batch[["key"]].assign(translation=translations)

        results = self._cache.scratch.keep(texts.mapInPandas(translate, f"key binary, {COLUMN}"))
        self._suspect = not results.where(F.col("translation").isNull()).isEmpty()
        return results.dropna()

    def _check(self, texts: DataFrame) -> None:
        """Before the first text is sent, and after any failure. What was done is stored by then."""
        if self._suspect:
            try:
                require_on_executors(texts.sparkSession, self._translator.problem, once=True)
            except UserError as error:
                raise UserError(f"{error} A --cache keeps what has been translated.") from None
        self._suspect = False
