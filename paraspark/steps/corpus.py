"""A corpus, with its copies folded."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from paraspark.model.scorer import Scorer
from paraspark.model.text.status import MAX_CHARACTERS, OK
from paraspark.runtime.scratch import Scratch
from paraspark.steps.texts import Rewrite, key_of, rewritten, status_of

BLOCK_ROWS = 200_000


@dataclass(frozen=True)
class Folding:
    """`rewrite` gives the text that is read. Texts of one `identity` and scope are copies."""

    rewrite: Rewrite | None = None
    identity: Rewrite | None = None
    longest: int = MAX_CHARACTERS

    @classmethod
    def of(cls, scorer: Scorer) -> "Folding":
        return cls(scorer.rewrite, scorer.reading.identity)

    def read(self, rows: DataFrame) -> DataFrame:
        """To rows with a text as it was `written` and a `scope`, add `status`. Also `text` and
        `key`, which like `written` are null unless that is `ok`."""
        rows = rows.withColumn("status", status_of(F.col("written"), longest=self.longest))
        rows = rows.withColumn("written", F.when(F.col("status") == OK, F.col("written")))
        text = rewritten(F.col("written"), self.rewrite)
        return rows.withColumns({"text": text, "key": scoped_key(rewritten(text, self.identity))})


def scoped_key(text: Column) -> Column:
    return key_of(F.concat(F.col("scope").cast("string"), F.lit(" "), text))


@dataclass(frozen=True)
class Corpus:
    """`rows` has each row's `number`, its `weakness`, and what `Folding.read` adds. The lowest
    weakness is the strongest, and of equals the lowest number.

    `texts` has a row for each `key`, which is known by its strongest row's number, `node`. It has
    that row's `weakness` and `scope`, the number where it is `first`, and its `text` there.
    """

    rows: DataFrame
    texts: DataFrame

    @classmethod
    def of(cls, rows: DataFrame, scratch: Scratch) -> "Corpus":
        by_text = rows.where(F.col("status") == OK).groupBy("key", "scope")
        texts = by_text.agg(
            F.min_by("text", "number").alias("text"),
            F.min("number").alias("first"),
            F.min(F.struct("weakness", F.col("number").alias("node"))).alias("strongest"),
        )
        return cls(rows, scratch.keep(texts.select("key", "scope", "text", "first", "strongest.*")))

    def placed(self) -> DataFrame:
        """Each row that has a text, with that text's `node` and `first`."""
        return self.rows.join(self.texts.select("key", "node", "first"), on="key", how="inner")


def renumbered(rows: DataFrame, start: int) -> tuple[DataFrame, int]:
    """With `number` running from `start` without gaps, in the same order. Also their count."""
    block = F.floor(F.col("number") / BLOCK_ROWS)
    sizes: dict[int, int] = dict(rows.groupBy(block).count().collect())
    starts = [start]
    for place in range(max(sizes, default=0) + 1):
        starts.append(starts[-1] + sizes.get(place, 0))
    within = F.row_number().over(Window.partitionBy(block).orderBy("number")) - 1
    number = F.get(F.lit(starts).cast("array<bigint>"), block.cast("int")) + within
    return rows.withColumn("number", number), starts[-1] - start
