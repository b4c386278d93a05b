"""K-means, made repeatable and started well.

MLlib's own starting centres change with the partitioning and end in worse clusters, so they come
from scikit-learn's greedy k-means++. Only the RDD API accepts them, and Spark Connect has none.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.engine.search.centres import seeds
from paraspark.model.packing import unpack

SEEDING_SAMPLE = 20_000
MAX_ITERATIONS = 100
BLOCK_ROWS = 1024

Matrix = NDArray[np.float64]


def _on_grid(packed: list[bytes]) -> Matrix:
    """Multiples of 2^-24 add up exactly, so a centre does not depend on the order of its points."""
    return np.round(unpack(packed).astype(np.float64) * 2**24) / 2**24


def starting_centres(points: DataFrame, *, k: int, seed: int) -> Matrix:
    """At most k centres for the packed `vector`s: fewer if there are fewer different points."""
    counted = points.groupBy("vector").count()
    sample = counted.orderBy(F.xxhash64("vector", F.lit(seed)), "vector").head(SEEDING_SAMPLE)
    vectors, copies = zip(*sample, strict=True)
    matrix = _on_grid(list(vectors))
    return matrix[seeds(matrix, np.array(copies, dtype=float), k=min(k, len(sample)), seed=seed)]


def fit_centres(points: DataFrame, *, k: int, seed: int) -> Matrix:
    """With MLlib, from all the points."""
    from pyspark.mllib.clustering import KMeans, KMeansModel

    starts = starting_centres(points, k=k, seed=seed)
    rows = points.select("vector").rdd.map(lambda row: _on_grid([row[0]])[0])
    start = KMeansModel(list(starts))
    model = KMeans.train(rows, len(starts), maxIterations=MAX_ITERATIONS, initialModel=start)
    return np.array(model.clusterCenters)


def with_cluster(points: DataFrame, centres: Matrix) -> DataFrame:
    """Add `cluster`, the centre nearest to `vector`, and `error`, the squared distance to it."""
    shared = points.sparkSession.sparkContext.broadcast(centres)

    def assign(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        half_norms = (shared.value**2).sum(axis=1) / 2
        for batch in batches:
            for start in range(0, len(batch), BLOCK_ROWS):
                block = batch.iloc[start : start + BLOCK_ROWS]
                vectors = _on_grid(list(block["vector"]))
                nearest = (vectors @ shared.value.T - half_norms).argmax(axis=1)
                error = ((vectors - shared.value[nearest]) ** 2).sum(axis=1)
                yield block.assign(cluster=nearest.astype(np.int32), error=error)

    added = {"cluster": F.lit(0), "error": F.lit(0.0)}
    return points.mapInPandas(assign, points.withColumns(added).schema)
