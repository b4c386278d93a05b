"""Delta Lake and the catalog."""

import datetime as dt
import json
import random

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

from paraspark.core.errors import UserError
from paraspark.io import delta
from tests.io.arrow_values import SPARKS, exact, table_of
from tests.io.reading import rows
from tests.support import record, snapshot, table, write_csv

PAIRS = [(n, f"Order {n} has shipped.", "Your order has shipped.") for n in range(4)]
NAMES = "id", "text1", "text2"


def scanned(folder):
    return pa.table(DeltaTable(folder).scan())


@pytest.mark.parametrize("vectors", ["false", "true"])
def test_deleted_and_replaced_rows_are_gone(read, tmp_path, vectors):
    folder, settings = tmp_path / "my table", {"delta.enableDeletionVectors": vectors}
    for day in (1, 2, 3):
        given = pa.table({"text": [f"a{day}", f"b{day}"], "day": [dt.date(2026, 1, day)] * 2})
        write_deltalake(folder, given, mode="append", partition_by="day", configuration=settings)
    DeltaTable(folder).delete("text in ('a1', 'b3')")
    DeltaTable(folder).update({"text": "'new'"}, predicate="text = 'a2'")
    found = rows(read(folder))
    assert sorted((text, day.day) for _, text, day in found) == [
        *(("a3", 3), ("b1", 1), ("b2", 2), ("new", 2))
    ]
    assert rows(read(folder)) == found
    with pytest.raises(UserError, match="Name that folder itself"):
        read(folder / "day=2026-01-01")


@pytest.mark.parametrize("feature", ["typeWidening", "typeWidening-preview"])
def test_widened_types(read, tmp_path, feature):
    """deltalake can't widen, so the commit is written as Delta's protocol describes it."""
    folder, before = tmp_path / "t", {"n": pa.int32(), "x": pa.float32(), "d": pa.date32()}
    values = {"n": [7], "x": [0.5], "d": [dt.date(2026, 1, 2)]}
    write_deltalake(folder, pa.table(values, pa.schema(before)))
    log = (folder / f"_delta_log/{0:020}.json").read_text().splitlines()
    about = next(action for action in map(json.loads, log) if "metaData" in action)
    schema = json.loads(about["metaData"]["schemaString"])
    for field, kind in zip(schema["fields"], ("long", "double", "timestamp_ntz"), strict=True):
        field["metadata"] = {"delta.typeChanges": [{"fromType": field["type"], "toType": kind}]}
        field["type"] = kind
    about["metaData"]["schemaString"] = json.dumps(schema)
    about["metaData"]["configuration"] = {"delta.enableTypeWidening": "true"}
    protocol = dict.fromkeys(("readerFeatures", "writerFeatures"), (feature, "timestampNtz"))
    protocol |= {"minReaderVersion": 3, "minWriterVersion": 7}
    actions = map(json.dumps, [{"protocol": protocol}, about])
    (folder / f"_delta_log/{1:020}.json").write_text("\n".join(actions))
    stored = snapshot(folder)
    assert rows(read(folder)) == [(0, 7, 0.5, dt.datetime.fromisoformat("2026-01-02"))]
    assert snapshot(folder) == stored


@pytest.mark.parametrize("name", ["100%", "a%20b", "a%2Fb #1"])
def test_percent_signs_in_paths(read, tmp_path, name):
    write_deltalake(tmp_path / "t", pa.table({"text": ["a"], "p": [name]}), partition_by="p")
    assert rows(read((tmp_path / "t").rename(tmp_path / name))) == [(0, "a", name)]


@pytest.mark.parametrize("nullable", [True, False])
@pytest.mark.parametrize("settings", [{}, {"delta.columnMapping.mode": "name"}])
def test_lists_of_structs(read, write, tmp_path, nullable, settings):
    turn = pa.struct([pa.field("role", pa.string(), nullable), ("tags", pa.list_(pa.string()))])
    values = [[{"role": "user", "tags": ["a"]}, None], [], None, [{"role": "", "tags": None}]]
    given = pa.table({"n": range(4), "m": pa.array(values, pa.list_(turn))})
    write_deltalake(tmp_path / "t", given, configuration=settings)
    DeltaTable(tmp_path / "t").create_checkpoint()
    for kind in ("parquet", "delta"):
        folder = write(read(tmp_path / "t"), kind)
        found = scanned(folder) if kind == "delta" else parquet.read_table(folder)
        assert found["m"].to_pylist() == values


