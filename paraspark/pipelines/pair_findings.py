"""Metrics and report sections for scored pairs, from counts made in Spark."""

from collections import Counter
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.evaluation.metrics import Confusion
from paraspark.model.text.edits import EDITS
from paraspark.report import pairs as report
from paraspark.report.page import Section

EXAMPLES = 8


class PairFindings:
    """`pairs` has `row`, `text1`, `text2`, `status`, `edit`, `is_paraphrase` and the `score`."""

    def __init__(self, pairs: DataFrame, truth: Column | None, score: str) -> None:
        label = F.lit(None).cast("boolean") if truth is None else truth
        self._pairs = pairs.withColumns({"truth": label, "score": F.col(score)})
        self._score = score
        step = F.least(F.floor(F.col("score") * report.STEPS), F.lit(report.STEPS - 1))
        step = F.when(F.col("score").isNotNull(), step).alias("step")
        cut = F.col("truncated") if "truncated" in pairs.columns else F.lit(False)
        groups = self._pairs.groupBy(
            "status", "edit", "truth", "is_paraphrase", step, cut.alias("cut")
        )
        # At most a few thousand combinations, however many pairs there are.
        counts = groups.agg(F.count("*").alias("count"), F.sum("score").alias("sum")).collect()
        self._counts = [row.asDict() for row in counts]

    def statuses(self) -> Counter[str]:
        statuses: Counter[str] = Counter()
        for row in self._counts:
            statuses[row["status"]] += row["count"]
        return statuses

    def count(self, flag: str) -> int:
        """The pairs that are `cut`, or that have `is_paraphrase`."""
        return sum(row["count"] for row in self._counts if row[flag])

    def confusion(self, edit: str | None = None) -> Confusion:
        rows = (row for row in self._counts if edit in (None, row["edit"]))
        return Confusion.of((row["truth"], row["is_paraphrase"], row["count"]) for row in rows)

    def by_edit(self) -> list[dict[str, Any]]:
        matrices = {edit: self.confusion(edit) for edit in EDITS}
        return [{"edit": e, "pairs": m.total} | m.metrics() for e, m in matrices.items() if m.total]

    def sections(self) -> list[Section]:
        scored = [row for row in self._counts if row["step"] is not None]
        if not scored:
            return []
        sections = [
            report.score_section(scored, self._score),
            report.edit_section(scored, self._score, self.by_edit()),
        ]
        if self.confusion().total:
            wrong = self._pairs.where(F.col("truth") != F.col("is_paraphrase"))
            wrong = wrong.select("row", "text1", "text2", "truth", "edit", "score")
            missed = wrong.where("truth").orderBy("score", "row").limit(EXAMPLES)
            invented = wrong.where(~F.col("truth")).orderBy(F.desc("score"), "row").limit(EXAMPLES)
            errors = [row.asDict() for row in missed.union(invented).collect()]
            sections.append(report.error_section(self.confusion(), errors))
        return sections
