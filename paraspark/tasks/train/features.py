"""What training brings to the driver: its pairs' labels, folds and features."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.centres import Integers
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.similarity_vector import hash_terms
from paraspark.legacy.v1.vote import Features, Tables
from paraspark.model.scorer import blocks
from paraspark.model.text.normalise import fold
from paraspark.model.text.status import OK
from paraspark.tasks.train.folds import LINKED, check_classes, make_folds
from paraspark.tasks.train.method import Method

LABELS = ROW | {"truth": "boolean", "is_random": "boolean", "end1": "binary", "end2": "binary"}


def labels_and_folds(
    engine: Engine, cleaned: Rows, method: Method, seed: int
) -> tuple[pd.DataFrame, str]:
    """`row`, `truth`, `is_random` and `fold` of the pairs to train on, and the folds' grouping."""

    def identified(batch: pd.DataFrame) -> pd.DataFrame:
        ends = {f"end{n}": [hash_terms([fold(text)]) for text in batch[f"text{n}"]] for n in "12"}
        return batch.assign(truth=batch["paraphrase"], **ends)

    limit, check = method.limit, partial(check_classes, adapting=method.is_adapting)
    usable = engine.select(engine.where(cleaned, "status", [OK]), "row", "paraphrase")
    rows = np.sort(engine.collect(engine.map(usable, pd.DataFrame.dropna, ROW))["row"])
    if len(rows) > limit:
        engine.progress.warn(f"Training on a random {limit:,} of the {len(rows):,} labelled pairs.")
        rows = np.random.default_rng(seed).choice(rows, limit, replace=False)
    labelled = engine.collect(engine.map(engine.where(cleaned, "row", rows), identified, LABELS))
    labelled = labelled.sort_values("row").astype({"truth": bool, "is_random": bool})
    check(labelled["truth"].to_numpy())
    first, second = ([end.hex() for end in labelled[f"end{side}"]] for side in "12")
    folds = make_folds(first, second, seed=seed)
    check(labelled["truth"].to_numpy(), folds.of_pair)
    if folds.grouping != LINKED:
        engine.progress.warn(
            "Shared texts link most of the pairs together, so the folds are grouped by first text "
            "instead. A second text can then be in two folds, which may flatter the figures."
        )
    return labelled.assign(fold=folds.of_pair), folds.grouping


def collect_features(
    pairs: Pairs, scorer: VoteScorer, tables: Sequence[Tables] = ({},)
) -> tuple[Integers, list[Features]]:
    """The pairs' sorted `row`, and their features under each set of tables."""
    featurizer = scorer.recipe.featurizer(scorer.lexicon)

    def featurize(batch: pd.DataFrame) -> pd.DataFrame:
        packed = (
            (block["row"].to_numpy(), [featurizer(block, fitted).to_bytes() for fitted in tables])
            for block in blocks(batch)
        )
        return pd.DataFrame(packed, columns=["rows", "features"])

    found = pairs.engine.collect(
        pairs.map(featurize, {"rows": "array<bigint>", "features": "array<binary>"})
    )
    rows = np.concatenate([np.empty(0, np.int64), *found["rows"]])
    order, by_tables = np.argsort(rows), zip(*found["features"], strict=True)
    return rows[order], [
        Features.stack(list(map(Features.from_bytes, own)))[order] for own in by_tables
    ]
