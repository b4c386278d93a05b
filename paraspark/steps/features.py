"""The features of a model that is being trained, brought to the driver."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from paraspark.legacy.v1.features import Features, Featurizer, Tables
from paraspark.model.scorer import blocks
from paraspark.runtime.scratch import Scratch
from paraspark.runtime.shipping import share


def collect_features(
    pairs: DataFrame, featurizer: Featurizer, tables: Sequence[Tables], scratch: Scratch
) -> tuple[np.ndarray, list[Features]]:
    """The pairs' sorted `row`, and their features under each set of tables.

    The caller bounds the pairs. They come through files, past the JVM's small heap.
    """
    shared = share(pairs.sparkSession, tables)

    def featurize(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for block in (block for batch in batches for block in blocks(batch)):
            packed = [featurizer(block, fitted).to_bytes() for fitted in shared.value]
            yield pd.DataFrame({"rows": [block["row"].to_numpy()], "features": [packed]})

    rows: list[int] = []
    parts = []
    schema = "rows array<bigint>, features array<binary>"
    by_text = pairs.sortWithinPartitions("text1")  # A worker remembers the texts that it just read.
    for block in scratch.stream(by_text.mapInPandas(featurize, schema)):
        rows += block["rows"]
        parts.append([Features.from_bytes(bytes(packed)) for packed in block["features"]])
    order = np.argsort(rows)
    by_tables = [Features.stack(column)[order] for column in zip(*parts, strict=True)]
    return np.array(rows, dtype=np.int64)[order], by_tables
