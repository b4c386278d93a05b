"""Whole jobs on small files that are easy to misread."""

import datetime as dt
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import ROOT, record, table

pytestmark = pytest.mark.usefixtures("encoder")
CASES = ROOT / "tests/cases"
PAIR = {"text1": ["How do I reset my password?"], "text2": ["How can I reset my password?"]}


@pytest.fixture
def quick(job, tmp_path):
    def quick(name, source, *options, status=0):
        given = "--no-classifier", "--input", source, "--output", tmp_path / "out"
        return job(name, *given, *options, status=status)

    return quick


@pytest.mark.parametrize(
    ("name", "options", "column", "count"),
    [
        ("row-like-a-header.csv", [], "body", 6),
        ("one-column.csv", [], "text", 3),
        ("array.json", [], "text", 4),
        ("nested-text.jsonl", ["--text=doc.text"], "doc.text", 4),
        ("chat-messages.jsonl", [], "messages", 4),
        ("chat-with-id.jsonl", ["--text=messages", "--id=id"], "messages", 4),
        ("stray-quotes.csv", ["--quoting=none"], "text", 5),
    ],
)
def test_every_row_is_mined_and_stays(quick, tmp_path, name, options, column, count):
    assert f'{count} texts in "{column}"' in quick("mine", CASES / name, *options)
    assert record(tmp_path / "out")["reading"]["text_columns"] == [column]
    groups = table(tmp_path / "out", "groups")
    assert list(groups.is_representative) == [True] * count
    assert not [name for name in groups if name == "doc.text" or "(" in name]


def test_lines_that_quotes_join_are_warned_of(quick, tmp_path):
    quick("mine", CASES / "stray-quotes.csv")
    (warning,) = record(tmp_path / "out")["warnings"]
    assert "lines 2 to 5" in warning
    assert "--quoting none" in warning
    assert len(table(tmp_path / "out", "groups")) == 2


def test_skipped_rows_are_counted_and_shown(quick, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("Pairs of May\n" + (CASES / "repeated-header.csv").read_text())
    assert "1 row(s) as a repeated header" in quick("score", source)
    assert len(table(tmp_path / "out")) == 2
    reading = record(tmp_path / "out")["reading"]
    assert (reading["title_rows"], reading["repeated_headers"]) == (1, 1)
    assert [(row["line"], row["text"]) for row in reading["skipped"]] == [
        (1, "Pairs of May"),
        (4, "text1,text2"),
    ]


def test_pairs_from_parquet_fields_come_out_whole(quick, tmp_path):
    forever = dt.datetime(9999, 12, 31, 23, 59, 59, tzinfo=dt.UTC)
    created = pd.to_datetime(["2026-03-01 12:00:00"]).astype("datetime64[ns]")
    meta = {"score": float("nan"), "other": PAIR["text2"][0], "label": 1}
    stored = {"text1": PAIR["text1"], "valid_to": [forever], "blob": [b"\x00\xffab"]}
    (folder := tmp_path / "in/store=007").mkdir(parents=True)
    pq.write_table(pa.table(stored | {"meta": [meta], "created": created}), folder / "a.parquet")
    options = "--text2=meta.other", "--label=meta.label", "--output-format=jsonl"
    quick("score", tmp_path / "in", *options)
    row = json.loads((tmp_path / "out/pairs/part-00000.jsonl").read_text())
    assert row["similarity"] > 0.9
    assert list(row.items())[1:7] == [
        ("valid_to", "9999-12-31T23:59:59+00:00"),
        ("blob", "AP9hYg=="),
        ("meta", meta | {"score": "NaN"}),
        ("created", "2026-03-01T12:00:00"),
        ("store", "007"),
        ("row", 0),
    ]


def test_the_latest_of_pandas_timestamps_is_kept(quick, tmp_path):
    seen = pd.to_datetime(["2026-03-01", "2026-03-03", "2026-03-02"]).astype("datetime64[ns]")
    ids = pd.Index([2**64 - 1, 2**64 - 2, 3], dtype="uint64", name="id")
    pd.DataFrame({"text": "hola", "seen": seen}, ids).to_parquet(tmp_path / "in.parquet")
    quick("mine", tmp_path / "in.parquet", "--id=id", "--keep-by=seen", "--output-format=jsonl")
    lines = (tmp_path / "out/groups/part-00000.jsonl").read_text().splitlines()
    groups = [json.loads(line) for line in lines]
    assert [(row["id"], row["representative"]) for row in groups] == [(i, 2**64 - 2) for i in ids]


def test_a_drifted_file_stops_the_job(quick, tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(pa.table(PAIR), tmp_path / "in/part-0.parquet")
    pq.write_table(
        pa.table(PAIR).rename_columns(["text1", "text_2"]), tmp_path / "in/part-2.parquet"
    )
    assert 'part-2.parquet has no column "text2"' in quick("score", tmp_path / "in", status=2)
