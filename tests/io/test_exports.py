"""Files as survey tools, trackers, web APIs, Hugging Face and Spark's streams write them."""

import json
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import paraspark
from paraspark.core.errors import UserError
from tests.io.reading import rows
from tests.support import ROOT, table

CASES = ROOT / "tests/cases"


@pytest.fixture
def mined(job, encoder, tmp_path):
    def mined(source, *options, status=0):
        files = "--input", source, "--output", tmp_path / "out", "--overwrite"
        said = job("mine", *files, "--no-classifier", *options, status=status)
        return said if status else table(tmp_path / "out", "groups")

    return mined


@pytest.mark.parametrize("dropped", [None, 1, 2])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_surveys_further_header_rows_are_no_answers(mined, tmp_path, dropped, suffix):
    cells = pd.read_csv(CASES / "survey-three-headers.csv", header=None)
    cells = cells.drop(index=dropped or [])
    save = cells.to_csv if suffix == "csv" else cells.to_excel
    save(source := tmp_path / f"in.{suffix}", header=False, index=False)
    assert mined(source, "--text=Q2")["is_representative"].tolist() == [True, False, True, True]
    read = pd.read_csv if suffix == "csv" else pd.read_excel
    assert len(read(tmp_path / f"out/kept.{suffix}", header=None)) == len(cells) - 1


def test_a_row_that_repeats_some_names_is_data(mined, tmp_path):
    (source := tmp_path / "in.csv").write_text("text,spam,urgent,late\nHello,spam,urgent,late\n")
    assert len(mined(source)) == 1


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", ["plain", "deeper", "with others"])
def test_records_inside_an_object(mined, tmp_path, indent, shape):
    whole = json.loads((CASES / "wrapped-records.json").read_text())
    whole["tickets"][1]["subject"] = whole["tickets"][0]["subject"]

    def shaped(content):
        others = {"users": [{"id": 1, "name": "Eva"}], "description": "An export"}
        return {"plain": content, "deeper": {"data": content}, "with others": others | content}[
            shape
        ]

    (source := tmp_path / "in.json").write_text(json.dumps(shaped(whole), indent=indent))
    assert mined(source, "--id=id")["representative"].tolist() == [1, 1, 3, 4]
    del whole["tickets"][1]
    assert json.loads((tmp_path / "out/kept.json").read_text()) == shaped(whole)
    assert "duplicate_of" in (tmp_path / "out/removed.json").read_text()


def test_one_record_stays_one_and_two_lists_are_a_question(mined, tmp_path):
    record = {"text": "Hello", "comments": [{"text": "a"}, {"text": "b"}]}
    (source := tmp_path / "in.jsonl").write_text(json.dumps(record))
    assert len(mined(source)) == 1
    source = tmp_path / "in.json"
    for rows_in_it in ([{"id": 1, "text": "a"}, {"id": 2, "text": "b"}], []):
        source.write_text(json.dumps({"id": "x", "title": "An export", "data": rows_in_it}))
        assert len(mined(source, "--id=id")) == len(rows_in_it)
    (source := tmp_path / "in.json").write_text(json.dumps({"open": [record], "closed": [record]}))
    assert "several lists of records: open, closed" in mined(source, status=2)


def test_a_trackers_dates_and_long_numbers_choose_the_row(mined):
    found = mined(CASES / "jira-dates.csv", "--text=Summary", "--keep-by=Updated", "--id=Issue key")
    assert found["representative"][0] == "SHOP-12"
    found = mined(CASES / "keep-by.csv", "--id=id", "--keep-by=rank")
    assert found["representative"].tolist() == ["newer"] * 2


@pytest.mark.parametrize("write", [feather.write_feather, parquet.write_table])
@pytest.mark.parametrize("depth", ["turn", "content", "part"])
def test_chats_with_json_inside(mined, tmp_path, write, depth):
    """The types are those of `datasets`' feature Json."""

    def chat(text, picture):
        parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": picture}]
        if depth == "turn":
            call = {"role": "assistant", "tool_calls": [{"function": {"name": picture}}]}
            return list(map(json.dumps, [{"role": "user", "content": text}, call]))
        content = json.dumps(parts) if depth == "content" else list(map(json.dumps, parts))
        return [{"role": "user", "content": content}]

    def kind(leaf):
        content = leaf if depth == "content" else pa.list_(leaf)
        return pa.list_(
            leaf if depth == "turn" else pa.struct({"role": pa.string(), "content": content})
        )

    chats = [chat("What is this?", "1.png"), chat("what is this?", "1.png")]
    chats += [chat("What is this?", "2.png"), chat("Is it raining?", "1.png")]
    values = pa.array(chats, kind(pa.string())).cast(kind(pa.json_()))
    source = tmp_path / ("in.arrow" if write is feather.write_feather else "in.parquet")
    write(pa.table({"messages": values}), source)
    assert mined(source)["representative"].tolist() == [0, 0, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["parquet", "json"])
def test_a_streams_folder_is_read_by_its_log(read, spark, tmp_path, kind):
    session, folder = spark.newSession(), tmp_path / "my stream"
    session.conf.set("spark.sql.streaming.fileSink.log.compactInterval", 2)
    (incoming := tmp_path / "incoming").mkdir()
    for number in range(3):
        (incoming / f"{number}.txt").write_text(f"text {number}")
    texts = session.readStream.option("maxFilesPerTrigger", 1).text(str(incoming))
    stream = texts.selectExpr("value", "'a b' day").writeStream.format(kind).partitionBy("day")
    stream = stream.option("checkpointLocation", str(tmp_path / "state")).trigger(availableNow=True)
    stream.start(str(folder)).awaitTermination()
    part = next(folder.glob("day=*/part-*"))
    shutil.copy(part, part.with_name(f"part-retried.{kind}"))
    folder = folder.rename(tmp_path / "moved")
    for given in (folder, f"{folder}/*/part-*", folder / "day=a b"):
        assert sorted(row[1] for row in rows(read(given))) == ["text 0", "text 1", "text 2"]


@pytest.mark.usefixtures("encoder")
def test_bytes_are_no_text_but_may_be_ids(mined, tmp_path):
    raw = ["نعم".encode("cp1256"), "كلا".encode("cp1256")]
    for call in (
        lambda: paraspark.score(pd.DataFrame([raw], columns=["text1", "text2"])),
        lambda: paraspark.mine(pd.DataFrame({"text": [b"plain", "mixed", None]})),
        lambda: paraspark.embed(pd.DataFrame({"text": raw})),
    ):
        with pytest.raises(UserError, match="holds bytes, not text"):
            call()
    frame = pd.DataFrame({"id": raw, "text": ["Hello", "Hello"]})
    assert len(paraspark.mine(frame, id="id", within="id", no_classifier=True).kept) == 2
    assert paraspark.score([("a \udcc7", "a \udcc8")], no_classifier=True)["edit"][0] != "identical"
    parquet.write_table(pa.table({"text": raw}), source := tmp_path / "in.parquet")
    assert "holds bytes" in mined(source, status=2)
    parquet.write_table(pa.table({"text": ["نعم".encode()] * 2}), source)
    assert mined(source)["representative"].tolist() == [0, 0]
