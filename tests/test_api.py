import re

import pytest

import paraspark
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("encoder")


def test_the_readmes_example(spark):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    exec(example, scope := {})
    assert [row.is_paraphrase for row in scope["scored"].collect()] == [True, False]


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
