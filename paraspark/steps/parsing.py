"""What the similarity vector needs to know of each text, and how common each term is."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.classifier.features import Tables
from paraspark.classifier.similarity_vector import hash_terms, unpack_terms, word_ngrams
from paraspark.digests import digest_of_value
from paraspark.runtime.shipping import ship_folder
from paraspark.text.normalise import clean
from paraspark.text.pipelines import Pipeline, load_pipeline, syntactic_ngrams
from paraspark.vectors.packing import pack

MAX_TERMS = 500_000
# spaCy's parser needs about 1 GB for 100,000 characters.
PARSED_CHARACTERS = 20_000


def parsed(texts: DataFrame, kinds: Sequence[str], pipeline: Pipeline | None) -> DataFrame:
    """`key`, and the `words`, `syntax2`, `syntax3` and `spacy` among `kinds`, for each `text`."""
    shipped = pipeline and ship_folder(
        texts.sparkSession, pipeline.folder, key=digest_of_value(pipeline)[:16]
    )

    def facts(text: str) -> dict[str, bytes]:
        found = {"words": hash_terms(word_ngrams(text))} if "words" in kinds else {}
        if shipped:
            nlp, start = load_pipeline(shipped.path()), clean(text)[:PARSED_CHARACTERS]
            # One at a time: in a batch, rounding depends on the neighbours and can change a parse.
            document = nlp(start) if "syntax2" in kinds else nlp.make_doc(start)
            found["spacy"] = pack(document.vector)
            found |= {f"syntax{n}": hash_terms(syntactic_ngrams(document, n)) for n in (2, 3)}
        return found

    def parse(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            found = pd.DataFrame(map(facts, batch["text"]), columns=list(kinds))
            yield found.assign(key=batch["key"].to_numpy())

    return texts.mapInPandas(parse, ", ".join(f"{name} binary" for name in ("key", *kinds)))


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
        found = common.orderBy(F.desc("all"), "term").limit(MAX_TERMS).toArrow().sort_by("term")
        for fit, table in enumerate(tables):
            frequencies = found[f"fit{fit}"].to_numpy()
            table[f"{kind}.terms"] = found["term"].to_numpy()[frequencies > 1]
            table[f"{kind}.frequencies"] = frequencies[frequencies > 1].astype(np.int32)
    return list(tables)
