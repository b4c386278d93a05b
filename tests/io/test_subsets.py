"""`kept` and `removed` come back in the input's own format."""

import csv
import datetime as dt
import gzip
import io
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import feather

from paraspark.core.errors import UserError
from paraspark.engine.local import LocalEngine
from paraspark.io.inputs import Input
from paraspark.io.options import InputOptions
from paraspark.io.sources import find_source
from paraspark.io.subsets import ADDED, write_subsets
from paraspark.io.writer import Writer
from tests.io.arrow_values import VIEW
from tests.support import record

WHY = {"duplicate_of": 7, "duplicate_text": 'a; "b",\n=c', "probability": 0.5}


@pytest.fixture
def split(tmp_path_factory):
    """Removes these rows from a file. Returns the paths of both results, and the `Subsets`."""

    def run(path, *rows, between=lambda: None, **options):
        engine, folder = LocalEngine(), tmp_path_factory.mktemp("split")
        writer = Writer(engine, f"file:{folder}/out", f"file:{folder}/scratch", "parquet")
        given = Input(find_source(engine.storage, str(path)), InputOptions(**options), writer, {})
        table = given.read(["text"], ["text"], whole_rows=True)
        schema = dict(zip(["row", *ADDED], ["bigint", "bigint", "string", "double"], strict=True))
        between()
        done = write_subsets(
            writer, table, engine.upload(pd.DataFrame({"row": rows} | WHY), schema)
        )
        return folder / "out" / done.kept, folder / "out" / done.removed, done

    return run


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    texts=st.lists(st.text('añ ",;\t\n\r', max_size=8).map("x{}y".format), min_size=1, max_size=6),
    gone=st.sets(st.integers(0, 5)),
    delimiter=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    coding=st.sampled_from(
        [
            ("", "utf-8", None),
            ("\ufeff", "utf-8", None),
            ("\ufeff", "utf-16-be", "utf-16"),
            ("", "cp1252", "cp1252"),
        ]
    ),
)
def test_kept_is_the_input_less_the_removed_rows(
    split, tmp_path, texts, gone, delimiter, end, quoting, coding
):
    mark, encoding, named = coding

    def saved(rows):
        lines = []
        for row in [("id", "text"), *rows]:
            csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
            lines.append(line.getvalue()[:-2] + end)
        return (mark + "".join(lines)).encode(encoding)

    rows, gone = (
        [[str(n), text] for n, text in enumerate(texts)],
        sorted(gone & set(range(len(texts)))),
    )
    (path := tmp_path / "in.csv").write_bytes(saved(rows))
    kept, removed, done = split(path, *gone, encoding=named, quoting="doubled")
    assert kept.read_bytes() == saved(row for n, row in enumerate(rows) if n not in gone)
    assert list(done.places) == list(range(2, len(rows) + 2))
    text = removed.read_bytes().decode(encoding)
    assert text.startswith(mark)
    found = list(csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=delimiter))
    assert found == [["id", "text", *ADDED], *([*rows[n], *map(str, WHY.values())] for n in gone)]


def test_a_title_and_gaps_stay_and_formulas_are_guarded(split, tmp_path):
    lines = [
        "=Export;;",
        "",
        "id;text;probability",
        "1;=1+1;-5",
        ";;",
        '2;"@x";',
        "3;b;1;2;3",
        '4;"-a";+1',
    ]
    (path := tmp_path / "IN.CSV.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    kept, removed, done = split(path, 1, bad_rows="reject")
    assert kept.name == "kept.csv.gz"
    assert gzip.decompress(kept.read_bytes()).decode().split("\n") == [
        *("'=Export;;", "", "id;text;probability", "1;'=1+1;-5", ";;", """4;"'-a";+1"""),
    ]
    assert pd.read_csv(removed, sep=";").fillna("").to_dict("records") == [
        {"id": 2, "text": "'@x", "input_probability": "", **WHY}
    ]
    assert list(done.places) == [4, 6, 8]


@pytest.mark.parametrize(
    ("name", "content", "kept", "removed"),
    [
        ("a.txt", "=a\n\nb\nc", "=a\n\nc", 'b\t7\ta; "b", =c\t0.5\n'),
        ("a.tsv", 'text\tn\n"a\t1\n5" b\t2\n', 'text\tn\n"a\t1\n', '5" b\t2\t7\ta; "b", =c\t0.5\n'),
        ("a.csv", "text\na, b\nc, d\n", "text\na, b\n", '"c, d",7,"a; ""b"",\n=c",0.5\n'),
        (
            "a.csv",
            'n,text\n1,"a"\n2,"\\"b\\" c"\n',
            'n,text\n1,"a"\n',
            '2,"\\"b\\" c",7,"a; \\"b\\",\n=c",0.5\n',
        ),
    ],
)
def test_lines_and_other_ways_to_quote(split, tmp_path, name, content, kept, removed):
    (tmp_path / name).write_text(content)
    found = split(tmp_path / name, 1)
    assert found[0].read_text() == kept
    assert found[1].read_text().endswith(removed)


def test_amounts_are_no_formulas_and_excel_is_told_the_separator(split, tmp_path):
    rows = "".join(f"a;{amount}\n" for amount in ("-1.234,50", "-5%", "-.5", "-", "-3 €"))
    (path := tmp_path / "in.csv").write_text(content := f"sep=;\ntext;amount\n{rows}")
    kept, removed, _ = split(path)
    assert kept.read_text() == content
    assert removed.read_text().startswith("sep=;\ntext;amount;duplicate_of")


def test_json_lines_keep_their_bytes(split, tmp_path):
    lines = [
        '\ufeff{"text":"\\u00f1",  "n":1.50}\r\n',
        "\r\n",
        '{"text": "=b", "probability": 1e400}\r\n',
    ]
    (path := tmp_path / "in.jsonl").write_bytes("".join([*lines, '{"text": "c" }']).encode())
    assert split(path, 2)[0].read_bytes() == "".join(lines).encode()
    found = split(path, 1, 2)[1].read_text("utf-8-sig").splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in found] == [
        {"text": "=b", "input_probability": Decimal("1e400"), **WHY},
        {"text": "c", **WHY},
    ]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("gone", [(), (1,), (0, 1, 2)])
