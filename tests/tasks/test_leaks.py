import pandas as pd
import pytest

import paraspark
from paraspark.tasks.leaks import candidates
from paraspark.tasks.leaks.wording import Words
from tests.support import ROOT, record, table

FILLER = "The committee met in the spring. Nothing was decided that day. "


@pytest.mark.parametrize(
    ("item", "text", "kind"),
    [
        ("How do I reset my PIN?", "Question: how do i reset my pin\nAnswer:", "exact"),
        ("How do I reset my PIN?", "Answer this How do I reset my PIN? Be brief", "exact"),
        ("Can I get a refund?", "Can I get a refund for my flight?", None),
        ("Yes", "Yes, but only on Mondays.", None),
        ("Yes", "yes.", "exact"),
        ("Define osmosis.", "Instruction: Define osmosis.\nResponse: It is", "exact"),
        ("Solve x - y = 4", "Solve x * y = 4", None),
        ("8 + 3 = ?", "-8 + 3 = ?", None),
        ("Write a letter to John Smith today.", "Write a letter to Peter Jones today.", "near"),
        (
            "Ask Jan whether she has fed the 16 ducks.",
            "Ask Tom whether he has fed the 16 ducks.",
            "near",
        ),
        ("What is 12 + 5?", "What is 12 - 5?", None),
        ("Send 1,500 euros to my sister.", "Please: send 20 euros to my sister.", "near"),
        ("Is there a flight to New York?", "Is there a flight to Lima? Asking.", "near"),
        ("How do I activate my card?", "How do I deactivate my card?", None),
        ("The shop is open on holidays.", "The shop is not open on holidays.", None),
        ("أريد تحويل ٥٠ ريالا إلى أخي", "اريد تحويل 70 ريالا الى اخي", "near"),
    ],
)
def test_what_the_words_tell(item, text, kind):
    found = Words(text).overlap(Words(item))
    assert (found and found.kind) == kind


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize("engine_name", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_the_sample_has_each_kind(job, tmp_path, engine_name, monkeypatch):
    monkeypatch.setattr(candidates, "PART_CHARACTERS", 200)
    out = tmp_path / "out"
    job("leaks", "--dataset=sample", f"--output={out}", f"--engine={engine_name}")
    found = table(out, "leaks")
    kinds = ["exact", "exact", "near", "reworded", "reworded", "exact"]
    assert found["leak_kind"].tolist() == kinds + [None] * 4
    assert found["is_leak"].tolist() == [True] * 6 + [False] * 4
    assert found["source_id"][:6].tolist() == list(range(6))
    assert found["source_text"][3] == "What is the longest river in Africa?"
    lines = (ROOT / "paraspark/samples/test-set.csv").read_text().splitlines()
    assert (out / "kept.csv").read_text().splitlines() == [lines[0], *lines[7:]]
    assert record(out)["leaks"] == {"exact": 3, "reworded": 2, "near": 1}


@pytest.mark.usefixtures("network")
def test_inside_documents_of_any_length():
    test = pd.Series(
        {
            "copied": "Bicycles must be stored in the cellar.",
            "run on": "the old bridge over the river was closed to heavy lorries",
            "reworded": "Tenants are not allowed to smoke on the stairs.",
            "two": "Tom has four apples and eats one of them. How many does he have left?",
            "named": "سافر خالد إلى القاهرة لزيارة عائلته",
            "clean": "The cellar floods whenever it rains.",
        }
    )
    training = pd.Series(
        {
            "long": FILLER * 20_000 + test["copied"] + " " + FILLER,
            "unpunctuated": "and so " * 300 + test["run on"] + " and so" * 300,
            "rules": FILLER * 20 + "Smoking on the stairs is forbidden for tenants. " + FILLER,
            "sums": FILLER * 20 + test["two"].replace("four", "nine").replace("Tom", "Peter"),
            "news": "سافر يوسف إلى دمشق لزيارة عائلته",
        }
    )
    found = paraspark.leaks(test, against=training)
    assert found.leaks["source_id"].tolist() == training.index.tolist()
    assert found.leaks["leak_kind"].tolist() == ["exact", "exact", "reworded", "near", "near"]
    assert found.leaks["source_text"]["copied"] == test["copied"]
    assert found.kept.index.tolist() == ["clean"]


@pytest.mark.usefixtures("network")
def test_a_shared_instruction_is_no_leak_and_hides_none():
    frame = "You are a careful assistant. Answer the following question in one short line: {}"
    own = [
        "Who wrote Hamlet?",
        "How deep is the Baltic Sea?",
        "What do pandas eat?",
        "Why is ice slippery?",
    ]
    training = [frame.format("Where do penguins live?"), "What food do pandas eat?"]
    found = paraspark.leaks(list(map(frame.format, own)), against=training).leaks
    assert found["source_id"].to_dict() == {2: 1}


@pytest.mark.usefixtures("network")
def test_short_items_in_a_frame():
    words = "Good morning", "Thank you", "Red wine", "Black cat", "Big house"
    test = [f"Translate to French.\n{own}\nLanguage: English" for own in words]
    found = paraspark.leaks(test, against=[test[0].replace(words[0], "Green tea"), test[3]]).leaks
    assert found[["leak_kind", "source_id"]].T.to_dict("list") == {3: ["exact", 1]}
    test.append("The committee met in the spring of that year. " * 3000)
    assert paraspark.leaks(test, against=test).leaks["leak_kind"].tolist() == ["exact"] * 6


@pytest.mark.usefixtures("network")
def test_answers_keys_labels_and_nothing():
    test = pd.DataFrame({"question": ["Who wrote Hamlet?"] * 2, "answer": "Shakespeare"})
    test = test.assign(task=["a", "b"], kind="x")
    training = pd.DataFrame([{"prompt": "Write a quiz.", "response": "Who wrote Hamlet?"}])
    training = training.assign(task="b", kind="x")
    found = paraspark.leaks(
        test, against=training.assign(question="?"), text="question", within="task", label="kind"
    )
    assert (found.leaks.index.tolist(), found.metrics) == ([1], {"labelled": 1, "same_label": 1})
    assert len(paraspark.leaks(test, against=[]).kept) == 2
    assert paraspark.leaks([], against=training).leaks.empty
    assert len(paraspark.leaks(test, against=training, no_classifier=True).leaks) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("network")
def test_spark_dataframes(spark):
    test = spark.createDataFrame([("Who wrote Hamlet?",), ("Why is ice slippery?",)], ["text"])
    training = spark.createDataFrame([(7, "¿Quién escribió Hamlet?")], ["id", "text"])
    found = paraspark.leaks(test, against=training, against_id="id")
    assert [(row.leak_kind, row.source_id) for row in found.leaks.collect()] == [("reworded", 7)]
    assert [row.text for row in found.kept.collect()] == ["Why is ice slippery?"]


@pytest.mark.usefixtures("network")
def test_the_report_has_each_leak_beside_its_source(job, tmp_path, browser):
    job("leaks", "--dataset=sample", f"--output={tmp_path}/out")
    browser.goto((tmp_path / "out/report.html").as_uri())
    assert "6 of 10 test rows" in browser.inner_text("body")
    row = browser.locator("tr", has_text="Sara buys")
    assert row.locator("mark").all_inner_texts() == ["Sara", "3", "Lina", "5"]
    assert not browser.problems
