"""Proposes pairs of texts, and decides them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, cast

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.frozen.v1.explanations import SAME
from paraspark.frozen.v2.harmony import LONG_PAIR
from paraspark.models.scorer import EXPLANATION, LATER_RESULTS, TYPES, Scorer
from paraspark.options.jobs import MineOptions
from paraspark.options.models import BALANCED
from paraspark.pipelines.describing import TextCounts, describe, encode
from paraspark.pipelines.judging import with_evidence
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import note
from paraspark.runtime.capacity import tasks_for
from paraspark.search.centres import Index
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.deciding import PAIRS_PER_TASK, EncodedTexts, with_results
from paraspark.steps.long_texts import differing_similarity, whole_vectors
from paraspark.steps.neighbours import Neighbours, Points, Search
from paraspark.steps.scoped_search import find
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import key_of
from paraspark.text.status import OK

DECISION = ("probability", "is_paraphrase", *LATER_RESULTS)
RESULTS = (*DECISION, *EXPLANATION)
ON_A_COPY = (1.0, True, "same", "rule", SAME, "", "")
ENDS = ["node1", "node2"]
# A node's other columns are what a scorer reads.
ABOUT_A_NODE = ("text", "node", "first", "weakness", "scope", "whole", "cluster")


class SearchSummary(TypedDict):
    search_recall: float | None
    exact: bool
    sample_pairs: int | None
    clusters: int
    clusters_searched: int
    capped_texts: int


@dataclass(frozen=True)
class Nodes:
    """`rows` is kept, and has the columns of `Corpus.texts` and each text's facts. `truncated` of
    them also have a vector of the `whole` text. The `longest` has so many characters."""

    rows: DataFrame
    count: int
    truncated: int
    longest: int

    @classmethod
    def of(cls, rows: DataFrame) -> "Nodes":
        sizes = F.count("*"), F.count_if("truncated"), F.coalesce(F.max(F.length("text")), F.lit(0))
        return cls(rows, *rows.agg(*sizes).collect()[0])

    def joined(self, other: "Nodes") -> "Nodes":
        rows = self.rows.unionByName(other.rows.select(*self.rows.columns))
        counts = self.count + other.count, self.truncated + other.truncated
        return Nodes(rows, *counts, max(self.longest, other.longest))

    def among(self, nodes: DataFrame) -> DataFrame:
        """Those whose number is in the one column of `nodes`."""
        return self.rows.join(nodes.toDF("node"), on="node", how="semi")


def is_match() -> Column:
    """Without a model, every candidate is one."""
    return F.coalesce("is_paraphrase", F.lit(True))


class Matcher:
    """It adds up what it has encoded, searched and judged."""

    def __init__(self, scorer: Scorer, asked: MineOptions, work: Workspace, *, seed: int) -> None:
        self.scorer, self.search, self.work = scorer, asked.search, work
        self.lowest, self.seed, self._scoped = (
            asked.lowest_similarity,
            seed,
            bool(asked.mining.within),
        )
        self._counts: Counter[str] = Counter(distinct=0, encoded=0)
        self._found: Neighbours | None = None

    @property
    def defers(self) -> bool:
        """Whether `weigh` leaves the judge for `hear`."""
        return self.scorer.judge is not None and self.scorer.effort == BALANCED

    @property
    def texts(self) -> TextCounts:
        return cast(TextCounts, dict(self._counts))

    def summary(self) -> SearchSummary:
        found = self._found or Neighbours(self.work.spark.range(0), 0, 1, 1)
        return SearchSummary(
            search_recall=found.recall,
            exact=found.is_exact,
            sample_pairs=found.sample_pairs,
            clusters=found.clusters,
            clusters_searched=found.probes,
            capped_texts=found.capped,
        )

    def nodes(self, texts: DataFrame) -> Nodes:
        """From `Corpus.texts`. A text whose translation failed has none."""
        keyed, scratch = texts.withColumn("key", key_of(F.col("text"))), self.work.scratch
        encoded, counts = describe(keyed.select("key", "text").distinct(), self.scorer, self.work)
        self._add(counts)
        rows = scratch.checkpoint(keyed.join(encoded.facts, on="key", how="inner"))
        nodes = Nodes.of(rows.withColumn("whole", F.lit(None).cast("binary")).drop("key"))
        if not nodes.truncated:
            return nodes
        long = rows.where("truncated").select("key", "text").distinct()
        rows = rows.join(whole_vectors(long, self._encode, scratch), on="key", how="left")
        return Nodes(
            scratch.checkpoint(rows.drop("key")), nodes.count, nodes.truncated, nodes.longest
        )

    def near(
        self,
        queries: Nodes,
        members: Nodes,
        *,
        itself: bool,
        index: Index | None = None,
        again: bool = False,
    ) -> DataFrame:
        """`query`, `member`, and `similarity`, which is null where it was their `whole` vectors
        that met. A search that is done `again` is left out of the summary."""
        limits = NeighbourLimits(self.search.neighbours, self.lowest, itself)
        scratch, recall = self.work.scratch, self.search.search_recall
        with self.work.progress.stage("search", "among the representatives" * again):
            ends = (Points(self.points(n.rows, "vector"), n.count) for n in (queries, members))
            found = find(Search(next(ends), next(ends), limits, scratch, self.seed), recall, index)
            rows = found.rows
            if queries.truncated and members.truncated:
                ends = (
                    Points(
                        self.points(n.rows.where("truncated").drop("cluster"), "whole"),
                        n.truncated,
                    )
                    for n in (queries, members)
                )
                more = find(Search(next(ends), next(ends), limits, scratch, self.seed), recall)
                rows = rows.union(more.rows.withColumn("similarity", F.lit(None)))
            if not again:
                self._found = self._found.joined(found) if self._found else found
                self._tell_of_cap(found.capped)
            return scratch.checkpoint(rows)

    def weigh(self, pairs: DataFrame, nodes: Nodes) -> DataFrame | None:
        """Decides `pairs`, which have two nodes and their similarity, or null.

        The result is kept, or None if there are no pairs. It has ENDS, with the earlier text first,
        and each one's `first` and `weakness`; `similarity` and RESULTS; and what LINK needs.
        """
        earliest = nodes.rows.select("node", F.struct("first", "node").alias("end"))
        pairs = pairs.toDF(*ENDS, "similarity")
        for side in "12":
            named = earliest.toDF(f"node{side}", f"end{side}")
            pairs = pairs.join(named, on=f"node{side}", how="inner")
        ends = F.least("end1", "end2")["node"], F.greatest("end1", "end2")["node"]
        pairs = pairs.select(*ends, "similarity").toDF(*ENDS, "similarity")
        pairs = pairs.groupBy(ENDS).agg(F.max("similarity").alias("similarity"))
        pairs = self.work.scratch.checkpoint(pairs)
        count, measured = pairs.agg(F.count("*"), F.count("similarity")).collect()[0]
        if measured < count or nodes.longest > LONG_PAIR / 2:
            count = (pairs := self._measured(pairs, nodes, count)).count()
        if not count:
            return None
        both = self._with_nodes(pairs, nodes, count)
        doubted = F.col("doubted") if self.defers else F.lit(False)
        pending = doubted & F.col("in_reach") if self.defers else doubted
        if self.scorer.model is None:
            both = both.withColumns(self.on_a_copy())
        else:
            both = self._decided(both, nodes, asking=not self.defers)
        link = {"guess": F.col("probability"), "doubted": doubted, "pending": pending}
        about = (name + side for name in ("first", "weakness") for side in "12")
        with self.work.progress.stage("judge", f"{count:,} candidate pairs"):
            edges = both.withColumns(link).select(*ENDS, *about, "similarity", *RESULTS, *link)
            return self.work.scratch.checkpoint(edges)

    def hear(self, edges: DataFrame, nodes: Nodes, count: int) -> DataFrame:
        """The same `count` edges, kept, once the judge has been heard."""
        bare = edges.drop(*(n + side for n in ("first", "weakness") for side in "12"), "doubted")
        decided = self._decided(self._with_nodes(bare, nodes, count), nodes, asking=True)
        heard = decided.withColumns({"doubted": F.lit(True), "pending": F.lit(False)})
        return self.work.scratch.checkpoint(heard.select(*edges.columns))

    def on_a_copy(self) -> dict[str, Column]:
        """RESULTS. Without a model there is no decision, on a copy or on any other pair."""
        values = ON_A_COPY if self.scorer.model else [None] * len(RESULTS)
        return {n: F.lit(value).cast(TYPES[n]) for n, value in zip(RESULTS, values, strict=True)}

    def no_edges(self) -> DataFrame:
        kinds = dict.fromkeys((*ENDS, "first1", "first2"), "bigint")
        kinds |= dict.fromkeys(("weakness1", "weakness2", "similarity"), "double")
        kinds |= {name: TYPES[name] for name in RESULTS}
        kinds |= {"guess": "double", "doubted": "boolean", "pending": "boolean"}
        columns = (F.lit(None).cast(kind).alias(name) for name, kind in kinds.items())
        return self.work.spark.range(0).select(*columns)

    def points(self, nodes: DataFrame, vector: str) -> DataFrame:
        more = ["scope"] * self._scoped + ["cluster"] * ("cluster" in nodes.columns)
        return nodes.select(F.col("node").alias("id"), F.col(vector).alias("vector"), *more)

    def _add(self, counts: Mapping[str, Any]) -> None:
        self._counts.update(counts)

    def _encode(self, texts: DataFrame) -> DataFrame:
        vectors, counts = encode(texts, self.scorer.encoder, self.work)
        self._add(counts)
        return vectors

    def _tell_of_cap(self, capped: int) -> None:
        if capped:
            note(
                f"{capped:,} text(s) hit the cap: they have more than --neighbours "
                f"{self.search.neighbours} others at similarity {self.lowest:g} or more. "
                "That is usual where many texts are alike."
            )

    def _with_nodes(self, pairs: DataFrame, nodes: Nodes, count: int) -> DataFrame:
        # One small file would be one task, if Spark then broadcasts the nodes.
        pairs = pairs.repartition(tasks_for(pairs, count, PAIRS_PER_TASK), *ENDS)
        about = nodes.rows.drop("scope", "whole", "cluster")
        for side in "12":
            named = about.toDF(*(name + side for name in about.columns))
            pairs = pairs.join(named, on=f"node{side}", how="inner")
        return pairs.withColumns({"row": F.col("node1"), "status": F.lit(OK)})

    def _measured(self, pairs: DataFrame, nodes: Nodes, count: int) -> DataFrame:
        """Those that are similar enough, which for long texts goes by what differs."""
        both = self._with_nodes(pairs.withColumnRenamed("similarity", "found"), nodes, count)
        similarities = ["found", "similarity"]
        measured = with_similarity(both)
        if nodes.longest > LONG_PAIR / 2:
            differing = differing_similarity(both, self._encode, self.work.scratch)
            measured = measured.join(differing.toDF(*ENDS, "differing"), on=ENDS, how="left")
            similarities.insert(0, "differing")
        measured = measured.select(*ENDS, F.coalesce(*similarities).alias("similarity"))
        return self.work.scratch.checkpoint(measured).where(F.col("similarity") >= self.lowest)

    def _decided(self, pairs: DataFrame, nodes: Nodes, *, asking: bool) -> DataFrame:
        texts, scorers = EncodedTexts(nodes.rows.drop(*ABOUT_A_NODE)), [self.scorer]
        if not asking:
            pairs = pairs.sortWithinPartitions(*ENDS)  # A worker remembers the texts just read.
            return with_results(pairs, texts.inputs, scorers, [*RESULTS, "doubted", "in_reach"])
        nothing = TextCounts(distinct=0, encoded=0)
        pairs, inputs, counts = with_evidence(pairs, texts, nothing, scorers, self.work)
        self._add(counts)
        return with_results(pairs, inputs, scorers, RESULTS)
