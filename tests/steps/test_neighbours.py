import pandas as pd
import pytest

from paraspark.model.packing import pack
from paraspark.runtime.scratch import Scratch
from paraspark.runtime.shipping import ship_code
from paraspark.search.shard import NeighbourLimits
from paraspark.steps import neighbours
from paraspark.steps.neighbours import Points, Search
from tests.support import blobs, brute_force

VECTORS = blobs(3_000)


@pytest.fixture
def search(spark, storage, tmp_path, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_COMPARISONS", 0)
    monkeypatch.setattr(neighbours, "SAMPLES", (1_000, 1_400))
    monkeypatch.setattr("paraspark.search.plan.SHARD_MEMBERS", 1_000)
    scratch = Scratch(storage, tmp_path.as_uri())
    ship_code(spark)

    def search(partitions=1):
        frame = pd.DataFrame({"id": range(len(VECTORS)), "vector": map(pack, VECTORS)})
        points = Points(
            scratch.keep(spark.createDataFrame(frame).repartition(partitions)), len(frame)
        )
        found = Search(points, points, NeighbourLimits(4, 0.6, itself=True), scratch).run(0.97)
        return found, {frozenset(row[:2]) for row in found.rows.collect()}

    return search


def test_clusters_reach_the_recall_and_know_it_on_any_partitioning(search):
    truth = set(map(frozenset, brute_force(VECTORS, 4, 0.6)))
    found, pairs = search()
    assert found.probes < found.clusters / 3
    assert len(pairs & truth) / len(truth) >= 0.97
    assert found.recall == pytest.approx(len(pairs & truth) / len(truth), abs=0.01)
    assert search(partitions=3)[1] == pairs


def test_a_search_that_falls_short_is_widened(search, monkeypatch, caplog):
    monkeypatch.setattr(neighbours, "probes_for", lambda *_: 1)
    with caplog.at_level("INFO", "paraspark"):
        found, _ = search()
    assert "is short of 0.97" in caplog.text
    assert found.recall >= 0.97
