"""Mining a corpus, for the mine job and for notebooks: K-means proposes, the classifier decides."""

from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.progress import note
from paraspark.search.shard import Wanted
from paraspark.settings import CANDIDATE_SIMILARITY, DUPLICATE_SIMILARITY, Settings
from paraspark.steps.corpus import Corpus
from paraspark.steps.grouping import leaders_against, leaders_within
from paraspark.steps.judging import Described, with_judgement
from paraspark.steps.neighbours import Neighbours, Points, Search
from paraspark.steps.texts import OK
from paraspark.tables.columns import id_column, text_column
from paraspark.tables.numbers import merit_in
from paraspark.tables.table import Table
from paraspark.workflows.scoring import Scorer, make_scorer
from paraspark.workflows.workspace import Workspace

# The driver and each worker hold four bytes a row.
MAX_ROWS = 50_000_000
PAIR_COLUMNS = ("id1", "id2", "text1", "text2", "similarity", "probability", "is_paraphrase")
GROUP_COLUMNS = ("representative", "is_representative", "status")


@dataclass(frozen=True)
class Input:
    """A table, and which of its columns to mine."""

    table: Table
    text: Column
    ids: Column
    merit: Column | None = None


@dataclass(frozen=True)
class Mining:
    """`pairs` has `row1`, `row2` and PAIR_COLUMNS. `groups` has the input's columns, `row` and
    GROUP_COLUMNS. `leaders` has `row` and `leader`, a row of `searched`."""

    pairs: DataFrame
    groups: DataFrame
    leaders: DataFrame
    corpus: Corpus
    searched: Corpus


def with_min_similarity(settings: Settings) -> Settings:
    """Without a classifier the cut alone decides, so by default it is higher."""
    default = DUPLICATE_SIMILARITY if settings.no_classifier else CANDIDATE_SIMILARITY
    given = settings.min_similarity
    return replace(settings, min_similarity=default if given is None else given)


def main_input(table: Table, s: Settings) -> Input:
    _check_size(table)
    text = text_column(table, s.text, headless=s.no_header)
    note(f'{table.count:,} texts in "{table.names[text]}"')
    merit = merit_in(table, s.keep_by, option="--keep-by") if s.keep_by else None
    return Input(table, table.text(text), id_column(table, s.id), merit)


def other_input(table: Table, s: Settings) -> Input:
    """Where the table has a column named as the input's text or id, that is its own."""
    _check_size(table)

    def named(own: str | None, inputs: str | None) -> str | None:
        return own or (inputs if inputs and table.find([inputs]) else None)

    wanted, ids = named(s.against_text, s.text), named(s.against_id, s.id)
    text = text_column(table, wanted, option="--against-text", headless=s.no_header)
    note(f'against {table.count:,} texts in "{table.names[text]}", known by {ids or "row"}')
    return Input(table, table.text(text), id_column(table, ids, option="--against-id"))


def _check_size(table: Table) -> None:
    if table.count > MAX_ROWS:
        raise UserError(
            f"{table.source} has {table.count:,} rows, and mine takes at most {MAX_ROWS:,}. "
            "Mine it in parts, and match them with --against."
        )


