"""Folders and formats, as other programs write them."""

import json
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from paraspark.core.errors import UserError
from paraspark.io.columns import pair_columns, text_column
from tests.io.reading import rows, texts

CHAT = [{"role": "user", "content": "uno"}, {"role": "assistant", "content": "x"}]


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif path.suffix == ".csv":
        pd.DataFrame(records).to_csv(path, index=False)
    else:
        path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "csv"])
def test_partition_values_stay_apart(read, tmp_path, ending):
    for store in ("007", "7", "7-a%2Fb"):
        save(tmp_path / f"in/day=1/store={store}/a.{ending}", [{"comment": store}])
    for given in ("in", f"in/day=*/*/*.{ending}"):
        table = read(tmp_path / given)
        assert list(table.names.values()) == ["comment", "day", "store"]
        found = {row[1:] for row in rows(table)}
        assert found == {("007", 1, "007"), ("7", 1, "7"), ("7-a%2Fb", 1, "7-a/b")}


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_only_a_needed_column_must_be_in_every_file(read, tmp_path, ending):
    save(tmp_path / f"in/a.{ending}", [{"text1": "a", "text2": "b", "note": "c"}])
    save(tmp_path / f"in/b.{ending}", [{"TEXT1": "d", "text2": "e", "id": 1}])
    table = read(tmp_path / "in")
    assert texts(table, pair_columns(table, None, None)[0]) == ["a", "d"]
    with pytest.raises(UserError, match=rf'a\.{ending} has no column "id"'):
        table.column("id", option="--id")
    save(tmp_path / f"in/c.{ending}", [{"text1": "f", "other": "g"}])
    with pytest.raises(UserError, match=rf'c\.{ending} has no column "text2"'):
        pair_columns(read(tmp_path / "in"), None, None)


def test_types_of_files_are_widened_or_refused_by_name(read, tmp_path):
    save(tmp_path / "in/a.parquet", [{"text": "a", "n": 1}])
    save(tmp_path / "in/b.parquet", [{"text": None, "n": 0.5}])
    assert rows(read(tmp_path / "in")) == [(0, "a", 1.0), (1, None, 0.5)]
    save(tmp_path / "in/c.parquet", [{"text": "c", "n": 2**53 + 1}])
    with pytest.raises(UserError, match=r"c\.parquet has a value"):
        read(tmp_path / "in")
    for other in ({"text": b"c"}, {"n": Decimal("0.1")}):
        save(tmp_path / "in/c.parquet", [other])
        with pytest.raises(UserError, match="must agree"):
            read(tmp_path / "in")
    save(tmp_path / "in/c.parquet", [{"text": 7, "n": 1}])
    with pytest.raises(UserError, match=r'"text" is "int64" in .*c\.parquet'):
        read(tmp_path / "in")


