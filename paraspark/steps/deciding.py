"""A scorer's features and decisions, on executors."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.scorer import TYPES, Scorer, typed
from paraspark.model.text.status import OK, TRANSLATION_FAILED
from paraspark.runtime.capacity import tasks_for
from paraspark.runtime.shipping import share
from paraspark.steps.texts import with_sides

PAIRS_PER_TASK = 100_000


@dataclass(frozen=True)
class EncodedTexts:
    """`facts` has `key`, `vector`, `truncated`, and what else a recipe needs of each text.
    Only a text whose translation failed has no row."""

    facts: DataFrame

    @property
    def inputs(self) -> list[str]:
        """The columns of a pair that a scorer reads."""
        about_a_text = [name for name in self.facts.columns if name != "key"]
        return [f"{name}{side}" for name in ("text", *about_a_text) for side in "12"]

    def join(self, pairs: DataFrame, count: int) -> DataFrame:
        """Add the facts of both texts, and update `status`."""
        # One small file would be one task, if Spark then broadcasts the facts.
        spread = pairs.repartition(tasks_for(pairs, count, PAIRS_PER_TASK), "row")
        both = F.col("vector1").isNotNull() & F.col("vector2").isNotNull()
        failed = F.when((F.col("status") == OK) & ~both, TRANSLATION_FAILED)
        return with_sides(spread, self.facts).withColumn("status", F.coalesce(failed, "status"))


def with_results(
    pairs: DataFrame,
    inputs: Sequence[str],
    scorers: Sequence[Scorer],
    columns: Sequence[str],
    *,
    known: pd.DataFrame | None = None,
) -> DataFrame:
    """Add these `columns`, which are null unless `status` is `ok`.

    With several scorers, `fold` picks one, and the last takes the pairs that have none. The
    results that are `known`, by `row`, are not computed again.
    """
    shared = share(pairs.sparkSession, (scorers, known))
    added = [name for name in columns if name != "status"]

    @F.pandas_udf(", ".join(f"{name} {TYPES.get(name, 'float')}" for name in added))  # type: ignore[call-overload]
    def decide(batch: pd.DataFrame) -> pd.DataFrame:
        (own, results), left, parts = shared.value, batch[batch["status"] == OK], []
        if results is not None and (is_known := left["row"].isin(results.index)).any():
            rows, left = left.loc[is_known, "row"], left[~is_known]
            parts.append(typed(results.loc[rows].set_axis(rows.index), added))
        parts += [own[number].decide(part, added) for number, part in left.groupby("scorer")]
        return pd.concat(parts).reindex(batch.index) if parts else typed(batch[[]], added)

    last = F.lit(len(scorers) - 1)
    scorer = F.coalesce("fold", last) if len(scorers) > 1 else last
    decided = pairs.withColumn(
        "results", decide(F.struct(*inputs, "row", "status", scorer.alias("scorer")))
    )
    return decided.withColumns({name: F.col("results")[name] for name in added}).drop("results")
