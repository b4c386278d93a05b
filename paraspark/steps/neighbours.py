"""A search is exact if it is small. Otherwise it goes by clusters, to a measured recall."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.progress import note
from paraspark.runtime.scratch import Scratch
from paraspark.search.centres import Centres
from paraspark.search.grid import Integers, Matrix
from paraspark.search.plan import Plan, Shards, visits_of
from paraspark.search.recall import TELLING_QUERIES, probes_for
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.kmeans import fit_centres
from paraspark.steps.search import as_matrix, nearest
from paraspark.steps.texts import cores

# Up to here, comparing everything takes less time than K-means and the sample would.
EXACT_COMPARISONS = 2e9
MAX_CLUSTERS = 2048
POINTS_PER_CLUSTER = 20
ITERATIONS = 4
# Queries that are searched exactly: the second number if the first has too few neighbours.
SAMPLES = (5_000, 25_000)


@dataclass(frozen=True)
class Points:
    """`rows` is kept, and has an integer `id` and a packed unit `vector`."""

    rows: DataFrame
    count: int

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
            centres = Centres.of(as_matrix(self.members.rows.limit(1).toArrow()["vector"].chunk(0)))
            shards = Shards.of(centres, np.array([self.members.count], dtype=float))
            return self._search(self._plan(shards, 1, np.array([self.queries.count])))[0]
        return self._by_clusters(recall)

    def _by_clusters(self, target: float) -> Neighbours:
        """One half of the sample chooses how many clusters to search. The other half measures."""
        shards = self._cluster()
        centres = shards.centres
        for size in SAMPLES:
            sample = self.scratch.keep(self.queries.sample(size, self.seed + 1))
            exact = self._plan(shards, len(centres), np.full(len(centres), size))
            truth = self.scratch.keep(nearest(sample, self.members.rows, exact, self.limits))
            chooses = F.pmod(F.xxhash64("query", F.lit(self.seed + 2)), F.lit(2)) == 0
            # At most `count` rows for each query of the sample.
            choosing = truth.where(chooses).select("query", "cluster").toArrow()
            queries, clusters = (column.to_numpy() for column in choosing.columns)
            if len(np.unique(queries)) >= TELLING_QUERIES:
                break
        ids, vectors = _collected(sample)
        ranks = centres.ranks(vectors, np.searchsorted(ids, queries), clusters)
        probes = probes_for(target, queries, ranks)
        while True:
            probes = min(probes, len(centres))
            note(f"Searching each text's nearest {probes:,} of {len(centres):,} clusters")
            visits = visits_of(centres, vectors, probes) * self.queries.count
            neighbours, ranked = self._search(self._plan(shards, probes, visits))
            if neighbours.is_exact:
                return neighbours
            recall, pairs = self._recall(truth.where(~chooses), ranked)
            if recall is None or recall >= target:
                return replace(neighbours, recall=recall, sample_pairs=pairs)
            note(f"Search recall {recall:.3f} is short of {target:g}")
            probes *= 2

    def _cluster(self) -> Shards:
        k = min(math.isqrt(self.members.count), MAX_CLUSTERS)
        sample = self.scratch.keep(self.members.sample(k * POINTS_PER_CLUSTER, self.seed))
        centres = Centres.of(fit_centres(sample, k=k, seed=self.seed, iterations=ITERATIONS))
        _, vectors = _collected(sample)
        shares = np.bincount(centres.nearest(vectors), minlength=len(centres)) / len(vectors)
        return Shards.of(centres, shares * self.members.count)

    def _plan(self, shards: Shards, probes: int, visits: np.ndarray) -> Plan:
        return Plan.of(shards, probes, visits, cores=cores(self.members.rows))

    def _search(self, plan: Plan) -> tuple[Neighbours, DataFrame]:
        """Also returns the neighbours with their `rank`."""
        one_more = replace(self.limits, count=self.limits.count + 1)  # It tells who hit the cap.
        best = self.scratch.keep(nearest(self.queries.rows, self.members.rows, plan, one_more))
        capped = best.where(F.col("rank") == one_more.count).count()
        ranked = best.where(F.col("rank") < one_more.count)
        rows = ranked.select("query", "member", "similarity")
        return Neighbours(rows, capped, len(plan.shards.centres), plan.probes), ranked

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


def _collected(sample: DataFrame) -> tuple[Integers, Matrix]:
    """A sample's ids in order, and their vectors."""
    table = sample.toArrow().sort_by("id")
    return table["id"].to_numpy(), as_matrix(table["vector"].combine_chunks())