@pytest.mark.parametrize(
    ("lake", "mark"),
    [
        ("Delta", "_delta_log/_last_checkpoint"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/00001-abc.metadata.json"),
    ],
)
def test_a_lake_table_is_never_read_as_plain_parquet(read, tmp_path, lake, mark):
    save(tmp_path / "lake/t/data/day=1/a.parquet", [{"text": "deleted"}])
    save(tmp_path / "lake/t" / mark, [{}])
    for given in ("", "t", "t/data/day=1", "t/*/*/*.parquet", "t/data/day=1/a.parquet"):
        with pytest.raises(UserError, match=f"lake/t is a table of {lake}"):
            read(tmp_path / "lake" / given)


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_nested_texts_and_chats(read, write, tmp_path, ending):
    records = [{"doc": {"n": 1, "text": "dos", "chat": CHAT}, "messages": CHAT, "tags": ["a"]}]
    table = read(save(tmp_path / f"a.{ending}", records), needed=("doc.text", "doc.chat"))
    for name, text in ((None, "uno"), ("2", "uno"), ("doc.text", "dos"), ("doc.chat", "uno")):
        assert texts(table, text_column(table, name)) == [text]
    with pytest.raises(UserError, match=r"fields are: .*doc\.n, doc\.text\b.*--text doc\.text$"):
        text_column(table, "doc")
    with pytest.raises(UserError, match="holds nested values"):
        text_column(table, "tags")
    written = json.loads((write(table, "jsonl") / "part-00000.jsonl").read_text())
    assert written == records[0] | {"row": 0}


def test_keys_that_meet_in_a_row_stay_apart(read, tmp_path):
    table = read(save(tmp_path / "a.jsonl", [{"id": 1}, {"_id": "x"}, {"id": 3, "_id": "y"}]))
    assert rows(table) == [(0, 1, None), (1, None, "x"), (2, 3, "y")]


def test_a_needed_field_must_be_in_every_file(read, tmp_path):
    save(tmp_path / "in/a.parquet", [{"doc": {"text": "uno"}}])
    pd.DataFrame().to_parquet(tmp_path / "in/empty.parquet")
    assert len(rows(read(tmp_path / "in"))) == 1
    save(tmp_path / "in/b.parquet", [{"doc": {"body": "dos"}}])
    with pytest.raises(UserError, match=r'b\.parquet has no column "doc\.text"'):
        text_column(read(tmp_path / "in", needed=("doc.text",)), "doc.text")


def test_json_inside_a_column_is_never_compared_raw(read, tmp_path):
    stored = {"messages": json.dumps(CHAT), "doc": '{"text": "dos"}'}
    typed = {name: pa.array([text], pa.json_()) for name, text in stored.items()}
    pq.write_table(pa.table(typed), tmp_path / "a.parquet")
    table = read(tmp_path / "a.parquet", needed=("doc.text",))
    assert [texts(table, text_column(table, n)) for n in (None, "doc.text")] == [["uno"], ["dos"]]
    assert "nested values" in advice(table, lambda table: text_column(table, "doc"))
    assert "saved as text" in advice(
        read(save(tmp_path / "a.csv", [{"messages": CHAT}]), header_row=1)
    )


def test_arrow_files_and_a_saved_hugging_face_data_set(read, tmp_path):
    stored = pa.table({"text": ["uno", "dos"]})
    feather.write_feather(stored, tmp_path / "a.feather", chunksize=1)
    for split in ("train", "test"):
        (folder := tmp_path / "set" / split).mkdir(parents=True)
        for name in ("data-00000-of-00001.arrow", "cache-1a2b.arrow"):
            with pa.ipc.new_stream(folder / name, stored.schema) as file:
                file.write(stored)
        save(folder / "state.json", [{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}])
        save(folder / "dataset_info.json", [{"features": {}}])
    save(tmp_path / "set/dataset_dict.json", [{"splits": ["train", "test"]}])
    for given in ("a.feather", "set/train"):
        assert rows(read(tmp_path / given)) == [(0, "uno"), (1, "dos")]
    with pytest.raises(UserError, match=r"splits train, test\. .*set/train"):
        read(tmp_path / "set")
    (tmp_path / "a.feather").write_bytes((tmp_path / "a.feather").read_bytes()[:-30])
    with pytest.raises(UserError, match="not a whole Arrow file"):
        read(tmp_path / "a.feather")


@pytest.mark.parametrize("options", [{}, {"sep": "\t"}, {"escape": '"'}])
def test_csv_as_spark_writes_it(read, spark, tmp_path, options):
    given = [('say "hi", go', "C:\\dir\\"), ('27"', 'a\\"b,\nc\\'), ("a\\b,\tc", '"')]
    frame = spark.createDataFrame(given, "text1 string, text2 string").coalesce(1)
    frame.write.csv(str(tmp_path / "in"), header=True, **options)
    assert [row[1:] for row in rows(read(tmp_path / "in"))] == given


def test_the_format_can_be_named(read, tmp_path):
    for name in ("in/000", "in/001.dat", "one.csv"):
        save(tmp_path / "draft", [{"text": "uno"}]).rename(save(tmp_path / name, [{}]))
    (tmp_path / "in/README.md").write_text("Notes")
    with pytest.raises(UserError, match="--input-format"):
        read(tmp_path / "in")
    assert rows(read(tmp_path / "in", "jsonl")) == [(0, "uno"), (1, "uno")]
    assert rows(read(tmp_path / "one.csv", "json")) == [(0, "uno")]
    pd.DataFrame({"text": ["uno"]}).to_excel(tmp_path / "a.xlsx", index=False)
    for name, kind in ((tmp_path / "a.xlsx", "xlsx"), (tmp_path / "a.parquet", "parquet")):
        save(tmp_path / "a.parquet", [{"text": "uno"}])
        assert rows(read(name.rename(tmp_path / "download"), kind)) == [(0, "uno")]


def advice(table, choose=lambda table: text_column(table, None)):
    with pytest.raises(UserError) as error:
        choose(table)
    return str(error.value)


def test_advice_fits_the_input_and_the_options(read, tmp_path):
    text = (
        "id,seen,La queja,kind,reply\n7,2026-03-01 12:00,No llega mi pedido,A b,Ya va en camino\n"
    )
    said = advice(read(text), lambda table: pair_columns(table, None, None))
    assert said.endswith("--text1 'La queja' --text2 reply")
    assert "--no-header" in said
    said = advice(read("7,No llega mi pedido\n", header=False))
    assert said.endswith("--text column_2")
    assert "--no-header" not in said
    said = advice(read(save(tmp_path / "a.parquet", [{"id": 1, "doc": {"n": "en", "text": "a"}}])))
    assert said.endswith("--text doc.text")
    assert "--no-header" not in said
    assert 'Is --delimiter ";" right?' in advice(read("id,text\n1,a\n", delimiter=";"))
    whole = save(tmp_path / "a.json", [{"text": {"0": "uno", "1": "dos"}}])
    assert 'orient="records"' in (said := advice(read(whole)))
    assert "--text text.0" not in said
    (tmp_path / "a.json").write_text("id,text\n1,a\n")
    assert "--input-format" in advice(tmp_path / "a.json", read)
