"""What the similarity vector needs to know of each text, and how common each term is."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.legacy.v1.features import Tables
from paraspark.legacy.v1.parsing import parse
from paraspark.legacy.v1.similarity_vector import unpack_terms
from paraspark.runtime.portable import to_arrow
from paraspark.runtime.shipping import ship_folder
from paraspark.text.pipelines import Pipeline

MAX_TERMS = 500_000


def parsed(texts: DataFrame, kinds: Sequence[str], pipeline: Pipeline | None) -> DataFrame:
    """`key`, and the `words`, `syntax2`, `syntax3` and `spacy` among `kinds`, for each `text`."""
    shipped = pipeline and ship_folder(texts.sparkSession, pipeline.folder, key=pipeline.key)

    def parse_batches(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        folder = shipped.path() if shipped else None
        for batch in batches:
            rows = [parse(text, kinds, folder) for text in batch["text"]]
            yield pd.DataFrame(rows, columns=list(kinds)).assign(key=batch["key"].to_numpy())

    return texts.mapInPandas(parse_batches, ", ".join(f"{name} binary" for name in ("key", *kinds)))


def term_tables(documents: DataFrame, kinds: Sequence[str], *, fits: int) -> list[Tables]:
    """Document frequencies for each of several fits.

    `documents` has the packed terms of each kind, and `used`: for each fit, 1 if it trains on the
    document. Terms met once are left out, since an unknown term counts as that anyway.
    """

    @F.pandas_udf("array<bigint>")  # type: ignore[call-overload]
    def distinct(packed: pd.Series) -> pd.Series:
        return pd.Series([np.unique(unpack_terms(terms)) for terms in packed], dtype=object)

    sums = [F.sum(F.col("used")[fit]).alias(f"fit{fit}") for fit in range(fits)]
    tables: list[dict[str, Any]] = [
        {"documents": np.array(n)} for n in documents.agg(*sums).head() or ()
    ]
    for kind in kinds:
        terms = documents.select(F.explode(distinct(kind)).alias("term"), "used").groupBy("term")
        common = terms.agg(F.count("*").alias("all"), *sums).where(F.col("all") > 1)
        counted = to_arrow(common.orderBy(F.desc("all"), "term").limit(MAX_TERMS)).sort_by("term")
        for fit, table in enumerate(tables):
            frequencies = counted[f"fit{fit}"].to_numpy()
            table[f"{kind}.terms"] = counted["term"].to_numpy()[frequencies > 1]
            table[f"{kind}.frequencies"] = frequencies[frequencies > 1].astype(np.int32)
    return list(tables)
