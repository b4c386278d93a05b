"""The search without Spark, against brute force."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

from paraspark.engine.local import LocalEngine
from paraspark.engine.search import plan as planning
from paraspark.engine.search.centres import Centres, coarse, cosines_between, fine
from paraspark.engine.search.neighbours import SAFE_PROBES, probes_for
from paraspark.engine.search.plan import ClusterPlan, Shards
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.model.packing import pack
from paraspark.tasks.mine.turns import representatives
from tests.support import blobs, brute_force


def search(vectors, plan, wanted):
    """The best pairs, and the most members that a task holds."""
    frame = pd.DataFrame({"id": range(len(vectors)), "vector": map(pack, vectors), "scope": 0})
    points = (engine := LocalEngine()).from_arrow(pa.table(frame))
    found = engine.nearest(points, points, plan, wanted)
    best = found.sort_values(["similarity", "member"], ascending=[False, True]).groupby("query")
    tasks = np.concatenate([tasks for _, tasks, _ in plan.route(points, False)])
    pairs = best.head(wanted.count)[["query", "member"]].itertuples(index=False, name=None)
    return set(pairs), np.bincount(tasks).max()


def plan_for(vectors, probes, cores=1):
    centres = Centres.of(vectors[:12])
    sizes = np.bincount(centres.nearest(vectors), minlength=12).astype(float)
    visits = planning.visits_of(centres, vectors, probes) * len(vectors)
    return ClusterPlan.of(Shards.of(centres, sizes), probes, visits, cores=cores)


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(planning, "SHARD_MEMBERS", 150)
    monkeypatch.setattr(planning, "LEAST_WORK", 1)
    monkeypatch.setattr("paraspark.engine.search.shard.BLOCK_PRODUCTS", 2_000)
    monkeypatch.setattr("paraspark.engine.search.shard.BLOCK_CANDIDATES", 1_000)


@pytest.mark.parametrize(("count", "similarity"), [(1, 0.0), (5, 0.8), (1000, 0.85), (3, 1.0)])
def test_searching_every_cluster_is_exact(count, similarity):
    vectors = blobs(600)
    found, _ = search(
        vectors, plan_for(vectors, 12), NeighbourLimits(count, similarity, itself=True)
    )
    assert found == brute_force(vectors, count, similarity)


def test_more_cores_give_more_tasks_and_the_same_pairs():
    vectors, wanted = blobs(600), NeighbourLimits(4, 0.5, itself=True)
    few, many = plan_for(vectors, 2), plan_for(vectors, 2, cores=16)
    assert many.tasks > 2 * few.tasks
    assert search(vectors, few, wanted)[0] == search(vectors, many, wanted)[0]


def test_one_huge_cluster_of_equal_vectors_is_split_and_the_earliest_win():
    vectors = np.vstack([blobs(12), np.repeat(blobs(12)[:1], 1_000, axis=0)])
    found, largest = search(vectors, plan_for(vectors, 1), NeighbourLimits(3, 0.999, itself=True))
    assert largest < 200
    assert {member for query, member in found if query == 900} == {0, 12, 13}


@pytest.mark.parametrize("dimensions", [8, 384, 4096])
def test_products_on_the_grid_are_exact_and_near_the_cosine(dimensions):
    vectors = blobs(200, dimensions=dimensions)
    for grid in (coarse(vectors), fine(vectors)):
        assert np.array_equal(grid @ grid.T, grid.astype(int) @ grid.astype(int).T)
    cosines = cosines_between(fine(vectors), fine(vectors))
    assert np.abs(cosines - cosine_similarity(vectors.astype(float))).max() < 2e-7
    assert set(cosines.diagonal()) == {1}


def test_a_crowd_of_near_twins_is_ranked_correctly():
    vectors = blobs(1, dimensions=384) + 0.03 * blobs(600, dimensions=384)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found, _ = search(vectors, plan_for(vectors, 12), NeighbourLimits(20, 0.8, itself=True))
    assert len(found & brute_force(vectors, 20, 0.8)) > 0.995 * len(found)


def test_probes_leave_room_for_the_samples_error():
    ranks = np.repeat([1, 2, 3], [980, 15, 5])
    assert [probes_for(t, np.arange(1000), ranks) for t in (0.9, 0.98, 0.999)] == [1, 2, 3]
    assert probes_for(0.98, np.arange(5), np.ones(5, dtype=int)) == SAFE_PROBES
    assert probes_for(0.98, np.arange(0), np.arange(0)) == SAFE_PROBES


def links(ends):
    return pd.DataFrame(ends, columns=["stronger", "weaker"], dtype=int)


def test_a_chain_is_not_one_group():
    assert list(representatives(4, links([(0, 1), (1, 2), (2, 3)]))) == [0, 0, 2, 2]


@given(st.sets(st.tuples(st.integers(0, 12), st.integers(0, 12)).filter(lambda e: e[0] < e[1])))
def test_groups_are_direct_and_no_two_representatives_match(edges):
    chosen = representatives(13, links(sorted(edges, key=lambda edge: edge[::-1]))).tolist()
    for number, leader in enumerate(chosen):
        options = [a for a, b in edges if b == number and chosen[a] == a]
        assert leader == min(options, default=number)
