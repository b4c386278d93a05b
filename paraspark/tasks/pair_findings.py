"""Metrics and report sections for scored pairs."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from paraspark.core.metrics import Confusion
from paraspark.engine.base import Engine, Rows, arrow_schema, as_pandas
from paraspark.engine.local import LocalEngine
from paraspark.io.pairs import PairTable
from paraspark.model.text.edits import EDITS
from paraspark.report import pairs as report
from paraspark.report.page import Section

EXAMPLES = 8
MOST_COMBINATIONS = 1_000_000
KINDS = {"status": "string", "edit": "string", "step": "bigint"}
KINDS |= dict.fromkeys(("truth", "is_paraphrase", "truncated"), "boolean")
LABELLED = {"row": "bigint", "edit": "string", "truth": "boolean", "is_paraphrase": "boolean"}
LABELLED |= dict.fromkeys(("similarity", "probability", "rating"), "double")


class PairFindings:
    """`results` has `row`, `status`, `edit`, `is_paraphrase` and the `score`.

    The driver holds counts, and in `labelled` about 60 bytes for each pair with a label or rating.
    """

    def __init__(self, given: PairTable, results: Rows, score: str) -> None:
        engine, pairs, count = given.table.engine, given.rows, given.table.count
        if 0 < count <= engine.few_pairs:
            pairs, results = (_held_here(engine, rows, count) for rows in (pairs, results))
            engine = LocalEngine()
        self._engine, self._pairs, self._results, self._score = engine, pairs, results, score
        known = {"truth": "paraphrase"} if "paraphrase" in given.labels.targets else {}
        known |= {"rating": "rating"} if given.labels.rating else {}
        rows = engine.select(results, *(c for c in engine.types(results) if c in KINDS | LABELLED))
        self.labelled = as_pandas(arrow_schema(LABELLED).empty_table())
        if known:
            rows = engine.keep(engine.join(rows, engine.select(pairs, "row", **known), "row"))
            chosen = engine.map(rows, lambda b: b.dropna(subset=list(known), how="all"), LABELLED)
            self.labelled = engine.collect(chosen).sort_values("row")

        def stepped(batch: pd.DataFrame) -> pd.DataFrame:
            step = np.floor(batch[score] * report.STEPS).clip(upper=report.STEPS - 1)
            return batch.assign(step=step, sum=batch[score])

        steps = engine.map(rows, stepped, KINDS | {"sum": "double", "row": "bigint"})
        counts = engine.group(steps, *KINDS, count="count", sum="sum", row="min")
        self._counts = engine.collect(counts, MOST_COMBINATIONS).to_dict("records")

    def statuses(self) -> Counter[str]:
        statuses: Counter[str] = Counter()
        for row in self._counts:
            statuses[row["status"]] += row["count"]
        return statuses

    def count(self, flag: str) -> int:
        """The pairs that are `truncated`, or that have `is_paraphrase`."""
        return sum(row["count"] for row in self._counts if row[flag])

    def confusion(self, edit: str | None = None) -> Confusion:
        rows = (row for row in self._counts if edit in (None, row["edit"]))
        return Confusion.of((row["truth"], row["is_paraphrase"], row["count"]) for row in rows)

    def by_edit(self) -> list[dict[str, Any]]:
        matrices = {edit: self.confusion(edit) for edit in EDITS}
        return [{"edit": e, "pairs": m.total} | m.metrics() for e, m in matrices.items() if m.total]

    def area_under_curve(self, score: str) -> float | None:
        """The chance that a positive outscores a negative; None without both."""
        from sklearn.metrics import roc_auc_score  # Slow to import.

        both = self.labelled[["truth", score]].dropna()
        if both["truth"].nunique() < 2:
            return None
        return float(roc_auc_score(both["truth"].astype(bool), both[score]))

    def correlations(self) -> dict[str, float | None]:
        """Of the similarity with the rating; None if either never varies."""
        both = self.labelled[["similarity", "rating"]].dropna()
        found = {method: both.corr(method).iloc[0, 1] for method in ("spearman", "pearson")}
        return {k: None if np.isnan(v) else float(v) for k, v in found.items()} | {
            "rated_pairs": len(both)
        }

    def sections(self) -> list[Section]:
        scored = [row for row in self._counts if row["step"] is not None]
        if not scored:
            return []
        sections = [
            report.score_section(scored, self._score),
            report.edit_section(scored, self._score, self.by_edit()),
        ]
        if self.confusion().total:
            sections.append(report.error_section(self.confusion(), self._errors()))
        return sections

    def examples(self) -> list[Section]:
        """Some yeses and some noes, spread evenly over their scores."""
        chosen = []
        scored = sorted(
            (c["step"], c["row"], c["is_paraphrase"]) for c in self._counts if c["step"] is not None
        )
        for decision in {said for *_, said in scored}:
            own = [row for _, row, said in scored if said == decision]
            chosen += own[:: math.ceil(len(own) / EXAMPLES)]
        if not chosen:
            return []
        shown = self._with_texts(chosen, *self._engine.types(self._results))
        shown = shown.sort_values([self._score, "row"], ascending=[False, True])
        return [report.example_section(shown.to_dict("records"), self._score)]

    def _errors(self) -> list[dict[str, Any]]:
        decided = self.labelled.dropna(subset=["truth", "is_paraphrase"])
        wrong = decided[decided["truth"] != decided["is_paraphrase"]]
        wrong = wrong.assign(score=wrong[self._score])
        missed = wrong["truth"].astype(bool)
        surest = (
            wrong[missed].nsmallest(EXAMPLES, "score"),
            wrong[~missed].nlargest(EXAMPLES, "score"),
        )
        shown = pd.concat(surest)
        return list(shown.merge(self._with_texts(shown["row"], "row"), on="row").to_dict("records"))

    def _with_texts(self, rows: Collection[int], *columns: str) -> pd.DataFrame:
        """These columns of a few results."""
        engine = self._engine
        texts = engine.select(engine.where(self._pairs, "row", list(rows)), "row", "text1", "text2")
        return engine.collect(engine.join(texts, engine.select(self._results, *columns), "row"))


def _held_here(engine: Engine, rows: Rows, count: int) -> Rows:
    """Counting a few rows takes less time than starting Spark on it."""
    return LocalEngine().upload(engine.collect(rows, count), engine.types(rows))
