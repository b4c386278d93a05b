import os
import re
import sys

import pandas as pd
import pytest

import paraspark
from tests.support import BIN, ROOT, run

pytestmark = pytest.mark.usefixtures("encoder")


@pytest.mark.slow
def test_the_manuals_example_runs_without_activating_the_environment(tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    (example,) = re.findall(r"With Spark:\s+```python\n(.*?)```", page, re.DOTALL)
    code = f"{example}\nprint([row.is_paraphrase for row in scored.collect()])"
    elsewhere = [folder for folder in os.get_exec_path() if folder != str(BIN)]
    said = run(sys.executable, "-c", code, cwd=tmp_path, PATH=os.pathsep.join(elsewhere))
    assert said.endswith("[True, False]\n")


@pytest.mark.slow
def test_pandas_and_spark_agree_on_real_pairs(spark, data):
    """They are too many for one task."""
    sets = [pd.read_csv(data / f"stsb/stsb-{n}-dev.csv", header=None)[:300] for n in ("en", "es")]
    sets.append(pd.read_csv(data / "ans/train.csv")[:400].set_axis([0, 1, 2], axis=1))
    pairs = pd.concat(sets, ignore_index=True)[[0, 1]].set_axis(["text1", "text2"], axis=1)
    pairs = pairs[::3].reset_index(drop=True)
    here = paraspark.score(pairs, explain=True)
    there = paraspark.score(spark.createDataFrame(pairs).coalesce(3), explain=True).toPandas()
    pd.testing.assert_frame_equal(here, there, check_dtype=False, atol=1e-12)


def test_a_stream_is_sent_to_foreach_batch(spark):
    for call in (paraspark.score, paraspark.mine, paraspark.embed, paraspark.train):
        with pytest.raises(paraspark.UserError, match="foreachBatch"):
            call(spark.readStream.format("rate").load())


def test_embeddings_are_those_of_pandas(spark):
    texts = pd.DataFrame({"text": ["Hace frío.", None, "Hace frío.", "صباح الخير"]})
    there = paraspark.embed(spark.createDataFrame(texts)).collect()
    here = [
        vector if vector is None else list(vector) for vector in paraspark.embed(texts).embedding
    ]
    assert [row.embedding for row in there] == here


def test_columns_rows_and_order_are_kept(spark):
    rows = [(n, "hola", None if n == 3 else f"hola {n}", "mine") for n in range(6, 0, -1)]
    pairs = spark.createDataFrame(rows, "row int, `a.b` string, c string, status string")
    scored = paraspark.score(pairs, text1="a.b", text2="c", no_classifier=True)
    assert scored.columns[:5] == ["row", "a.b", "c", "input_status", "similarity"]
    found = scored.collect()
    assert [row[:4] for row in found] == rows
    assert [row.status for row in found] == ["ok"] * 3 + ["empty_text"] + ["ok"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": 2}, "between 0 and 1"), ({"output": "x"}, "no option output"), ({}, "a, b")],
)
def test_mistakes(spark, options, message):
    with pytest.raises(paraspark.UserError, match=message):
        paraspark.score(spark.createDataFrame([], "a string, b string"), **options)


def test_mining_keeps_the_latest_of_each_group(spark):
    texts = ["Me duele la cabeza.", "Hace frío.", "me duele la cabeza", None]
    rows = [(text, f"2024-0{n}-01") for n, text in enumerate(texts, 1)]
    corpus = spark.createDataFrame(rows, "text string, day string")
    mined = paraspark.mine(corpus, keep_by="day")
    assert [(row.row, row.representative) for row in mined.groups.collect()] == [
        *[(0, 2), (1, 1), (2, 2), (3, 3)]
    ]
    assert [row[:2] for row in mined.pairs.collect()] == [(0, 2)]
    assert mined.search["search_recall"] == 1
