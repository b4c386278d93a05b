import pandas as pd
import pytest

import paraspark
from paraspark.run.datasets import SAMPLES
from tests.support import record, table, write_csv

pytestmark = pytest.mark.usefixtures("network")

FAQ = pd.DataFrame(
    [
        ("pw", "How do I reset my password?", "Use the link."),
        ("pw", "I forgot my password.", "Use the link."),
        ("ship", "How do I track my order?", "Open My orders."),
        ("refund", "How do I get a refund?", "Send it back."),
        ("stop", "How do I cancel my subscription?", "Open Settings."),
    ],
    columns=["id", "question", "answer.v2"],
)
ASKED = pd.DataFrame(
    [
        ("I can't remember my password", "pw"),
        ("Quiero un reembolso.", "refund"),
        ("أريد إلغاء اشتراكي.", "stop"),
        ("How do I track my order?", "ship"),
        ("Is it going to rain tomorrow?", None),
        (None, None),
    ],
    columns=["question", "entry"],
)


@pytest.mark.parametrize("engine_name", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_each_question_gets_its_entry_or_none(job, tmp_path, engine_name):
    FAQ.to_csv(tmp_path / "faq.csv", index=False)
    out = tmp_path / "out"
    files = f"--input={tmp_path}/in.csv", f"--against={tmp_path}/faq.csv", f"--output={out}"
    ASKED[:5].to_csv(tmp_path / "in.csv", index=False)
    job("match", *files, "--against-id=id", "--label=entry", f"--engine={engine_name}")
    found = table(out, "matches")
    assert found["is_match"].tolist() == [True] * 4 + [False]
    assert found["match_id"][:4].tolist() == ["pw", "refund", "stop", "ship"]
    assert found["match_answer.v2"][1] == "Send it back."
    assert found["match_probability"][3] == 1
    # The best entry is given even where it is no match, and the runner-up is another entry.
    assert found["match_id"].notna().all()
    assert (found["match_id"] != found["runner_up_id"]).all()
    assert (found["match_probability"] >= found["runner_up_probability"]).all()
    assert record(out, "metrics") == {"right": 4, "wrong": 0, "answerable": 4}
    in_python = paraspark.match(ASKED, against=FAQ, against_id="id")[:5]
    assert in_python["match_probability"].tolist() == found["match_probability"].tolist()


def test_the_index_has_the_ids_and_a_result_is_the_same_alone():
    faq = FAQ.set_index("id")
    found = paraspark.match(ASKED.set_axis(list("abcdef")), against=faq, label="entry")
    assert found.attrs["metrics"]["right"] == 4
    assert found.loc["a", "match_id"] == "pw" != found.loc["a", "runner_up_id"]
    assert found.loc["f", ["status", "is_match"]].tolist() == ["empty_text", False]
    assert found.loc["f", ["match_id", "match_question"]].isna().all()
    alone = paraspark.match(ASKED[1:2], against=faq)
    assert alone["match_probability"][1] == found["match_probability"]["b"]


def test_many_examples_of_one_entry_leave_room_for_a_runner_up():
    many = [f"I forgot my password, ticket {letter * 2}" for letter in "abcdefghijkl"]
    faq = pd.Series([*many, "Where is my order?"], ["pw"] * 12 + ["ship"])
    found = paraspark.match(["I forgot the password"], against=faq)
    assert found[["match_id", "runner_up_id"]].to_numpy().tolist() == [["pw", "ship"]]


def test_keys_and_short_lists():
    asked = pd.DataFrame({"text": ["I want my money back."] * 3, "shop": ["a", "b", "c"]})
    faq = pd.DataFrame({"text": ["How do I get a refund?", "Are you hiring?"], "shop": ["a", "b"]})
    found = paraspark.match(asked, against=faq, within="shop")
    assert found["is_match"].tolist() == [True, False, False]
    assert found["match_id"].tolist() == [0, 1, pd.NA]
    assert found["runner_up_id"].isna().all()
    assert not paraspark.match(asked, against=[])["is_match"].any()
    assert paraspark.match([], against=faq).empty


def test_a_model_without_the_request_goes_by_the_vectors():
    found = paraspark.match(ASKED, against=FAQ, against_id="id", no_classifier=True)
    assert found["match_id"][:4].tolist() == ["pw", "refund", "stop", "ship"]
    assert found["is_match"][[0, 3, 4]].tolist() == [True, True, False]


def test_an_entrys_nested_values_and_clashing_names(job, tmp_path):
    FAQ.assign(tags=[["a", "b"]] * 5, probability=1).to_parquet(tmp_path / "faq.parquet")
    source = write_csv(tmp_path / "in.csv", ["question"], [FAQ["question"][2]])
    files = f"--input={source}", f"--against={tmp_path}/faq.parquet", f"--output={tmp_path}/out"
    job("match", *files, "--no-classifier")
    names = ["match_id", "match_input_id", "match_input_probability", "match_tags"]
    assert table(tmp_path / "out", "matches")[names].to_numpy().tolist() == [
        [2, "ship", 1, '["a", "b"]']
    ]


def test_mistakes_are_named(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ["id", "text"], ["a", "Hello there"], ["", "Bye now"])
    files = f"--input={source}", f"--output={tmp_path}/out"
    assert "needs two tables" in job("match", *files, status=2)
    said = job("match", *files, f"--against={source}", "--against-id=id", status=2)
    assert "Data row 2" in said


@pytest.mark.slow
def test_spark_dataframes(spark):
    frames = [spark.createDataFrame(own.dropna()) for own in (ASKED, FAQ)]
    found = paraspark.match(frames[0], against=frames[1], against_id="id").toPandas()
    assert found["match_id"].tolist() == found["entry"].tolist()
    assert found["match_answer.v2"][0] == "Use the link."


def test_the_samples_report_shows_what_the_list_lacks(job, tmp_path, browser):
    job("match", "--dataset=sample", f"--output={tmp_path}/out")
    found = table(tmp_path / "out", "matches")
    assert len(found) == len(pd.read_csv(SAMPLES / "questions.csv"))
    browser.goto((tmp_path / "out/report.html").as_uri())
    assert f"{found['is_match'].sum()} of {len(found)} questions" in browser.inner_text("body")
    assert "crashes" in browser.inner_text(".bars")
    assert browser.locator("h2").all_inner_texts()[2:4] == ["Entries by use", "Doubtful matches"]
    assert not browser.problems
