"""A search is exact if it is small. Otherwise it goes by clusters, to a measured recall."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.progress import note
from paraspark.runtime.capacity import cores
from paraspark.runtime.portable import to_arrow
from paraspark.runtime.scratch import Scratch
from paraspark.search.centres import Centres, Index
from paraspark.search.grid import Integers, Matrix
from paraspark.search.plan import Plan, Shards, visits_of
from paraspark.search.recall import TELLING_QUERIES, probes_for
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.kmeans import refined_centres, starting_centres
from paraspark.steps.search import as_matrix, nearest

# Up to here, comparing everything takes less time than K-means and the sample would.
EXACT_COMPARISONS = 2e9
MAX_CLUSTERS = 2048
POINTS_PER_CLUSTER = 20
ITERATIONS = 4
# Queries that are searched exactly: the second number if the first has too few neighbours.
SAMPLES = (5_000, 25_000)


@dataclass(frozen=True)
class Points:
    """`rows` is kept, and has an integer `id`, a packed unit `vector` and perhaps a `scope`."""

    rows: DataFrame
    count: int

    @classmethod
    def of(cls, rows: DataFrame) -> "Points":
        return cls(rows, rows.count())

    def sample(self, size: int, seed: int) -> DataFrame:
        """About `size` of them, whatever their order and partitioning."""
        return self.rows.where(F.pmod(F.xxhash64("id", F.lit(seed)), F.lit(self.count)) < size)


@dataclass(frozen=True)
class Neighbours:
    """`rows` has `query`, `member` and `similarity`. `capped` queries had more than the limit.

    `recall` is from `sample_pairs` true pairs. It is None if the sample had none.
    """

    rows: DataFrame
    capped: int
    clusters: int
    probes: int
    recall: float | None = 1.0
    sample_pairs: int | None = None

    @property
    def is_exact(self) -> bool:
        return self.probes == self.clusters

    @classmethod
    def of_ranked(cls, best: DataFrame, count: int, clusters: int, probes: int) -> "Neighbours":
        """`best` is kept. It has a `rank` up to one more than `count`, to tell who hit the cap."""
        rows = best.where(F.col("rank") <= count).select("query", "member", "similarity")
        return cls(rows, best.where(F.col("rank") > count).count(), clusters, probes)

    def joined(self, other: "Neighbours") -> "Neighbours":
        """With another search's, under the figures of the one that is less complete."""
        worse = min(self, other, key=lambda found: (found.is_exact, found.recall or 0))
        return replace(worse, rows=self.rows.union(other.rows), capped=self.capped + other.capped)


