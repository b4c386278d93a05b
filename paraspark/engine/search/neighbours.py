"""The neighbours step. A small search is exact, and a large one goes by clusters, to a measured
recall. The driver plans it from samples, and holds what it finds."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows, arrow_schema
from paraspark.engine.search.centres import Centres, Index, Integers, Matrix
from paraspark.engine.search.plan import ClusterPlan, Plan, ScopePlan, Shards, visits_of
from paraspark.engine.search.shard import FOUND, NeighbourLimits
from paraspark.model.packing import unpack

# Up to here, comparing everything takes less time than K-means and the sample would.
EXACT_COMPARISONS = 2e9
LARGEST_SMALL_SCOPE = 30_000
MAX_CLUSTERS = 2048
POINTS_PER_CLUSTER = 20
# Queries that are searched exactly: the second number if the first has too few neighbours.
SAMPLES = (5_000, 25_000)
# With fewer queries that have a neighbour, a sample can't vouch for fewer clusters than these.
TELLING_QUERIES = 200
SAFE_PROBES = 12


@dataclass(frozen=True)
class Points:
    """`rows` has `id`, a packed unit `vector` and a `scope`. `scopes` has those by id, in order."""

    rows: Rows
    scopes: pd.Series

    def __len__(self) -> int:
        return len(self.scopes)


@dataclass(frozen=True)
class Neighbours:
    """`found` has `query`, `member` and `similarity`. `capped` queries had more than the limit.

    `recall` is from `sample_pairs` true pairs. It is None if the sample had none.
    """

    found: pd.DataFrame = field(
        default_factory=lambda: arrow_schema(FOUND).empty_table().to_pandas()
    )
    capped: int = 0
    clusters: int = 1
    probes: int = 1
    recall: float | None = 1.0
    sample_pairs: int | None = None

    @property
    def is_exact(self) -> bool:
        return self.probes == self.clusters

    def joined(self, other: "Neighbours") -> "Neighbours":
        """With another search's, under the figures of the one that is less complete."""
        worse = min(self, other, key=lambda each: (each.is_exact, each.recall or 0))
        found = pd.concat([self.found, other.found], ignore_index=True)
        return replace(worse, found=found, capped=self.capped + other.capped)


