from math import log

import numpy as np

from paraspark.model.packing import unpack
from paraspark.papers.word_vectors import WordVectors, sentence_vectors


def test_mean_and_tfidf_follow_the_papers_formula(spark):
    vectors = WordVectors({"a": 0, "b": 1}, np.array([[3, 0], [0, 6]], dtype=np.float32))
    rows = [("a a b", 1), ("b", 2), ("unknown", 1)]
    texts = spark.createDataFrame(rows, "text string, copies long")
    found = sentence_vectors(texts, vectors, str.split).orderBy("text").collect()
    assert [row.text for row in found] == ["a a b", "b"]
    np.testing.assert_allclose(unpack(row["mean"] for row in found), [[2, 2], [0, 6]])
    # Four documents: "a" is in one of them, "b" in three.
    expected = [[2 / 3 * log(4) * 3, 1 / 3 * log(4 / 3) * 6], [0, log(4 / 3) * 6]]
    np.testing.assert_allclose(unpack(row["tfidf"] for row in found), expected, rtol=1e-6)
