"""Mines a corpus: K-means proposes pairs, and the model decides."""

from dataclasses import dataclass
from typing import TypedDict

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.models.scorer import LATER_RESULTS, TYPES, Scorer
from paraspark.options.models import SearchOptions
from paraspark.pipelines.describing import TextCounts, describe, on_executors
from paraspark.pipelines.judging import with_evidence
from paraspark.pipelines.workspace import Workspace
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.corpus import Corpus
from paraspark.steps.deciding import EncodedTexts, with_results
from paraspark.steps.grouping import leaders_against, leaders_within
from paraspark.steps.neighbours import Neighbours, Points, Search
from paraspark.tables.corpus import CorpusTable
from paraspark.text.status import OK, TRANSLATION_FAILED

DECISION = ("probability", "is_paraphrase", *LATER_RESULTS)
# The decision on an exact copy.
ON_A_COPY = (1.0, True, "same", "rule")
PAIR_COLUMNS = ("id1", "id2", "text1", "text2", "similarity", *DECISION)
GROUP_COLUMNS = ("representative", "is_representative", "status")


class SearchSummary(TypedDict):
    search_recall: float | None
    exact: bool
    sample_pairs: int | None
    clusters: int
    clusters_searched: int
    capped_texts: int


@dataclass(frozen=True)
class Mining:
    """`pairs` has `row1`, `row2` and PAIR_COLUMNS. `groups` has the input's columns, `row` and
    GROUP_COLUMNS. `leaders` has `row` and `leader`, a row of `searched`."""

    pairs: DataFrame
    groups: DataFrame
    leaders: DataFrame
    corpus: Corpus
    searched: Corpus
    search: SearchSummary
    texts: TextCounts


