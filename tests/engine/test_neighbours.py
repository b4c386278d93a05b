import pandas as pd
import pytest

from paraspark.engine.local import LocalEngine
from paraspark.engine.search import neighbours
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.model.packing import pack
from tests.support import blobs, brute_force

VECTORS = blobs(3_000)


@pytest.fixture
def search(engine, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_COMPARISONS", 0)
    monkeypatch.setattr(neighbours, "SAMPLES", (1_000, 1_400))
    monkeypatch.setattr("paraspark.engine.search.plan.SHARD_MEMBERS", 1_000)

    def search(engine=engine):
        frame = pd.DataFrame({"id": range(len(VECTORS)), "vector": map(pack, VECTORS), "scope": 0})
        rows = engine.upload(frame, {"id": "bigint", "vector": "binary", "scope": "bigint"})
        points = Points(rows, frame.scope)
        found = Search(engine, points, points, NeighbourLimits(4, 0.6, itself=True)).run(0.97)
        return found, set(map(frozenset, found.found[["query", "member"]].to_numpy()))

    return search


def test_clusters_reach_the_recall_and_know_it_alike_on_each_engine(search):
    truth = set(map(frozenset, brute_force(VECTORS, 4, 0.6)))
    found, pairs = search()
    assert found.probes < found.clusters / 3
    assert len(pairs & truth) / len(truth) >= 0.97
    assert found.recall == pytest.approx(len(pairs & truth) / len(truth), abs=0.01)
    assert search(LocalEngine())[0].found.equals(found.found)


def test_a_search_that_falls_short_is_widened(search, monkeypatch, caplog):
    monkeypatch.setattr(neighbours, "probes_for", lambda *_: 1)
    with caplog.at_level("INFO", "paraspark"):
        found, _ = search()
    assert "is short of 0.97" in caplog.text
    assert found.recall >= 0.97
