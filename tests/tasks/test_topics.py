from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import paraspark
from paraspark.engine.search.neighbours import Points
from paraspark.model.packing import pack
from paraspark.run.datasets import SAMPLES
from paraspark.tasks.topics import linking
from tests.support import blobs, record, table

QUESTIONS = pd.read_csv(SAMPLES / "questions.csv")


@given(st.integers(2, 120), st.sampled_from([0.1, 0.3, 0.6]))
def test_the_linkage_is_scipys(count, cut):
    vectors = blobs(count).astype(float)
    expected = fcluster(linkage(vectors, "average", "cosine"), 1 - cut, "distance")
    found = linking.average_linkage(vectors, np.ones(count, np.int64), cut)
    assert adjusted_rand_score(expected, found) == 1


def test_groups_are_found_across_cells_and_never_across_scopes(engine, monkeypatch):
    monkeypatch.setattr(linking, "LARGEST_CELL", 60)
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(12), [150, *[20] * 11])
    vectors = np.eye(64)[truth] + random.normal(0, 0.08, (len(truth), 64))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = pd.DataFrame({"id": range(len(truth)), "vector": list(map(pack, vectors))})
    rows["scope"] = np.where((truth == 1) & (rows["id"] % 2 == 0), 7, 0)
    uploaded = engine.upload(rows, {"id": "bigint", "scope": "bigint", "vector": "binary"})
    found, _ = linking.linked(engine, Points(uploaded, rows["scope"]), 0.3, seed=0)
    assert adjusted_rand_score(truth + 100 * rows["scope"], found) == 1


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("engine_name", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_the_sample_is_ranked(job, tmp_path, engine_name):
    out = tmp_path / "out"
    job("topics", "--dataset=sample", "--date=date", f"--output={out}", f"--engine={engine_name}")
    topics, rows = table(out, "topics"), table(out, "rows")
    assert topics["topic"].tolist() == list(range(len(topics)))
    assert topics["size"].tolist() == rows["topic"].value_counts().tolist()
    topic_of = dict(zip(rows["question"], rows["topic"], strict=True))
    assert topic_of["Where is my parcel?"] == topic_of["¿Dónde está mi pedido?"] == 0
    assert topic_of["I forgot my password."] == topic_of["نسيت كلمة المرور."] == 1
    assert pd.isna(topic_of["Are you hiring?"])
    assert topics["size"][1] == 10  # With its copy.
    assert [own[0] for own in topics["examples"]] == topics["title"].tolist()
    assert all(title[0].isupper() for title in topics["title"])
    assert topics.dropna()["title"].tolist() == ["The app crashes when I open it."]
    assert table(out, "weeks").groupby("topic")["size"].sum().tolist() == topics["size"].tolist()
    assert record(out)["topics"]["topics"] == len(topics)
    assert paraspark.topics(QUESTIONS).topics["title"].tolist() == topics["title"].tolist()


@pytest.mark.usefixtures("network")
def test_a_form_around_the_questions_changes_nothing():
    form = "**Describe your problem**\n{}\n**Browser**\nChrome on Windows"
    plain, wrapped = (
        paraspark.topics(QUESTIONS["question"].map(own.format)).rows["topic"]
        for own in ("{}", form)
    )
    assert wrapped.tolist() == plain.tolist()
    system = {"role": "system", "content": "You help the customers of Acme with their parcels."}
    chats = [[system, {"role": "user", "content": text}] for text in QUESTIONS["question"]]
    assert paraspark.topics(pd.DataFrame({"messages": chats})).rows["topic"].equals(plain)


@pytest.mark.usefixtures("network")
def test_keys_labels_and_nothing():
    texts = ["Where is my parcel?"] * 3 + ["Where is my package?", "", "Are you hiring?"]
    rows = pd.DataFrame({"text": texts, "shop": list("abbaaa"), "kind": list("xxxxyy")})
    found = paraspark.topics(rows, within="shop", label="kind")
    assert found.rows["topic"].tolist() == [0, 1, 1, 0, pd.NA, pd.NA]
    assert found.topics["within"].tolist() == ["a", "b"]
    assert found.metrics == {"labelled": 6, "precision": 1, "recall": 2 / 3, "f1": 0.8}
    assert paraspark.topics([]).topics.empty
    assert paraspark.topics(["Hello there", "48213", "99120", "?", "👍"]).rows["topic"].isna().all()


@pytest.mark.usefixtures("network")
def test_trends_go_by_the_share_of_all_rows():
    weeks = {
        "Where is my parcel?": [40] * 7 + [80],
        "I forgot my password.": [2] * 6 + [20, 40],
        "The app crashes.": [0] * 6 + [5, 10],
    }
    rows = [
        (text, f"{date(2026, 1, 5) + timedelta(weeks=week, days=n % 7):%d/%m/%Y}")
        for text, counts in weeks.items()
        for week, count in enumerate(counts)
        for n in range(count)
    ]
    found = paraspark.topics(pd.DataFrame(rows, columns=["text", "day"]), date="day")
    assert found.topics["trend"].tolist() == [None, "growing", "new"]
    assert found.weeks.query("topic == 1")["size"].tolist() == weeks["I forgot my password."]
    assert found.weeks["week"].min() == date(2026, 1, 5)


@pytest.mark.slow
@pytest.mark.usefixtures("network")
def test_a_spark_dataframe(spark):
    found = paraspark.topics(spark.createDataFrame(QUESTIONS), date="date")
    sizes = [row["size"] for row in found.topics.collect()]
    assert sizes == paraspark.topics(QUESTIONS).topics["size"].tolist()
    assert found.rows.where("topic = 0").count() == sizes[0]


@pytest.mark.usefixtures("network")
def test_a_bar_opens_into_examples(job, tmp_path, browser):
    attack = "<img src=x onerror=alert(1)> where is my parcel"
    pd.concat([QUESTIONS, pd.DataFrame({"question": [attack] * 2})]).to_csv(tmp_path / "in.csv")
    job("topics", f"--input={tmp_path}/in.csv", "--date=date", f"--output={tmp_path}/out")
    browser.goto((tmp_path / "out/report.html").as_uri())
    first = browser.locator(".bars > details").first
    assert not first.locator("li").first.is_visible()
    first.locator("summary").click()
    examples = table(tmp_path / "out", "topics")["examples"][0]
    assert first.locator("li").all_inner_texts() == list(examples)
    assert first.locator(".weeks span").count() == 6
    assert browser.inner_text(".tag") == "new"
    assert not browser.problems
