"""Groups within a corpus: each text goes to the strongest representative that it matches."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.pipelines.mining.matching import ENDS, Matcher, Nodes, is_match
from paraspark.runtime.shipping import share
from paraspark.search.deletions import in_blocks
from paraspark.search.groups import LINK, representatives
from paraspark.steps.spilling import spilled

# The weaker ends from the strongest down, and for each the stronger ends likewise.
IN_TURN = ("turn", "weaker", "choice", "stronger")
Chosen = NDArray[np.int32]


def as_links(edges: DataFrame) -> DataFrame:
    """Add the columns of IN_TURN."""
    ends = [F.struct(F.col(f"weakness{s}").alias("w"), F.col(f"node{s}").alias("n")) for s in "12"]
    stronger, weaker = F.least(*ends), F.greatest(*ends)
    values = weaker["w"], weaker["n"], stronger["w"], stronger["n"]
    return edges.withColumns(dict(zip(IN_TURN, values, strict=True)))


def with_leader(rows: DataFrame, chosen: Chosen, node: str = "node") -> DataFrame:
    shared = share(rows.sparkSession, chosen)

    @F.pandas_udf("bigint")  # type: ignore[call-overload]
    def leader(nodes: pd.Series) -> pd.Series:
        return pd.Series(shared.value[nodes.to_numpy()], dtype="int64")

    return rows.withColumn("leader", leader(node))


class Grouping:
    """The pairs that have been decided among `nodes`, as `edges`. For each number below `count`,
    `chosen` has the one that represents it. The driver holds those, at four bytes each."""

    def __init__(self, matcher: Matcher, nodes: Nodes, count: int) -> None:
        self._matcher, self._nodes, self._scratch = matcher, nodes, matcher.work.scratch
        self.edges = as_links(matcher.no_edges())
        self.chosen: Chosen = np.arange(count, dtype=np.int32)

    def add(self, pairs: DataFrame, *, of_representatives: bool = False) -> bool:
        """Takes pairs as `Matcher.decide` does, and says whether any was new."""
        pairs = pairs.toDF(*ENDS, "similarity")
        for known in (ENDS, ENDS[::-1]):
            pairs = pairs.join(self.edges.select(known).toDF(*ENDS), on=ENDS, how="anti")
        if (new := self._matcher.decide(pairs, self._nodes, asking="weaker")) is None:
            return False
        self.edges = self.edges.union(as_links(new))
        self._settle(of_representatives=of_representatives)
        return True

    def merge_crowded(self, own: Nodes, near: DataFrame) -> None:
        """A group can fill a text's list of neighbours, and hide the rest of itself. So such
        texts of `own` search again among the representatives, until nothing changes. `near` has
        the lists."""
        while (crowded := self._crowded(own, near)).count:
            led = with_leader(own.rows.select("node"), self.chosen)
            led = self._scratch.checkpoint(led)
            remaining = own.among(led.where("node = leader").select("node"))
            found = self._matcher.near(crowded, Nodes.of(remaining), itself=True, again=True)
            asked = crowded.rows.select(F.col("node").alias("query"))
            near = self._scratch.checkpoint(near.join(asked, on="query", how="anti").union(found))
            if not self.add(found, of_representatives=True):
                continue
            # The members of a merged group must match their new representative themselves.
            moved = with_leader(led.where("node != leader").toDF("node", "old"), self.chosen, "old")
            unknown = F.lit(None).cast("double")
            if not self.add(moved.where("old != leader").select("node", "leader", unknown)):
                self._settle()

    def _crowded(self, own: Nodes, near: DataFrame) -> Nodes:
        """The representatives with a full list, of which at least half have been merged."""
        most = self._matcher.search.neighbours
        listed = with_leader(near, self.chosen, "member").groupBy("query", F.isnull("similarity"))
        lists = listed.agg(
            F.count("*").alias("all"), F.count_if(F.expr("member != leader")).alias("gone")
        )
        full = lists.where((F.col("all") == most) & (2 * F.col("gone") >= most)).select("query")
        asking = with_leader(self._scratch.checkpoint(full), self.chosen, "query")
        asking = self._scratch.checkpoint(asking.where("query = leader").select("query"))
        return Nodes.of(own.among(asking))

    def _settle(self, *, of_representatives: bool = False) -> None:
        """With `of_representatives`, members stay out of it: the next call gives them a place."""
        links = self.edges
        if of_representatives:
            for end in ("stronger", "weaker"):
                links = with_leader(links, self.chosen, end).where(f"{end} = leader")
        with spilled(links.where(is_match()).orderBy(*IN_TURN), LINK) as ordered:
            blocks = (np.column_stack([b["stronger"], b["weaker"]]) for b in in_blocks(ordered))
            self.chosen = representatives(len(self.chosen), blocks)