@dataclass(frozen=True)
class Search:
    queries: Points
    members: Points
    limits: NeighbourLimits
    scratch: Scratch
    seed: int = 0

    def run(self, recall: float) -> Neighbours:
        comparisons = self.queries.count * self.members.count
        if not comparisons:
            spark = self.queries.rows.sparkSession
            nothing = spark.createDataFrame([], "query bigint, member bigint, similarity double")
            return Neighbours(nothing, 0, 1, 1)
        few_queries = self.queries.count <= 2 * SAMPLES[0]
        if comparisons <= EXACT_COMPARISONS or few_queries or recall == 1:
            centres = Centres.of(_collected(self.members.rows.limit(1))[1])
            shards = Shards.of(centres, np.array([self.members.count], dtype=float))
            return self._search(self._plan(shards, 1, np.array([self.queries.count])))[0]
        return self._by_clusters(recall)

    def fit_index(self, target: float) -> Index:
        """Clusters of the members, in which queries like these reach that recall."""
        shards = self._cluster()
        probes, ids, vectors, measuring = self._calibrate(shards, target)
        ranks = _ranks(shards.centres, ids, vectors, measuring)[1]
        probes = min(probes, len(shards.centres))
        recall = float((ranks <= probes).mean()) if len(ranks) else None
        return Index(shards.centres, probes, recall, len(ranks))

    def by_index(self, index: Index) -> Neighbours:
        """The members have their `cluster` in it."""
        if not (self.queries.count and self.members.count):
            return self.run(1)
        _, vectors = _collected(self.queries.sample(SAMPLES[0], self.seed))
        visits = visits_of(index.centres, vectors, index.probes) * self.queries.count
        members, sizes = self.members.rows, np.zeros(len(index.centres))
        if len(vectors) == self.queries.count:  # Then no other cluster needs to be read.
            members = members.where(f"cluster in ({','.join(map(str, np.flatnonzero(visits)))})")
        for cluster, size in members.groupBy("cluster").count().collect():
            sizes[cluster] = size
        search = replace(self, members=Points(members, int(sizes.sum())))
        found, _ = search._search(self._plan(Shards.of(index.centres, sizes), index.probes, visits))
        if found.is_exact:
            return found
        return replace(found, recall=index.recall, sample_pairs=index.sample_pairs)

    def _calibrate(self, shards: Shards, target: float) -> tuple[int, Integers, Matrix, DataFrame]:
        """One half of a sample chooses how many clusters to search. Also returns the sample's ids
        and vectors, and the other half's true pairs, to measure by."""
        centres = shards.centres
        for size in SAMPLES:
            sample = self.scratch.keep(self.queries.sample(size, self.seed + 1))
            exact = self._plan(shards, len(centres), np.full(len(centres), size))
            truth = self.scratch.keep(nearest(sample, self.members.rows, exact, self.limits))
            chooses = F.pmod(F.xxhash64("query", F.lit(self.seed + 2)), F.lit(2)) == 0
            ids, vectors = _collected(sample)
            queries, ranks = _ranks(centres, ids, vectors, truth.where(chooses))
            if len(np.unique(queries)) >= TELLING_QUERIES:
                break
        return probes_for(target, queries, ranks), ids, vectors, truth.where(~chooses)

    def _by_clusters(self, target: float) -> Neighbours:
        shards = self._cluster()
        centres = shards.centres
        probes, _, vectors, measuring = self._calibrate(shards, target)
        while True:
            probes = min(probes, len(centres))
            note(f"Searching each text's nearest {probes:,} of {len(centres):,} clusters")
            visits = visits_of(centres, vectors, probes) * self.queries.count
            neighbours, ranked = self._search(self._plan(shards, probes, visits))
            if neighbours.is_exact:
                return neighbours
            recall, pairs = self._recall(measuring, ranked)
            if recall is None or recall >= target:
                return replace(neighbours, recall=recall, sample_pairs=pairs)
            note(f"Search recall {recall:.3f} is short of {target:g}")
            probes *= 2

    def _cluster(self) -> Shards:
        k = min(math.isqrt(self.members.count), MAX_CLUSTERS)
        sample = self.scratch.keep(self.members.sample(k * POINTS_PER_CLUSTER, self.seed))
        _, vectors = _collected(sample)
        starts = starting_centres(sample, k=k, seed=self.seed)
        centres = Centres.of(refined_centres(starts, vectors, ITERATIONS))
        shares = np.bincount(centres.nearest(vectors), minlength=len(centres)) / len(vectors)
        return Shards.of(centres, shares * self.members.count)

    def _plan(self, shards: Shards, probes: int, visits: np.ndarray) -> Plan:
        return Plan.of(shards, probes, visits, cores=cores(self.members.rows))

    def _search(self, plan: Plan) -> tuple[Neighbours, DataFrame]:
        """Also returns the neighbours with their `rank`."""
        count = self.limits.count
        one_more = replace(self.limits, count=count + 1)
        best = self.scratch.keep(nearest(self.queries.rows, self.members.rows, plan, one_more))
        found = Neighbours.of_ranked(best, count, len(plan.shards.centres), plan.probes)
        return found, best.where(F.col("rank") <= count)

    def _recall(self, truth: DataFrame, ranked: DataFrame) -> tuple[float | None, int]:
        """The share of the true pairs that were found, from either end, and their number."""
        retrieved = ranked.select("query", "member")
        truth = truth.withColumn("weight", F.lit(1.0))
        if self.limits.itself:
            retrieved = retrieved.union(retrieved.select("member", "query")).distinct()
            # A pair is twice as likely to be sampled if each text is among the other's best.
            last = ranked.where(F.col("rank") == self.limits.count)
            last = last.select(F.col("query").alias("member"), F.col("similarity").alias("last"))
            one_way = F.col("similarity") < F.col("last")
            truth = truth.join(last, on="member", how="left")
            truth = truth.withColumn("weight", F.when(one_way, 1.0).otherwise(0.5))
        marked = retrieved.withColumn("found", F.lit(1))
        hits = F.sum(F.col("weight") * F.coalesce("found", F.lit(0)))
        checked = truth.join(marked, on=["query", "member"], how="left")
        recall, pairs = checked.agg(F.try_divide(hits, F.sum("weight")), F.count("*")).collect()[0]
        return recall, pairs


def _ranks(
    centres: Centres, ids: Integers, vectors: Matrix, truth: DataFrame
) -> tuple[Integers, Integers]:
    """For each true pair of a sample: its query, and the rank there of its member's cluster."""
    queries, clusters = (c.to_numpy() for c in to_arrow(truth.select("query", "cluster")).columns)
    return queries, centres.ranks(vectors, np.searchsorted(ids, queries), clusters)


def _collected(sample: DataFrame) -> tuple[Integers, Matrix]:
    """A sample's ids in order, and their vectors."""
    table = to_arrow(sample.select("id", "vector")).sort_by("id")
    return table["id"].to_numpy(), as_matrix(table["vector"].combine_chunks())
