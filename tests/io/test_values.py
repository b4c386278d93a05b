"""Every input value comes out as it went in."""

import datetime as dt
import json
import random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from paraspark.io import staging
from tests.io.arrow_values import OTHERS, SPARKS, exact, from_text, table_of


def strict_json(folder):
    lines = (folder / "part-00000.jsonl").read_text().splitlines()
    return [json.loads(line, parse_constant=pytest.fail) for line in lines]


def columns_of(folder, kind, schema):
    if kind == "parquet":
        stored = pq.read_table(folder)
        return [[exact(value) for value in stored[name]] for name in schema.names]
    if kind == "jsonl":
        rows = strict_json(folder)
        return [[from_text(row[field.name], field.type) for row in rows] for field in schema]
    cells = pl.read_csv(folder / "part-00000.csv", infer_schema=False)

    def value(cell, kind):
        cell = cell and cell.removeprefix("'")  # It keeps a spreadsheet from seeing a formula.
        return from_text(json.loads(cell) if cell and pa.types.is_nested(kind) else cell, kind)

    return [[value(cell, field.type) for cell in cells[field.name]] for field in schema]


@pytest.mark.parametrize(
    ("seed", "leaves", "name"),
    [
        (0, SPARKS, "in.parquet"),
        (1, SPARKS + OTHERS, "in.parquet"),
        (2, SPARKS + OTHERS, "in.arrow"),
    ],
    ids=["through Spark", "through the driver", "Arrow"],
)
def test_every_arrow_type_in_every_output_format(
    read, write, tmp_path, monkeypatch, seed, leaves, name
):
    monkeypatch.setattr("paraspark.io.arrow_files.BATCH_ROWS", 7)
    monkeypatch.setattr(staging, "PART_ROWS", 10)
    for module in ("local", "spark.engine"):
        monkeypatch.setattr(f"paraspark.engine.{module}.ROWS_PER_FILE", 25)
    given = table_of(leaves, random.Random(seed), 40)
    (pq.write_table if "parquet" in name else feather.write_feather)(given, tmp_path / name)
    table = read(tmp_path / name)
    assert (table.originals is None) == (leaves == SPARKS and table.engine.name == "spark")
    for kind in ("parquet", "jsonl", "csv"):
        found = columns_of(write(table, kind), kind, given.schema)
        for column, values in zip(given.columns, found, strict=True):
            assert values == [exact(value) for value in column], (kind, column.type)


def test_pandas_nanoseconds_zones_and_indexes(read, write, spark, tmp_path):
    created = pd.to_datetime(["2026-03-01 12:00", "2026-07-01 12:00"]).astype("datetime64[ns]")
    frame = pd.DataFrame({"created": created, "local": created.tz_localize("Europe/Madrid")})
    frame["month"] = created.to_period("M")
    frame.set_axis(pd.RangeIndex(10, 14, 2, name="id")).to_parquet(tmp_path / "a.parquet")
    table = read(tmp_path / "a.parquet")
    assert strict_json(write(table, "jsonl"))[1] == {
        "created": "2026-07-01T12:00:00",
        "local": "2026-07-01T12:00:00+02:00",
        "month": "2026-07",
        "id": 12,
        "row": 1,
    }
    folder = write(table, "parquet")
    assert pq.read_table(folder)["local"].type == pa.timestamp("us", "Europe/Madrid")
    assert spark.read.parquet(str(folder)).head().created == created[0]


def test_sparks_int96_is_an_instant_of_any_year(read, write, tmp_path):
    forever = pa.array([dt.datetime(9999, 12, 31, tzinfo=dt.UTC)], pa.timestamp("us", "UTC"))
    for name, other in (("a.parquet", [1]), ("b.parquet", pa.array([1], pa.uint64()))):
        stored = pa.table({"until": forever, "other": other})
        pq.write_table(
            stored, tmp_path / name, use_deprecated_int96_timestamps=True, store_schema=False
        )
        (row,) = strict_json(write(read(tmp_path / name), "jsonl"))
        assert row["until"] == "9999-12-31T00:00:00+00:00"


def test_what_duckdb_and_polars_write(read, write, tmp_path):
    query = """select uuid '00000000-0000-0000-0000-00000000002a' id, time '01:02:03' clock,
        18446744073709551615::ubigint hash, timestamp_ns '2026-03-01 00:00:00.000000001' seen,
        '{"a": 1}'::json meta, 'b'::enum('a', 'b') kind, interval '1 month 2 days 3 seconds' wait"""
    duckdb.sql(query).write_parquet(str(tmp_path / "duck.parquet"))
    folder = write(read(tmp_path / "duck.parquet"), "parquet")
    kept, wait = duckdb.sql(query), {"months": 1, "days": 2, "milliseconds": 3000}
    again = duckdb.read_parquet(f"{folder}/*.parquet")
    assert (
        again.select("* exclude (wait, row)").except_(kept.select("* exclude wait")).fetchall()
        == []
    )
    assert again.select("wait").fetchall() == [(wait,)]
    frame = pl.DataFrame(
        {
            "kind": pl.Series(["a", None], dtype=pl.Categorical),
            "vector": pl.Series([[1.5, 2], [3, 4]], dtype=pl.Array(pl.Float32, 2)),
            "took": [dt.timedelta(seconds=90), None],
            "nothing": [None, None],
            "tags": [["x"], []],
        }
    )
    for name, save in (("p.parquet", frame.write_parquet), ("p.arrow", frame.write_ipc)):
        save(tmp_path / name)
        folder = write(read(tmp_path / name), "parquet")
        assert pl.read_parquet(f"{folder}/*.parquet").drop("row").rows() == frame.rows()


def test_json_comes_out_as_json(read, write, tmp_path):
    given = [
        {"mixed": 1, "number": 1, "big": 2**70, "deep": {"a": [1, None, {"b": "ñ"}]}},
        {"mixed": "1", "number": 0.5, "big": 1, "deep": None},
    ]
    (tmp_path / "a.json").write_text(json.dumps(given))
    table = read(tmp_path / "a.json")
    found = strict_json(write(table, "jsonl"))
    assert repr(found) == repr([row | {"row": number} for number, row in enumerate(given)])
    assert json.loads(pd.read_parquet(write(table, "parquet")).deep[0]) == given[0]["deep"]


def test_a_table_without_rows_keeps_its_columns(read, write, tmp_path):
    pq.write_table(
        pa.schema({"text": pa.string(), "n": pa.uint64()}).empty_table(), tmp_path / "a.parquet"
    )
    assert (
        pq.read_table(write(read(tmp_path / "a.parquet"), "parquet")).schema.types[1] == pa.uint64()
    )
