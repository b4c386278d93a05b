"""A corpus, with its exact copies folded."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.runtime.scratch import Scratch
from paraspark.steps.texts import Rewrite, key_of, rewritten, status_of
from paraspark.text.status import OK


@dataclass(frozen=True)
class Corpus:
    """`rows` has `row`, `id`, `written` (the text as it came), `status` and `key`.

    `texts` has a row for each `key`: the row where it is `first`, its `text` there with that
    text's own `text_key`, and its strongest row, `champion`. The lowest `weakness` is the
    strongest.
    """

    rows: DataFrame
    texts: DataFrame

    @classmethod
    def of(
        cls,
        rows: DataFrame,
        text: Column,
        ids: Column,
        *,
        scratch: Scratch,
        rewrite: Rewrite | None,
        identity: Rewrite | None = None,
        merit: Column | None = None,
    ) -> "Corpus":
        """The row with the highest `merit` is the strongest, and of equals the earliest.
        Texts of one `identity` are copies."""
        status = status_of(text)
        usable = rewritten(F.when(status == OK, text), rewrite)
        weakness = F.lit(0) if merit is None else F.coalesce(-merit, F.lit(float("inf")))
        rows = scratch.keep(
            rows.select(
                "row",
                ids.alias("id"),
                F.when(status == OK, text).alias("written"),
                status.alias("status"),
                key_of(rewritten(usable, identity)).alias("key"),
                usable.alias("text"),
                weakness.alias("weakness"),
            )
        )
        by_text = rows.where(F.col("status") == OK).groupBy("key")
        strongest = F.min(F.struct("weakness", F.col("row").alias("champion")))
        texts = by_text.agg(
            F.min_by("text", "row").alias("text"),
            F.min("row").alias("first"),
            strongest.alias("strongest"),
        )
        texts = scratch.keep(
            texts.select(
                "key", "text", key_of(F.col("text")).alias("text_key"), "first", "strongest.*"
            )
        )
        return cls(rows.drop("text", "weakness"), texts)

    def placed(self) -> DataFrame:
        """`row` and `first`, for each row that has a text."""
        firsts = self.texts.select("key", "first")
        return self.rows.join(firsts, on="key", how="inner").select("row", "first")

    def side(self, number: str) -> DataFrame:
        """`row`, `id` and `written`, with `number` after each name."""
        return self.rows.select(*(F.col(c).alias(c + number) for c in ("row", "id", "written")))