@dataclass(frozen=True)
class Search:
    engine: Engine
    queries: Points
    members: Points
    limits: NeighbourLimits
    seed: int = 0

    def run(self, recall: float, index: Index | None = None) -> Neighbours:
        """With an `index`, the members have their `cluster` in it. Small scopes are searched in
        full, and large ones share the clusters."""
        queries, members = self.queries.scopes, self.members.scopes
        is_small = len(queries) * len(members) <= EXACT_COMPARISONS
        if not (queries.any() and len(members)) or (is_small and not index):
            return self._together(recall, index)
        sizes = pd.concat([queries.value_counts(), members.value_counts()])
        large = sizes.index[sizes > LARGEST_SMALL_SCOPE].intersection(queries)
        few, many = self._in_scopes(pd.Index(queries).difference(large)), self._in_scopes(large)
        found = Neighbours()
        if len(few.members):
            found = few._search(ScopePlan.of(len(few.members), cores=self.engine.cores))
        return found.joined(many._together(recall, index))

    def fit_index(self, target: float) -> Index:
        """Clusters of the members, in which queries like these reach that recall."""
        shards = self._cluster()
        probes, _, measuring = self._calibrate(shards, target)
        recall = float((measuring["reach"] <= probes).mean()) if len(measuring) else None
        return Index(shards.centres, min(probes, len(shards.centres)), recall, len(measuring))

    def _in_scopes(self, scopes: pd.Index) -> "Search":
        queries, members = (
            Points(self.engine.where(p.rows, "scope", scopes), p.scopes[p.scopes.isin(scopes)])
            for p in (self.queries, self.members)
        )
        return replace(self, queries=queries, members=members)

    def _together(self, recall: float, index: Index | None) -> Neighbours:
        comparisons = len(self.queries) * len(self.members)
        if not comparisons:
            return Neighbours()
        if index:
            return self._by_index(index)
        if comparisons <= EXACT_COMPARISONS or len(self.queries) <= 2 * SAMPLES[0] or recall == 1:
            one = Centres.of(unpack(self.engine.collect(self.members.rows, 1)["vector"]))
            shards = Shards.of(one, np.array([len(self.members)], dtype=float))
            return self._search(self._plan(shards, 1, np.array([len(self.queries)])))
        return self._by_clusters(recall)

    def _by_index(self, index: Index) -> Neighbours:
        _, vectors = self._sample(self.queries, SAMPLES[0], self.seed)
        visits = visits_of(index.centres, vectors, index.probes) * len(self.queries)
        rows, sizes = self.members.rows, np.zeros(len(index.centres))
        if len(vectors) == len(self.queries):  # Then no other cluster needs to be read.
            rows = self.engine.where(rows, "cluster", np.flatnonzero(visits))
        for cluster, size in self.engine.tally(rows, "cluster").items():
            sizes[cluster] = size
        plan = self._plan(Shards.of(index.centres, sizes), index.probes, visits)
        found = replace(self, members=replace(self.members, rows=rows))._search(plan)
        if found.is_exact:
            return found
        return replace(found, recall=index.recall, sample_pairs=index.sample_pairs)

    def _by_clusters(self, target: float) -> Neighbours:
        shards = self._cluster()
        centres = shards.centres
        probes, vectors, measuring = self._calibrate(shards, target)
        while True:
            probes = min(probes, len(centres))
            note(f"Searching each text's nearest {probes:,} of {len(centres):,} clusters")
            visits = visits_of(centres, vectors, probes) * len(self.queries)
            neighbours = self._search(self._plan(shards, probes, visits))
            if neighbours.is_exact:
                return neighbours
            recall = self._recall(measuring, neighbours.found)
            if recall is None or recall >= target:
                return replace(neighbours, recall=recall, sample_pairs=len(measuring))
            note(f"Search recall {recall:.3f} is short of {target:g}")
            probes *= 2

    def _cluster(self) -> Shards:
        k = min(math.isqrt(len(self.members)), MAX_CLUSTERS)
        _, vectors = self._sample(self.members, k * POINTS_PER_CLUSTER, self.seed)
        centres = Centres.fitted(vectors, k, self.seed)
        shares = np.bincount(centres.nearest(vectors), minlength=len(centres)) / len(vectors)
        return Shards.of(centres, shares * len(self.members))

    def _calibrate(self, shards: Shards, target: float) -> tuple[int, Matrix, pd.DataFrame]:
        """One half of a sample chooses how many clusters to search. Also returns the sample's
        vectors, and the other half's true pairs, each with the number of clusters to `reach` it."""
        centres = shards.centres
        for size in SAMPLES:
            ids, vectors = self._sample(self.queries, size, self.seed + 1)
            exact = self._plan(shards, len(centres), np.full(len(centres), len(ids)))
            sample = self.engine.where(self.queries.rows, "id", ids)
            truth = _ranked(self.engine.nearest(sample, self.members.rows, exact, self.limits))
            truth = truth[truth["rank"] <= self.limits.count]
            places = np.searchsorted(ids, truth["query"])
            truth = truth.assign(reach=centres.ranks(vectors, places, truth["cluster"].to_numpy()))
            chooses = (np.random.default_rng(self.seed + 2).random(len(ids)) < 0.5)[places]
            queries, reach = (truth[name][chooses].to_numpy() for name in ("query", "reach"))
            if len(np.unique(queries)) >= TELLING_QUERIES:
                break
        return probes_for(target, queries, reach), vectors, truth[~chooses]

    def _sample(self, points: Points, size: int, seed: int) -> tuple[Integers, Matrix]:
        """Their ids in order, and their vectors."""
        drawn = np.random.default_rng(seed).choice(
            points.scopes.index, min(size, len(points)), False
        )
        rows = self.engine.select(self.engine.where(points.rows, "id", drawn), "id", "vector")
        sample = self.engine.collect(rows).sort_values("id")
        return sample["id"].to_numpy(), unpack(sample["vector"])

    def _plan(self, shards: Shards, probes: int, visits: np.ndarray) -> ClusterPlan:
        return ClusterPlan.of(shards, probes, visits, cores=self.engine.cores)

    def _search(self, plan: Plan) -> Neighbours:
        """It asks for one more than the limit, to tell who hit that."""
        count = self.limits.count
        limits = replace(self.limits, count=count + 1)
        best = _ranked(self.engine.nearest(self.queries.rows, self.members.rows, plan, limits))
        within = best[best["rank"] <= count].reset_index(drop=True)
        found = Neighbours(within, int((best["rank"] == count + 1).sum()))
        if isinstance(plan, ClusterPlan):
            return replace(found, clusters=len(plan.shards.centres), probes=plan.probes)
        return found

    def _recall(self, truth: pd.DataFrame, found: pd.DataFrame) -> float | None:
        """The share of the true pairs that were found, from either end."""

        def has(*ends: str) -> NDArray[np.bool_]:
            near = found[found[ends[0]].isin(truth["query"])]
            wanted = pd.MultiIndex.from_frame(truth[["query", "member"]])
            return wanted.isin(pd.MultiIndex.from_frame(near[list(ends)]))

        if not len(truth):
            return None
        if not self.limits.itself:
            return float(has("query", "member").mean())
        # A pair is twice as likely to be sampled if each text is among the other's best.
        last = found[found["rank"] == self.limits.count].set_index("query")["similarity"]
        weights = np.where(truth["similarity"] < truth["member"].map(last), 1, 0.5)
        return float(np.average(has("query", "member") | has("member", "query"), weights=weights))


def _ranked(found: pd.DataFrame) -> pd.DataFrame:
    """Add `rank`, from 1 for a query's best. Of equals, the earliest is the better."""
    order = np.lexsort((found["member"], -found["similarity"], found["query"]))
    found = found.iloc[order].reset_index(drop=True)
    return found.assign(rank=found.groupby("query").cumcount() + 1)


def probes_for(target: float, queries: Integers, ranks: Integers) -> int:
    """The fewest clusters to search for a recall of `target`, with two standard errors to spare.

    Each of the sample's true pairs has its query, and the rank there of its neighbour's cluster.
    """
    _, queries = np.unique(queries, return_inverse=True)
    pairs = np.bincount(queries)
    choices = np.unique(ranks).tolist() or [1]

    def is_enough(probes: int) -> bool:
        return _cautious_share(np.bincount(queries, ranks <= probes), pairs) >= target

    probes = choices[bisect_left(choices[:-1], True, key=is_enough)]
    return int(probes if len(pairs) >= TELLING_QUERIES else max(probes, SAFE_PROBES))


def _cautious_share(hits: NDArray[np.number], pairs: Integers) -> float:
    """A query's pairs are found or missed together, so the error is taken over queries."""
    share = hits.sum() / pairs.sum()
    return float(share - 2 * math.sqrt(((hits - share * pairs) ** 2).sum()) / pairs.sum())
