"""Features and predictions, on executors. Training and scoring use the same featurizer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.classifier.explanations import reasons
from paraspark.classifier.features import Features, Featurizer, Tables
from paraspark.classifier.model import Model
from paraspark.runtime.scratch import Scratch
from paraspark.steps.texts import OK, tasks_for, with_sides

PAIRS_PER_TASK = 100_000
BLOCK_PAIRS = 100
EXPLANATION = ("reasons", "unmatched1", "unmatched2")


@dataclass(frozen=True)
class Described:
    """`facts` has `key` and what `featurizer` reads about each text; `vector` and `truncated` too.
    Only a text whose translation failed has no row."""

    facts: DataFrame
    featurizer: Featurizer | None

    @property
    def inputs(self) -> list[str]:
        own = [name for name in self.facts.columns if name != "key"]
        return [f"{name}{side}" for name in ("text", *own) for side in "12"]

    def join(self, pairs: DataFrame, count: int) -> DataFrame:
        """Add the facts of both texts and `truncated`, and update `status`."""
        # One small file would be one task, if Spark then broadcasts the facts.
        spread = pairs.repartition(tasks_for(pairs, count, PAIRS_PER_TASK), "row")
        both = F.col("vector1").isNotNull() & F.col("vector2").isNotNull()
        status = F.when((F.col("status") == OK) & ~both, "translation_failed")
        return with_sides(spread, self.facts).withColumns(
            {
                "status": F.coalesce(status, "status"),
                "truncated": F.when(both, F.col("truncated1") | F.col("truncated2")),
            }
        )


def with_judgement(
    pairs: DataFrame,
    described: Described,
    models: Sequence[Model],
    *,
    features: bool = False,
    explain: bool = False,
) -> DataFrame:
    """Add `probability` and `is_paraphrase`; on request also the named features, or `EXPLANATION`.

    With several models, `fold` picks one, and the last judges the pairs that have none.
    """
    featurizer = described.featurizer
    assert featurizer is not None
    shared = pairs.sparkSession.sparkContext.broadcast(models)
    types = {"probability": "double", "is_paraphrase": "boolean"}
    types |= dict.fromkeys(featurizer.names if features else (), "float")
    types |= dict.fromkeys(EXPLANATION if explain else (), "string")

    def judge_block(block: pd.DataFrame, model: Model) -> pd.DataFrame:
        found = featurizer(block, model.tables)
        probability = model.vote.probabilities(found)
        said = probability >= model.threshold
        results = pd.DataFrame(found.named, block.index, featurizer.names)
        if explain:
            unmatched = list(map(featurizer.unmatched, block["text1"], block["text2"]))
            results["reasons"] = reasons(model.vote, found, featurizer.names, list(said))
            results[list(EXPLANATION[1:])] = [[" ".join(own) for own in two] for two in unmatched]
        return results.assign(probability=probability, is_paraphrase=pd.array(said, "boolean"))

    @F.pandas_udf(", ".join(f"{name} {kind}" for name, kind in types.items()))  # type: ignore[call-overload]
    def judge(batch: pd.DataFrame) -> pd.DataFrame:
        parts = [
            judge_block(block, shared.value[fit])
            for fit, own in batch[batch["status"] == OK].groupby("fit")
            for block in _blocks(own)
        ]
        results = pd.concat(parts) if parts else pd.DataFrame(columns=list(types))
        return results[list(types)].reindex(batch.index)

    last = F.lit(len(models) - 1)
    fit = F.coalesce("fold", last) if len(models) > 1 else last
    judged = pairs.withColumn(
        "judged", judge(F.struct(*described.inputs, "status", fit.alias("fit")))
    )
    return judged.withColumns({name: F.col("judged")[name] for name in types}).drop("judged")


def collect_features(
    pairs: DataFrame, described: Described, tables: Sequence[Tables], scratch: Scratch
) -> tuple[np.ndarray, list[Features]]:
    """The sorted `row` of the scorable pairs, and their features under each set of tables.

    The caller bounds the pairs. They come through files, past the JVM's small heap.
    """
    featurizer = described.featurizer
    assert featurizer is not None
    shared = pairs.sparkSession.sparkContext.broadcast(tables)

    def featurize(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for block in (block for batch in batches for block in _blocks(batch)):
            found = [featurizer(block, own).to_bytes() for own in shared.value]
            yield pd.DataFrame({"rows": [block["row"].to_numpy()], "features": [found]})

    scorable = pairs.where(F.col("status") == OK).select("row", *described.inputs)
    packed = scorable.mapInPandas(featurize, "rows array<bigint>, features array<binary>")
    rows: list[int] = []
    blocks = []
    for block in scratch.stream(packed):
        rows += block["rows"]
        blocks.append([Features.from_bytes(found) for found in block["features"]])
    order = np.argsort(rows)
    return np.array(rows, dtype=np.int64)[order], [
        Features.stack(own)[order] for own in zip(*blocks, strict=True)
    ]


def _blocks(batch: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (batch.iloc[start : start + BLOCK_PAIRS] for start in range(0, len(batch), BLOCK_PAIRS))
