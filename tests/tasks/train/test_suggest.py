import pandas as pd
import pytest

import paraspark
from paraspark.io.spreadsheet import Suggestion
from paraspark.run.datasets import SAMPLES
from tests.support import record, run, table, write_csv

pytestmark = pytest.mark.usefixtures("network")


def sheet(output):
    return pd.read_csv(output / "suggestions.csv", dtype=str, keep_default_na=False)


def test_only_distinct_pairs_without_a_label_are_suggested(job, tmp_path):
    rows = [
        ("a", "The shop is open", "The shop has opened", "yes"),
        ("b", "The shop has opened", "The shop is open", ""),
        ("c", "-5 degrees today", "It is cold today", ""),
        ("d", "Call me later", "Phone me later", ""),
        ("e", "Phone me later", "Call me later", ""),
        ("f", "Same text", "Same text", ""),
        ("g", "", "Nothing beside it", ""),
        ("h", "word " * 1001, "Too long to read", ""),
        ("j", "'- quoted", "In quotes", ""),
        ("i", "=1+1 is two", "One and one make two", ""),
    ]
    source = write_csv(tmp_path / "in.csv", ("key", "text1", "text2", "label"), *rows)
    earlier = write_csv(
        tmp_path / "labels.csv",
        ("text1", "text2", "label", "chosen_by"),
        ("It is cold today", "'-5 degrees today", "no", "doubt"),
        ("'=1+1 is two", "One and one make two", "", "random"),
        Suggestion("'- quoted", "In quotes", "yes", "doubt", None, None).cells()[:4],
    )
    arguments = "suggest", "--input", source, "--id=key", "--effort=fast", "--labelled", earlier
    assert "only 2 can be suggested" in job(*arguments, "--output", tmp_path / "out")
    suggested = sheet(tmp_path / "out").sort_values("id1")
    assert list(suggested.id1) == ["d", "i"]
    assert (list(suggested.text1), set(suggested.label)) == (
        ["Call me later", "'=1+1 is two"],
        {""},
    )
    assert set(table(tmp_path / "out").text1) == {"Call me later", "=1+1 is two"}


def test_mistakes_name_their_cause(job, tmp_path):
    output = "--output", tmp_path / "out"
    source = write_csv(tmp_path / "in.csv", ("left", "right"), ("one text", "another text"))
    assert "For pairs, name --text1" in job("suggest", "--input", source, *output, status=2)
    labelled = "--input", SAMPLES / "spanish.csv", "--effort=fast"
    assert "none can be suggested" in job("suggest", *labelled, *output, status=2)


def test_the_printed_command_keeps_what_training_needs(job, fetched, tmp_path, capsys):
    job(
        "suggest",
        "--dataset=sample",
        "--count=5",
        "--models",
        fetched,
        "--mask",
        "--output",
        tmp_path,
    )
    command = f"paraspark train --input labels.csv --output trained --mask --models {fetched}"
    assert command in capsys.readouterr().out


def test_python_draws_new_pairs_each_round_and_train_takes_them():
    pairs = pd.read_csv(SAMPLES / "spanish.csv")
    unlabelled, known = pairs.drop(columns="label"), pairs.set_index(["text1", "text2"]).label
    first = paraspark.suggest(unlabelled, count=30)
    assert list(first.text1) == list(pairs.text1[first.id1.astype(int)])
    first["label"] = known[list(zip(first.text1, first.text2, strict=True))].to_numpy()
    second = paraspark.suggest(unlabelled, count=30, labelled=first)
    assert len({*first.id1, *second.id1}) == 60
    trained = paraspark.train(pd.concat([first, second]), effort="fast")
    assert trained.pairs.fold.notna().sum() == 30


@pytest.mark.slow
def test_a_corpus_gives_the_pairs_that_mine_would_weigh(tmp_path):
    options = "--dataset=sample", "--count=10", "--effort=fast", "--output", tmp_path
    run("spark-submit", "jobs/suggest.py", *options)
    texts, suggested = (SAMPLES / "corpus.txt").read_text().splitlines(), sheet(tmp_path)
    assert list(suggested.text2) == [texts[int(row)] for row in suggested.id2]
    assert dict(suggested.chosen_by.value_counts()) == {"random": 10}
    assert record(tmp_path)["rows"]["in"] == len(texts)