class Miner:
    """Finds the groups of paraphrases in a corpus, or its matches in another.

    It folds exact copies at once, so that a caller can check the rows before the costly work.
    """

    def __init__(
        self, given: CorpusTable, against: CorpusTable | None, *, scorer: Scorer, work: Workspace
    ) -> None:
        self._work, self._given = work, given
        self._scorer = on_executors(scorer, work)
        with work.progress.stage("fold copies"):
            self.corpus = self._fold(given)
            self.searched = self._fold(against) if against else self.corpus
        self._itself = against is None
        if against and not against.table.count:
            work.progress.warn(f"{against.table.source} has no rows, so nothing can match it.")

    def mine(self, search: SearchOptions, *, seed: int) -> Mining:
        distinct = self.corpus.texts.select("text_key", "text")
        if not self._itself:
            distinct = distinct.union(self.searched.texts.select("text_key", "text")).distinct()
        texts, counts = describe(distinct.toDF("key", "text"), self._scorer, self._work)
        with self._work.progress.stage("search"):
            neighbours = self._search(texts, search, seed)
            candidates = self._work.scratch.keep(self._candidates(neighbours))
            count = candidates.count()
        judged, counts = self._decided(candidates, count, texts, counts)
        with self._work.progress.stage("group"):
            matches = judged.where(F.coalesce("is_paraphrase", F.lit(True)))
            if self._itself:
                leaders = leaders_within(self.corpus, matches, self._given.table.count)
            else:
                leaders = leaders_against(self.corpus, matches)
            leaders = self._work.scratch.keep(leaders)
        tables = self._pairs(judged), self._groups(leaders, texts), leaders
        return Mining(*tables, self.corpus, self.searched, _summary(neighbours), counts)

    def _fold(self, given: CorpusTable) -> Corpus:
        rows, scratch, rewrite = given.table.rows, self._work.scratch, self._scorer.rewrite
        return Corpus.of(
            rows,
            given.text,
            given.ids,
            scratch=scratch,
            rewrite=rewrite,
            identity=self._scorer.spelling.identity,
            merit=given.merit,
        )

    def _search(self, texts: EncodedTexts, search: SearchOptions, seed: int) -> Neighbours:
        queries = self._points(self.corpus, texts)
        members = queries if self._itself else self._points(self.searched, texts)
        lowest = search.lowest_similarity(no_classifier=self._scorer.model is None)
        limits = NeighbourLimits(search.neighbours, lowest, self._itself)
        neighbours = Search(queries, members, limits, self._work.scratch, seed).run(
            search.search_recall
        )
        if neighbours.capped:
            self._work.progress.warn(
                f"{neighbours.capped:,} text(s) hit the cap: they have more than --neighbours "
                f"{search.neighbours} others at similarity {lowest:g} or more. Groups that "
                "large may be split; a higher --neighbours merges more of them."
            )
        return neighbours

    def _points(self, corpus: Corpus, texts: EncodedTexts) -> Points:
        ids = corpus.texts.select("text_key", "first").toDF("key", "id")
        vectors = texts.facts.select("key", "vector").join(ids, on="key", how="inner")
        rows = self._work.scratch.keep(vectors.select("id", "vector"))
        return Points(rows, rows.count())

    def _candidates(self, neighbours: Neighbours) -> DataFrame:
        """`row1`, `row2`, `similarity` and `is_copy`, between texts' first rows."""
        ends = F.col("query"), F.col("member")
        first, second = (F.least(*ends), F.greatest(*ends)) if self._itself else ends
        pairs = neighbours.rows.select(first, second, "similarity", F.lit(False))
        pairs = pairs.toDF("row1", "row2", "similarity", "is_copy")
        if not self._itself:  # Texts that the encoder can't tell apart could crowd a copy out.
            ours, other = (c.texts.select("key", "first") for c in (self.corpus, self.searched))
            copies = ours.toDF("key", "row1").join(other.toDF("key", "row2"), on="key", how="inner")
            pairs = pairs.union(copies.select("row1", "row2", F.lit(1.0), F.lit(True)))
        highest = (F.max(name).alias(name) for name in ("similarity", "is_copy"))
        return pairs.groupBy("row1", "row2").agg(*highest)

    def _decided(
        self, candidates: DataFrame, count: int, texts: EncodedTexts, counts: TextCounts
    ) -> tuple[DataFrame, TextCounts]:
        """Add `DECISION`."""
        work, scorers = self._work, [self._scorer]
        if self._scorer.model is None:
            return candidates.withColumns(self._on_a_copy()), counts
        pairs = candidates.where(~F.col("is_copy"))
        for side, corpus in (("1", self.corpus), ("2", self.searched)):
            ends = corpus.texts.select("first", "text").toDF(f"row{side}", f"text{side}")
            pairs = pairs.join(ends, on=f"row{side}", how="inner")
        pairs = texts.join(pairs.withColumns({"row": F.col("row1"), "status": F.lit(OK)}), count)
        pairs, inputs, counts = with_evidence(pairs, texts, counts, scorers, work)
        with work.progress.stage("judge", f"{count:,} candidate pairs"):
            decided = with_results(pairs, inputs, scorers, DECISION)
            copies = candidates.where("is_copy").withColumns(self._on_a_copy())
            return work.scratch.keep(decided.select(*copies.columns).union(copies)), counts

    def _on_a_copy(self) -> dict[str, Column]:
        """Without a model there is no decision, on a copy or on any other pair."""
        values = ON_A_COPY if self._scorer.model else [None] * len(DECISION)
        return {n: F.lit(value).cast(TYPES[n]) for n, value in zip(DECISION, values, strict=True)}

    def _pairs(self, judged: DataFrame) -> DataFrame:
        """The judged pairs and those of the input's exact copies, with their ids and texts."""
        placed = self.corpus.placed()
        if self._itself:
            copies = placed.where(F.col("row") != F.col("first")).select("first", "row")
            alike = {"similarity": F.lit(1.0), **self._on_a_copy()}
            pairs = judged.drop("is_copy").unionByName(
                copies.toDF("row1", "row2").withColumns(alike)
            )
        else:
            by_text = judged.withColumnRenamed("row1", "first")
            pairs = by_text.join(placed, on="first", how="inner").withColumnRenamed("row", "row1")
        for side, corpus in (("1", self.corpus), ("2", self.searched)):
            pairs = pairs.join(corpus.side(side), on=f"row{side}", how="inner")
        pairs = pairs.withColumnsRenamed({"written1": "text1", "written2": "text2"})
        return pairs.select("row1", "row2", *PAIR_COLUMNS)

    def _groups(self, leaders: DataFrame, texts: EncodedTexts) -> DataFrame:
        row_id, other = F.col("id"), F.col("leader_id")
        if self.corpus.rows.schema["id"].dataType != self.searched.rows.schema["id"].dataType:
            row_id, other = row_id.cast("string"), other.cast("string")
        ids = self.searched.rows.select("row", "id").toDF("leader", "leader_id")
        led = leaders.join(ids, on="leader", how="inner")
        encoded = texts.facts.select(F.col("key").alias("text_key"))
        known = self.corpus.texts.join(encoded, on="text_key", how="semi")
        known = known.select("key", F.lit(True).alias("known"))
        rows = self.corpus.rows.withColumn(  # The row spreads those without a text over tasks.
            "key", F.coalesce("key", F.col("row").cast("string").cast("binary"))
        )
        rows = rows.join(known, on="key", how="left").join(led, on="row", how="left")
        leads = F.col("leader").isNull() | (F.lit(self._itself) & (F.col("leader") == F.col("row")))
        failed = (F.col("status") == OK) & F.col("known").isNull()
        results = rows.select(
            "row",
            F.coalesce(other, row_id).alias("representative"),
            leads.alias("is_representative"),
            F.when(failed, TRANSLATION_FAILED).otherwise(F.col("status")).alias("status"),
        )
        return self._given.table.rows.join(results, on="row", how="inner")


def _summary(neighbours: Neighbours) -> SearchSummary:
    return SearchSummary(
        search_recall=neighbours.recall,
        exact=neighbours.is_exact,
        sample_pairs=neighbours.sample_pairs,
        clusters=neighbours.clusters,
        clusters_searched=neighbours.probes,
        capped_texts=neighbours.capped,
    )
