import numpy as np
from sklearn.cluster import KMeans

from paraspark.engine.search.centres import seeds
from paraspark.model.packing import pack
from paraspark.papers.kmeans import fit_centres, with_cluster


def points(spark, vectors):
    return spark.createDataFrame([(pack(vector),) for vector in vectors], "vector binary")


def test_as_good_as_scikit_learn_and_the_same_on_any_partitioning(spark):
    vectors = np.random.default_rng(0).normal(size=(600, 8))
    one, three = (fit_centres(points(spark, vectors).repartition(n), k=300, seed=1) for n in (1, 3))
    np.testing.assert_array_equal(one, three)
    error = sum(row.error for row in with_cluster(points(spark, vectors), one).collect())
    assert error < 1.03 * KMeans(300, random_state=0).fit(vectors).inertia_


def test_fewer_different_points_than_k(spark):
    assert fit_centres(points(spark, np.zeros((4, 3))), k=2, seed=0).tolist() == [[0, 0, 0]]


def test_the_order_of_summing_does_not_choose_between_equally_good_seeds():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(60, 100)).repeat(2, axis=0) + random.normal(0, 0.5, (120, 100))
    for seed in range(20):
        same = pairs, np.ascontiguousarray(pairs[:, random.permutation(100)])
        first, second = (seeds(vectors, np.ones(120), k=60, seed=seed) for vectors in same)
        assert first.tolist() == second.tolist()
