"""The labelled pairs that a model learns from, and their folds."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.folds import LINKED, check_classes, make_folds
from paraspark.legacy.v1.similarity_vector import hash_terms
from paraspark.model.text.normalise import fold
from paraspark.model.text.status import OK
from paraspark.pipelines.training.method import Method
from paraspark.runtime.portable import to_arrow


def labels_and_folds(
    pairs: DataFrame, method: Method, seed: int, warn: Callable[[str], None]
) -> tuple[pd.DataFrame, str]:
    """`row`, `truth`, `is_random` and `fold` of the pairs to train on, and the folds' grouping."""

    @F.pandas_udf("binary")  # type: ignore[call-overload]
    def identity(texts: pd.Series) -> pd.Series:
        return texts.map({text: hash_terms([fold(text)]) for text in set(texts)})

    limit, check = method.limit, partial(check_classes, adapting=method.is_adapting)
    usable = pairs.where((F.col("status") == OK) & F.col("truth").isNotNull())
    if (count := usable.count()) > limit:
        warn(f"Training on a random {limit:,} of the {count:,} labelled pairs.")
        chosen = usable.select("row").orderBy(F.xxhash64("row", F.lit(seed)), "row").limit(limit)
        usable = usable.join(chosen, on="row", how="semi")
    ends = (identity(f"text{side}").alias(f"end{side}") for side in "12")
    labelled = (
        to_arrow(usable.select("row", "truth", "is_random", *ends)).to_pandas().sort_values("row")
    )
    check(labelled["truth"].to_numpy())
    first, second = ([end.hex() for end in labelled[f"end{side}"]] for side in "12")
    folds = make_folds(first, second, seed=seed)
    check(labelled["truth"].to_numpy(), folds.of_pair)
    if folds.grouping != LINKED:
        warn(
            "Shared texts link most of the pairs together, so the folds are grouped by first text "
            "instead. A second text can then be in two folds, which may flatter the figures."
        )
    return labelled.assign(fold=folds.of_pair.astype(np.int32)), folds.grouping