class Miner:
    """Each step keeps its result, so that none runs twice."""

    def __init__(self, work: Workspace, given: Input, against: Input | None) -> None:
        self._work, self._given = work, given
        self._scorer: Scorer = make_scorer(work)
        with work.progress.stage("fold copies"):
            self.corpus = self._fold(given)
            self.searched = self._fold(against) if against else self.corpus
        self._itself = against is None
        if against and not against.table.count:
            work.progress.warn(f"{against.table.source} has no rows, so nothing can match it.")

    def mine(self) -> Mining:
        texts = self.corpus.texts.select("key", "text")
        if not self._itself:
            texts = texts.union(self.searched.texts.select("key", "text")).distinct()
        described = self._scorer.describe(self._work, texts, self._scorer.encoder)
        with self._work.progress.stage("search"):
            candidates = self._work.scratch.keep(self._candidates(self._search(described)))
            count = candidates.count()
        with self._work.progress.stage("judge", f"{count:,} candidate pairs"):
            judged = self._judged(candidates, count, described)
        with self._work.progress.stage("group"):
            matches = judged.where(F.coalesce("is_paraphrase", F.lit(True)))
            if self._itself:
                leaders = leaders_within(self.corpus, matches, self._given.table.count)
            else:
                leaders = leaders_against(self.corpus, matches)
            leaders = self._work.scratch.keep(leaders)
        groups = self._groups(leaders, described)
        return Mining(self._pairs(judged), groups, leaders, self.corpus, self.searched)

    def _fold(self, own: Input) -> Corpus:
        scratch, mask = self._work.scratch, self._scorer.mask
        rows = own.table.rows
        return Corpus.of(rows, own.text, own.ids, scratch=scratch, mask=mask, merit=own.merit)

    def _search(self, described: Described) -> Neighbours:
        s = self._work.settings
        queries = self._points(self.corpus, described)
        members = queries if self._itself else self._points(self.searched, described)
        assert s.min_similarity is not None
        wanted = Wanted(s.neighbours, s.min_similarity, self._itself)
        found = Search(queries, members, wanted, self._work.scratch, s.seed).run(s.search_recall)
        self._work.facts["search"] = {
            "search_recall": found.recall,
            "exact": found.is_exact,
            "sample_pairs": found.sample_pairs,
            "clusters": found.clusters,
            "clusters_searched": found.probes,
            "capped_texts": found.capped,
        }
        if found.capped:
            self._work.progress.warn(
                f"{found.capped:,} text(s) hit the cap: they have more than --neighbours "
                f"{s.neighbours} others at similarity {s.min_similarity:g} or more. Groups that "
                "large may be split; a higher --neighbours merges more of them."
            )
        return found

    def _points(self, corpus: Corpus, described: Described) -> Points:
        ids = corpus.texts.select("key", F.col("first").alias("id"))
        vectors = described.facts.select("key", "vector").join(ids, on="key", how="inner")
        rows = self._work.scratch.keep(vectors.select("id", "vector"))
        return Points(rows, rows.count())

    def _candidates(self, found: Neighbours) -> DataFrame:
        """`row1`, `row2`, `similarity` and `is_copy`, between texts' first rows."""
        ends = F.col("query"), F.col("member")
        first, second = (F.least(*ends), F.greatest(*ends)) if self._itself else ends
        pairs = found.rows.select(first, second, "similarity", F.lit(False))
        pairs = pairs.toDF("row1", "row2", "similarity", "is_copy")
        if not self._itself:  # Texts that the encoder can't tell apart could crowd a copy out.
            own, other = (c.texts.select("key", "first") for c in (self.corpus, self.searched))
            copies = own.toDF("key", "row1").join(other.toDF("key", "row2"), on="key", how="inner")
            pairs = pairs.union(copies.select("row1", "row2", F.lit(1.0), F.lit(True)))
        highest = (F.max(name).alias(name) for name in ("similarity", "is_copy"))
        return pairs.groupBy("row1", "row2").agg(*highest)

    def _judged(self, candidates: DataFrame, count: int, described: Described) -> DataFrame:
        """Add `probability` and `is_paraphrase`."""
        if self._scorer.model is None:
            return candidates.withColumns(self._verdict(None, None))
        pairs = candidates.where(~F.col("is_copy"))
        for side, corpus in (("1", self.corpus), ("2", self.searched)):
            texts = corpus.texts.select("first", "text").toDF(f"row{side}", f"text{side}")
            pairs = pairs.join(texts, on=f"row{side}", how="inner")
        pairs = described.join(
            pairs.withColumns({"row": F.col("row1"), "status": F.lit(OK)}), count
        )
        judged = with_judgement(pairs, described, [self._scorer.model])
        copies = candidates.where("is_copy").withColumns(self._verdict(1.0, True))
        return self._work.scratch.keep(judged.select(*copies.columns).union(copies))

    def _verdict(self, probability: float | None, said: bool | None) -> dict[str, Column]:
        if self._scorer.model is None:
            probability = said = None
        return {
            "probability": F.lit(probability).cast("double"),
            "is_paraphrase": F.lit(said).cast("boolean"),
        }

    def _pairs(self, judged: DataFrame) -> DataFrame:
        """The judged pairs and those of the input's exact copies, with their ids and texts."""
        placed = self.corpus.placed()
        if self._itself:
            copies = placed.where(F.col("row") != F.col("first")).select("first", "row")
            alike = {"similarity": F.lit(1.0), **self._verdict(1.0, True)}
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

    def _groups(self, leaders: DataFrame, described: Described) -> DataFrame:
        own, other = F.col("id"), F.col("leader_id")
        if self.corpus.rows.schema["id"].dataType != self.searched.rows.schema["id"].dataType:
            own, other = own.cast("string"), other.cast("string")
        ids = self.searched.rows.select("row", "id").toDF("leader", "leader_id")
        led = leaders.join(ids, on="leader", how="inner")
        known = described.facts.select("key", F.lit(True).alias("known"))
        rows = self.corpus.rows.withColumn(  # The row spreads those without a text over tasks.
            "key", F.coalesce("key", F.col("row").cast("string").cast("binary"))
        )
        rows = rows.join(known, on="key", how="left").join(led, on="row", how="left")
        leads = F.col("leader").isNull() | (F.lit(self._itself) & (F.col("leader") == F.col("row")))
        failed = (F.col("status") == OK) & F.col("known").isNull()
        results = rows.select(
            "row",
            F.coalesce(other, own).alias("representative"),
            leads.alias("is_representative"),
            F.when(failed, "translation_failed").otherwise(F.col("status")).alias("status"),
        )
        return self._given.table.rows.join(results, on="row", how="inner")