def test_a_broken_table_is_named(read, tmp_path):
    write_deltalake(tmp_path / "t", pa.table({"text": ["a"]}))
    next((tmp_path / "t").glob("*.parquet")).unlink()
    with pytest.raises(UserError, match=r"Delta table .*/t can't be read"):
        read(tmp_path / "t")


def test_values_come_out_of_delta_as_they_went_in(read, write, tmp_path):
    from pyarrow import feather

    more = [pa.uint64(), pa.timestamp("ms", "Europe/Madrid")]
    given = table_of([*SPARKS, *more], random.Random(0), 20)
    feather.write_feather(given, tmp_path / "in.arrow")
    found = scanned(write(read(tmp_path / "in.arrow"), "delta"))
    assert found["row"].to_pylist() == list(range(20))
    for name in given.schema.names:
        assert list(map(exact, found[name])) == list(map(exact, given[name])), name


@pytest.mark.usefixtures("encoder")
def test_delta_in_and_out_and_then_replaced(job, tmp_path):
    write_deltalake(source := tmp_path / "in", pa.table(list(zip(*PAIRS, strict=True)), NAMES))
    arguments = "score", "--no-classifier", "--input", source, "--output", (out := tmp_path / "out")
    again = "--skip-finished", "--overwrite"
    job(*arguments, "--output-format=delta")
    assert scanned(out / "pairs")["id"].to_pylist() == [0, 1, 2, 3]
    assert "finished already" in job(*arguments, *again, "--output-format=delta")
    DeltaTable(source).delete("id = 1")
    job(*arguments, *again)
    assert list(table(out).id) == [0, 2, 3]
    assert not (out / "pairs/_delta_log").exists()


def test_what_delta_cannot_hold_or_do_stops_the_job_first(job, tmp_path, monkeypatch):
    given = pa.table({"text1": ["a"], "text2": ["b"], "at": [dt.time(9)]})
    parquet.write_table(given, source := tmp_path / "in.parquet")
    arguments = "score", "--output", tmp_path / "out", "--output-format=delta", "--input"
    assert 'can\'t hold the time64[us] values of "at"' in job(*arguments, source, status=2)
    monkeypatch.setattr(delta, "find_spec", lambda _: None)
    source = write_csv(tmp_path / "in.csv", NAMES, *PAIRS)
    assert "paraspark[delta]" in job(*arguments, source, status=2)


@pytest.mark.usefixtures("encoder")
def test_a_catalog_table_is_read_and_a_change_in_it_is_noticed(job, spark, tmp_path):
    def insert(rows):
        frame = spark.createDataFrame(rows, NAMES).coalesce(1)
        frame.write.saveAsTable("test_pairs", mode="append", path=f"{tmp_path}/my table")

    insert(PAIRS[:3])
    arguments = "score", "--no-classifier", "--skip-finished", "--output", tmp_path / "out"
    job(*arguments, "--input", "table:default.test_pairs")
    assert list(table(tmp_path / "out").id) == [0, 1, 2]
    assert record(tmp_path / "out")["reading"]["format"] == "table"
    assert "finished already" in job(*arguments, "--input", "table:default.test_pairs")
    insert(PAIRS[3:])
    assert "other input" in job(*arguments, "--input", "table:default.test_pairs", status=2)
    spark.sql("CREATE TEMP VIEW test_broken AS SELECT raise_error('no') text1, 'a' text2")
    assert "can't be read" in job(*arguments, "--input", "table:test_broken", status=2)
    assert "no such table" in job(*arguments, "--input", "table:nope", status=2)
    assert "can't be read" in job(*arguments, "--input", "table:a; drop table b", status=2)
