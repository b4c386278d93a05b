"""What a user would write without paraspark: python -m benchmarks.peers loop|udf INPUT OUTPUT"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from paraspark.model.encoder.files import DEFAULT_REVISION
from paraspark.model.options import DEFAULT_ENCODER


def load_model() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(
        DEFAULT_ENCODER, revision=DEFAULT_REVISION, device="cpu", local_files_only=True
    )


def with_similarity(pairs: pd.DataFrame) -> pd.DataFrame:
    places, texts = pd.factorize(pd.concat([pairs["text1"], pairs["text2"]]))
    vectors = load_model().encode(list(texts), normalize_embeddings=True)
    first, second = np.split(places, 2)
    return pairs.assign(similarity=(vectors[first] * vectors[second]).sum(axis=1))


def loop(source: str, output: str) -> None:
    """One process on all cores, which encodes each distinct text once."""
    with_similarity(pd.read_csv(source, keep_default_na=False)).to_parquet(output)


def udf(source: str, output: str) -> None:
    """predict_batch_udf, with a task for each core and batches large enough to sort by length."""
    from pyspark.ml.functions import predict_batch_udf
    from pyspark.sql import SparkSession
    from pyspark.sql.types import FloatType

    def make() -> Callable[..., Any]:
        model = load_model()

        def similarity(first: Any, second: Any) -> Any:
            vectors = model.encode([*first, *second], normalize_embeddings=True)
            return np.multiply(*np.split(vectors, 2)).sum(axis=1)

        return similarity

    spark = SparkSession.builder.getOrCreate()
    score = predict_batch_udf(make, return_type=FloatType(), batch_size=2048)
    pairs = spark.read.csv(source, header=True, escape='"')
    pairs = pairs.repartition(spark.sparkContext.defaultParallelism)
    pairs.withColumn("similarity", score("text1", "text2")).write.parquet(output)


if __name__ == "__main__":
    {"loop": loop, "udf": udf}[sys.argv[1]](*sys.argv[2:])
