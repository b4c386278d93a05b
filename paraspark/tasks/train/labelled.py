"""What any training does before and after its fit: the folds, and the table of results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paraspark.engine.base import Rows
from paraspark.engine.cache import key_of
from paraspark.engine.pairs import ROW, Pairs, clean_pairs, statuses
from paraspark.io.pairs import PairTable
from paraspark.model.scorer import TYPES, Rewrite, Scorer
from paraspark.model.text.normalise import fold
from paraspark.model.text.status import OK
from paraspark.tasks.pair_findings import PairFindings
from paraspark.tasks.train.folds import FOLDS, LINKED, check_classes, make_folds

LABELS = ROW | {"truth": "boolean", "is_doubted": "boolean", "end1": "binary", "end2": "binary"}
DECISION = ("probability", "is_paraphrase")

# Is shown the rows by status, before anything is fitted.
Check = Callable[[Mapping[str, int]], object]


@dataclass(frozen=True)
class Training:
    """`pairs` is kept, and has `row` and `columns`. `save` writes the model into a folder.
    `figures` are those of `metrics.json` that are this way of training's own."""

    scorer: Scorer
    save: Callable[[Path], None]
    labelled: "Labelled"
    pairs: Rows
    columns: list[str]
    findings: PairFindings
    figures: Mapping[str, Any]

    def metrics(self) -> dict[str, Any]:
        folds = {"folds": FOLDS, "grouped_by": self.labelled.grouping}
        folds |= {"threshold": self.scorer.threshold}
        return {**self.figures, "by_edit": self.findings.by_edit(), "cross_validation": folds}


@dataclass(frozen=True)
class Labelled:
    """`labels` has `truth`, `is_doubted` and `fold` for each `row` to train on. `pairs` are all
    that can be scored, with their `fold`."""

    given: PairTable
    labels: pd.DataFrame
    grouping: str
    pairs: Pairs
    status: Rows

    @classmethod
    def of(
        cls,
        given: PairTable,
        rewrite: Rewrite | None,
        prepared: Callable[[], Scorer],
        check: Check,
        *,
        limit: int,
        adapting: bool,
        seed: int,
        identify: Callable[[str], bytes] = key_of,
    ) -> "Labelled":
        """More than `limit` labelled pairs are sampled. The order in which `identify` puts the
        texts shapes the folds. The scorer is `prepared` only once the labels are known to do."""
        engine = given.table.engine

        def identified(batch: pd.DataFrame) -> pd.DataFrame:
            ends = {f"end{n}": [identify(fold(text)) for text in batch[f"text{n}"]] for n in "12"}
            return batch.assign(truth=batch["paraphrase"], **ends)

        with engine.progress.stage("make folds"):
            cleaned = clean_pairs(engine, given.rows, rewrite)
            usable = engine.select(engine.where(cleaned, "status", [OK]), "row", "paraphrase")
            rows = np.sort(engine.collect(engine.map(usable, pd.DataFrame.dropna, ROW))["row"])
            if len(rows) > limit:
                engine.progress.warn(
                    f"Training on a random {limit:,} of the {len(rows):,} labelled pairs."
                )
                rows = np.random.default_rng(seed).choice(rows, limit, replace=False)
            chosen = engine.map(engine.where(cleaned, "row", rows), identified, LABELS)
            labels = engine.collect(chosen).astype({"truth": bool, "is_doubted": bool})
            labels = labels.set_index("row").sort_index()
            check_classes(truth := labels["truth"].to_numpy(), adapting=adapting)
            first, second = ([end.hex() for end in labels[f"end{side}"]] for side in "12")
            folds = make_folds(first, second, seed=seed)
            check_classes(truth, folds.of_pair, adapting=adapting)
        if folds.grouping != LINKED:
            engine.progress.warn(
                "Shared texts link most of the pairs together, so the folds are grouped by first "
                "text instead. A second text can then be in two folds, which may flatter the "
                "figures."
            )
        labels, scorer = labels.assign(fold=folds.of_pair), prepared()
        pairs = Pairs.of(engine, cleaned, scorer, given.table.count)
        check(engine.tally(status := engine.keep(statuses(cleaned, pairs, scorer)), "status"))
        folded = engine.upload(labels.reset_index(), ROW | {"fold": "int"})
        pairs = replace(pairs, rows=engine.join(pairs.rows, folded, "row", "left"))
        status = engine.join(status, folded, "row", "left")
        return cls(given, labels, folds.grouping, pairs, status)

    def about(self, seed: int, rows: pd.Index) -> dict[str, Any]:
        """What a model says of its training on these rows."""
        share = float(self.labels["truth"][rows].mean())
        return {"pairs": len(rows), "positive_share": share, "seed": seed}

    def results(self, known: pd.DataFrame, final: Scorer, *more: Rows) -> tuple[Rows, PairFindings]:
        """`known` has, by row, the features and the out-of-fold `DECISION` of what was trained on.
        The `final` model gives those of any other pairs. `more` is joined to them."""
        engine, pairs, edit = self.pairs.engine, self.pairs, final.reading.edit
        schema = ROW | {name: TYPES.get(name, "float") for name in known.columns}
        held_out = engine.upload(known.assign(row=known.index), schema)
        others = engine.join(pairs.rows, engine.select(held_out, "row"), "row", "anti")
        every = engine.concat(held_out, replace(pairs, rows=others).decide(final, list(known)))
        rows = reduce(partial(engine.join, on="row", how="left"), [every, *more], self.status)

        def edited(batch: pd.DataFrame) -> pd.DataFrame:
            return batch.assign(edit=list(map(edit, batch["text1"], batch["text2"])), status=OK)

        kinds = ROW | {name: TYPES[name] for name in (*DECISION, "edit", "status")}
        decided = engine.join(engine.select(held_out, "row", *DECISION), self.given.rows, "row")
        findings = PairFindings(self.given, engine.map(decided, edited, kinds), "probability")
        return engine.keep(rows), findings


def require_labels(given: PairTable) -> None:
    if "paraphrase" not in given.labels.targets:
        raise given.table.missing("no label column", "Training needs one: name it with --label.")
