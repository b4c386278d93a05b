"""The cosine of a pair's vectors."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.packing import cosines, unpack


def with_similarity(pairs: DataFrame) -> DataFrame:
    """Add `similarity` from the packed `vector1` and `vector2`; null where either is."""

    @F.pandas_udf("double")  # type: ignore[call-overload]
    def cosine(first: pd.Series, second: pd.Series) -> pd.Series:
        both = first.notna() & second.notna()
        result = pd.Series(np.nan, index=first.index)
        if both.any():
            result[both] = cosines(unpack(first[both]), unpack(second[both]))
        return result

    return pairs.withColumn("similarity", cosine("vector1", "vector2"))
