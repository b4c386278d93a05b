"""Round trips through another language, once for each distinct text."""

from collections.abc import Iterator

import pandas as pd
from pyspark.sql import DataFrame

from paraspark.errors import UserError
from paraspark.runtime.probing import require_on_executors
from paraspark.steps.cache import Looked, TextCache
from paraspark.steps.texts import cores
from paraspark.text.normalise import clean
from paraspark.translation.translator import Translator

COLUMNS = "there string, back string"


def round_trips(
    texts: DataFrame, pivot: str, *, translator: Translator, cache: TextCache
) -> Looked:
    """`key`, `there` (in the pivot language) and `back` (in Spanish again) for each `key` and
    `text`. A text that fails has no row, and so is tried again by the next run."""
    suspect = True

    def check() -> None:
        """Before the first text is sent, and after any failure. What was done is stored by then."""
        nonlocal suspect
        if suspect:
            try:
                require_on_executors(texts.sparkSession, translator.problem, once=True)
            except UserError as error:
                raise UserError(f"{error} A --cache keeps what has been translated.") from None
        suspect = False

    def compute(new: DataFrame) -> DataFrame:
        nonlocal suspect
        check()
        results = cache.scratch.keep(_translated(new, pivot, translator))
        suspect = not results.where(results["back"].isNull()).isEmpty()
        return results.dropna()

    maker = f"{translator.key}-{pivot}"
    found = cache.look_up(
        texts, compute, kind="translations", maker=maker, columns=COLUMNS, chunk=translator.chunk
    )
    if found.computed:
        check()
    return found


def _translated(texts: DataFrame, pivot: str, translator: Translator) -> DataFrame:
    tasks = cores(texts)

    def translate(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            there = translator.translate(
                [clean(t) for t in batch["text"]], "es", pivot, tasks=tasks
            )
            reached = [text for text in there if text]
            back = iter(translator.translate(reached, pivot, "es", tasks=tasks))
            yield batch[["key"]].assign(there=there, back=[t and next(back) for t in there])

    return texts.mapInPandas(translate, f"key binary, {COLUMNS}")
