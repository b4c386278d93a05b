"""Scores pairs, and embeds texts."""

from collections.abc import Sequence

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.model.packing import unpack
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import OK
from paraspark.pipelines.describing import TextCounts, describe, encode
from paraspark.pipelines.evidence import with_evidence
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import with_results
from paraspark.steps.shipped_model import on_executors
from paraspark.steps.texts import distinct_texts, key_of, rewritten, status_of
from paraspark.tables.pairs import PairTable


def score(
    given: PairTable, *, scorer: Scorer, columns: Sequence[str], work: Workspace
) -> tuple[DataFrame, TextCounts]:
    """The table's rows, with these `columns` of results."""
    scorer = on_executors(scorer, work.spark)
    pairs = given.pairs(scorer.rewrite)
    texts, counts = describe(distinct_texts(pairs), scorer, work)
    pairs = texts.join(pairs, given.table.count)
    pairs, inputs, counts = with_evidence(pairs, texts, counts, [scorer], work)
    return with_results(pairs, inputs, [scorer], columns), counts


def with_embedding(rows: DataFrame, text: Column, *, scorer: Scorer, work: Workspace) -> DataFrame:
    """Add `embedding`, an array of floats that is null unless the `text` can be scored."""

    @F.pandas_udf("array<float>")  # type: ignore[call-overload]
    def unpacked(vectors: pd.Series) -> pd.Series:
        return pd.Series([vector and unpack([vector])[0] for vector in vectors], dtype=object)

    usable = rewritten(F.when(status_of(text) == OK, text), scorer.rewrite)
    keyed = rows.withColumn("text", usable).withColumn("key", key_of(F.col("text")))
    vectors, _ = encode(keyed.select("key", "text").dropna().distinct(), scorer.encoder, work)
    embedded = keyed.join(vectors, on="key", how="left")
    return embedded.select(*rows.columns, unpacked("vector").alias("embedding"))
