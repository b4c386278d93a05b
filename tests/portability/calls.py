"""Uses of the Python API that every Spark must answer alike. Each gives pandas tables."""

import sys
from functools import partial
from io import StringIO

import cloudpickle
import pandas as pd

import paraspark

PAIRS = [
    ("How do I reset my password?", "How can I reset my password?"),
    ("La tienda acepta tarjetas.", "La tienda no acepta tarjetas."),
    ("أريد تغيير كلمة المرور", "أرغب في تغيير كلمة السر"),
    ("Do you ship to Canada?", None),
]
TEXTS = [*(text for pair in PAIRS for text in pair), "HOW DO I RESET MY PASSWORD?"]


def score(spark, folder):
    pairs = spark.createDataFrame(PAIRS, "text1 string, text2 string")
    return [paraspark.score(pairs, explain=True, cache=f"{folder}/cache").toPandas()]


def embed(spark, _):
    embedded = paraspark.embed(spark.createDataFrame([(text,) for text in TEXTS], "text string"))
    return [pd.DataFrame([row.embedding or [] for row in embedded.collect()])]


def mine(spark, folder):
    corpus = spark.createDataFrame(list(enumerate(TEXTS)), "id int, text string")
    mined = paraspark.mine(corpus, id="id", store=f"{folder}/store")
    return [mined.groups.toPandas(), mined.pairs.toPandas()]


def passages(spark, _):
    document = spark.createDataFrame([(" ".join(pair[0] for pair in PAIRS),)], "text string")
    tests = spark.createDataFrame([pair[1:] for pair in PAIRS], "text string")
    mined = paraspark.mine(tests, against=document, passages=True, effort="fast")
    return [mined.groups.toPandas(), mined.pairs.toPandas()]


def questions(spark, _):
    sides = (spark.createDataFrame([(pair[n],) for pair in PAIRS], "text string") for n in (0, 1))
    first, second = sides
    matched, leaked = paraspark.match(second, against=first), paraspark.leaks(second, against=first)
    ranked = paraspark.topics(first.union(second))
    return [frame.toPandas() for frame in (matched, leaked.leaks, ranked.rows)]


def pipeline(spark, folder):
    from pyspark.ml import PipelineModel

    from paraspark.ml import ParaphraseScorer

    PipelineModel([ParaphraseScorer(no_classifier=True)]).save(folder)
    pairs = spark.createDataFrame(PAIRS, "text1 string, text2 string")
    return [PipelineModel.load(folder).transform(pairs).toPandas()]


def train(spark, folder):
    from paraspark.run.datasets import SAMPLES

    pairs = spark.createDataFrame(pd.read_csv(SAMPLES / "spanish.csv"))
    trained = paraspark.train(pairs, output=folder, effort="fast")
    return [trained.pairs.toPandas(), paraspark.score(PAIRS, model=folder)]


def sql(spark, folder):
    paraspark.register(spark, explain=True)
    (pairs := spark.createDataFrame(PAIRS, "a string, b string")).coalesce(1).write.parquet(folder)
    stream = spark.readStream.schema(pairs.schema).parquet(folder)
    scored = [rows.selectExpr("paraphrase(a, b) r").select("r.*") for rows in (pairs, stream)]
    writer = scored[1].writeStream.format("memory").queryName("scored")
    writer.trigger(availableNow=True).start().awaitTermination()
    return [scored[0].toPandas(), spark.table("scored").toPandas()]


def search(spark, _):
    """By clusters, which `mine` does only for large corpora."""
    from unittest.mock import patch

    import numpy as np

    from paraspark.engine.search import neighbours
    from paraspark.engine.search.shard import NeighbourLimits
    from paraspark.engine.spark.engine import SparkEngine
    from paraspark.model.packing import pack

    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 16)).repeat(10, axis=0) + random.normal(0, 0.3, (600, 16))
    units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    frame = spark.createDataFrame(list(enumerate(map(pack, units))), "id bigint, vector binary")
    engine, limits = SparkEngine(spark), NeighbourLimits(3, 0.8, True)
    points = neighbours.Points(frame.selectExpr("*", "0L AS scope"), pd.Series(0, range(600)))
    with patch.multiple(neighbours, EXACT_COMPARISONS=0, SAMPLES=(250,)):
        found = neighbours.Search(engine, points, points, limits).run(0.9)
    assert not found.is_exact
    return [found.found]


CALLS = score, embed, mine, train, sql, search
# Only the matrix has the time for these.
MORE_CALLS = passages, pipeline, questions


def sent(call, folder):
    """For the driver's `call`."""
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    return cloudpickle.dumps(partial(as_json, call, str(folder)))


def as_json(call, folder, spark):
    """Two versions of pandas can't read each other's pickles."""
    return [frame.to_json(double_precision=12) for frame in call(spark, folder)]


def assert_alike(here, there):
    for tables in zip(here, there, strict=True):
        first, second = (pd.read_json(StringIO(text)) for text in tables)
        assert len(first) > 1
        pd.testing.assert_frame_equal(first, second, atol=1e-6)
