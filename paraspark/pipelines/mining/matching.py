"""Proposes pairs of texts, and decides them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from paraspark.model.scorer import EXPLANATION, LAST_RESULTS, TYPES, Scorer
from paraspark.model.text.long_pairs import LONG_PAIR
from paraspark.model.text.status import OK
from paraspark.options.jobs import MineOptions
from paraspark.options.models import THOROUGH
from paraspark.pipelines.describing import TextCounts, describe, encode
from paraspark.pipelines.evidence import with_evidence
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import note
from paraspark.runtime.capacity import tasks_for
from paraspark.search.centres import Index
from paraspark.search.groups import CLOSEST
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.deciding import PAIRS_PER_TASK, EncodedTexts, with_results
from paraspark.steps.long_texts import differing_similarity, whole_vectors
from paraspark.steps.neighbours import Neighbours, Points, Search
from paraspark.steps.scoped_search import find
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import key_of

RESULTS = ("probability", "is_paraphrase", *LAST_RESULTS, *EXPLANATION)
ENDS = ["node1", "node2"]
RANKS = ["rank1", "rank2"]  # The lower is the one to keep.
# Whose candidates a pair is among: the row's that it could delete, its first end's, or both ends'.
Asking = Literal["weaker", "first", "both"]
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


def _few_best(pairs: DataFrame, asking: Asking) -> DataFrame:
    """The network is too slow for every candidate. It gets each row's CLOSEST and one more.
    Within a corpus that is the highest in rank, since a row can go only under one that is kept."""
    first, second = map(F.col, RANKS)
    # Each row that asks, and its candidate.
    views = {
        "weaker": [(F.greatest(first, second), F.least(first, second))],
        "first": [(first, second)],
        "both": [(first, second), (second, first)],
    }
    is_chosen = F.lit(False)
    for own, other in views[asking]:
        by_row = Window.partitionBy(own)
        closeness = F.row_number().over(by_row.orderBy(F.desc("similarity"), other))
        if asking == "weaker":
            is_chosen |= (closeness <= CLOSEST) | (F.row_number().over(by_row.orderBy(other)) == 1)
        else:
            is_chosen |= closeness <= CLOSEST + 1
    return pairs.withColumn("is_chosen", is_chosen).where("is_chosen").drop("is_chosen")


class Matcher:
    """It adds up what it has encoded, searched and decided."""

    def __init__(self, scorer: Scorer, asked: MineOptions, work: Workspace, *, seed: int) -> None:
        self.scorer, self.search, self.work = scorer, asked.search, work
        self.lowest, self.seed, self._scoped = (
            asked.lowest_similarity,
            seed,
            bool(asked.mining.within),
        )
        self._counts: Counter[str] = Counter(distinct=0, encoded=0)
        self._found: Neighbours | None = None
        self.candidates: list[DataFrame] = []  # With RANKS and `similarity`, decided or not.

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
        rows = rows.join(
            whole_vectors(long, self.scorer.reading, self._encode, scratch), on="key", how="left"
        )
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

    def decide(self, pairs: DataFrame, nodes: Nodes, *, asking: Asking) -> DataFrame | None:
        """Decides the best of `pairs`, which have two nodes and their similarity, or null.

        The result is kept, or None if there are no pairs. It has ENDS, with the earlier text first,
        and each one's `first` and `weakness`; `similarity`; and RESULTS.
        """
        earliest = nodes.rows.select("node", F.struct("first", "node", "weakness").alias("end"))
        pairs = pairs.toDF(*ENDS, "similarity")
        for side in "12":
            named = earliest.toDF(f"node{side}", f"end{side}")
            pairs = pairs.join(named, on=f"node{side}", how="inner")
        ends = F.least("end1", "end2"), F.greatest("end1", "end2")
        ranks = (F.struct(end["weakness"].alias("w"), end["node"].alias("n")) for end in ends)
        pairs = pairs.select(*(end["node"] for end in ends), *ranks, "similarity")
        alike = pairs.toDF(*ENDS, *RANKS, "similarity").groupBy(*ENDS, *RANKS)
        pairs = self.work.scratch.checkpoint(alike.agg(F.max("similarity").alias("similarity")))
        count, measured = pairs.agg(F.count("*"), F.count("similarity")).collect()[0]
        if measured < count or nodes.longest > LONG_PAIR / 2:
            count = (pairs := self._measured(pairs, nodes, count)).count()
        self.candidates.append(pairs)
        if count and self.scorer.network and self.scorer.effort != THOROUGH:
            count = (pairs := self.work.scratch.checkpoint(_few_best(pairs, asking))).count()
        if not count:
            return None
        decided = self._decided(self._with_nodes(pairs.drop(*RANKS), nodes, count), nodes)
        about = (name + side for name in ("first", "weakness") for side in "12")
        with self.work.progress.stage("judge", f"{count:,} candidate pairs"):
            return self.work.scratch.checkpoint(
                decided.select(*ENDS, *about, "similarity", *RESULTS)
            )

    def on_a_copy(self) -> dict[str, Column]:
        """RESULTS. Without a model there is no decision, on a copy or on any other pair."""
        return {name: F.lit(self.scorer.on_a_copy.get(name)).cast(TYPES[name]) for name in RESULTS}

    def no_edges(self) -> DataFrame:
        kinds = dict.fromkeys((*ENDS, "first1", "first2"), "bigint")
        kinds |= dict.fromkeys(("weakness1", "weakness2", "similarity"), "double")
        kinds |= {name: TYPES[name] for name in RESULTS}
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
            differing = differing_similarity(
                both, self.scorer.reading, self._encode, self.work.scratch
            )
            measured = measured.join(differing.toDF(*ENDS, "differing"), on=ENDS, how="left")
            similarities.insert(0, "differing")
        measured = measured.select(*ENDS, *RANKS, F.coalesce(*similarities).alias("similarity"))
        return self.work.scratch.checkpoint(measured).where(F.col("similarity") >= self.lowest)

    def _decided(self, pairs: DataFrame, nodes: Nodes) -> DataFrame:
        if self.scorer.threshold is None:
            return pairs.withColumns(self.on_a_copy())
        texts, scorers = EncodedTexts(nodes.rows.drop(*ABOUT_A_NODE)), [self.scorer]
        nothing = TextCounts(distinct=0, encoded=0)
        pairs, inputs, counts = with_evidence(pairs, texts, nothing, scorers, self.work)
        self._add(counts)
        pairs = pairs.sortWithinPartitions(*ENDS)  # A worker remembers the texts just read.
        return with_results(pairs, inputs, scorers, RESULTS)