def test_an_array_stays_one(split, tmp_path, indent, gone):
    rows = [{"text": text, "tags": [text]} for text in "abc"]
    (path := tmp_path / "in.json").write_text(json.dumps(rows, indent=indent) + "\n")
    kept, removed, _ = split(path, *gone)
    rest = [row for n, row in enumerate(rows) if n not in gone]
    assert kept.read_text() == json.dumps(rest, indent=indent) + "\n"
    assert json.loads(removed.read_text()) == [rows[n] | WHY for n in gone]


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_types_stay(split, tmp_path, kind):
    count, gone = 3_000, [0, 1, *range(5, 3_000, 2)]
    columns = {
        "text": pa.array(map(str, range(count)), VIEW if kind == "parquet" else pa.string_view()),
        "at": pa.array(range(count), pa.timestamp("ns", "America/Lima")),
        "n": pa.array(range(count), pa.uint16()),
        "kind": pa.array(["a", "b"] * (count // 2)).dictionary_encode(),
        "tags": pa.array([[n] for n in range(count)], pa.large_list(pa.int32())),
    }
    write, read = (
        (pq.write_table, pq.read_table)
        if kind == "parquet"
        else (lambda t, p: feather.write_feather(t, p, chunksize=700), feather.read_table)
    )
    write(pa.table(columns, metadata={"from": "us"}), path := tmp_path / f"in.{kind}")
    whole, (kept, removed) = read(path), map(read, split(path, *gone)[:2])
    rows = whole.to_pandas().map(str)
    assert kept.schema.equals(whole.schema, check_metadata=True)
    assert kept.to_pandas().map(str).equals(rows.drop(gone).reset_index(drop=True))
    assert removed.schema.types[:-3] == whole.schema.types
    assert removed.select(["n", *ADDED]).to_pylist() == [{"n": n} | WHY for n in gone]


def test_an_index_that_pandas_only_noted_is_not_lost(split, tmp_path):
    frame = pd.DataFrame({"text": list("abc")}, pd.RangeIndex(10, 13, name="ticket"))
    frame.to_parquet(path := tmp_path / "in.parquet")
    assert list(pd.read_parquet(split(path, 1)[0]).ticket) == [10, 12]
    frame.set_axis(pd.Index([5, 9, 7], name="ticket")).to_parquet(path)
    assert list(pd.read_parquet(split(path, 1)[1]).index) == [9]


def test_a_workbook_gives_a_workbook(split, tmp_path):
    book, day = openpyxl.Workbook(), dt.datetime(2026, 3, 1)  # noqa: DTZ001
    sheet = book.active
    for row in (["Export"], [], ["id", "text", "day"], [1, "a", day], [2, "b"], [3, "=c", "=A6"]):
        sheet.append(row)
    sheet["B6"].data_type, sheet["A6"].number_format = "s", "000"
    sheet["A3"].font = openpyxl.styles.Font(bold=True)
    sheet.column_dimensions["B"].width, sheet.sheet_view.rightToLeft = 60, True
    book.create_sheet("Notes").append(["Monthly"])
    book.save(path := tmp_path / "in.xlsx")
    *paths, done = split(path, 1)
    kept, removed = map(openpyxl.load_workbook, paths)
    sheet = kept.active
    assert list(sheet.values)[2:] == [
        ("id", "text", "day"),
        (1, "a", day),
        (3, "=c", "=A6"),
    ]
    assert {cell.data_type for cell in sheet[5]} == {"n", "s"}
    assert (sheet["A3"].font.bold, sheet["A5"].number_format, sheet["A1"].value) == (
        True,
        "000",
        "Export",
    )
    assert (sheet.column_dimensions["B"].width, sheet.sheet_view.rightToLeft) == (60, True)
    assert kept["Notes"]["A1"].value == "Monthly"
    assert list(removed.active.values) == [
        ("id", "text", "day", *ADDED),
        (2, "b", None, *WHY.values()),
    ]
    assert list(done.places) == [4, 5, 6]


def test_a_file_that_changes_during_the_run_is_refused(split, tmp_path):
    (path := tmp_path / "in.txt").write_text("a\nb\n")
    with pytest.raises(UserError, match="changed during the run"):
        split(path, 1, between=lambda: path.write_text("c\na\nb\n"))


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize("on", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_many_files_give_a_folder(job, tmp_path, on):
    names = [f"day=1/part-00000-{letter * 36}-c000.snappy.parquet" for letter in "ab"]
    for name, texts in zip(names, (["One.", "Bees fly."], ["One.", "It is late."]), strict=True):
        (tmp_path / "in/day=1").mkdir(parents=True, exist_ok=True)
        pd.DataFrame({"text": texts}).to_parquet(tmp_path / "in" / name)
    options = "--no-classifier", f"--engine={on}", "--output", (out := tmp_path / "o")
    job("mine", "--input", tmp_path / "in", *options)
    assert {f"kept/{name}" for name in names} <= set(record(out)["files"])
    assert list(pd.read_parquet(out / "kept").text) == ["One.", "Bees fly.", "It is late."]
    assert pd.read_parquet(out / "removed").iloc[0].to_list()[:3] == ["One.", 0, "One."]
