"""Whole jobs on files as people save them. The parsers' own cases are in tests/formats."""

import gzip
import unicodedata

import openpyxl
import pandas as pd
import pytest

from tests.support import record, run, table

pytestmark = pytest.mark.usefixtures("encoder")
CLEAN = (
    "id,text1,text2,label,rating\n"
    '007,"Él dijo ""sí"", y se fue.",Dijo que sí y se marchó.,1,4.5\n'
    "008,NA,null,0,0.5\n"
    "009,لا أعرف الطريق,أجهل الطريق,1,3.25\n"
)
SAVED = {
    "excel.csv": (
        "\ufeffPares de mayo;;;;\r\n;;;;\r\n ID ;Text 1;TEXT2;Label;Rating\r\n"
        '007;"Él dijo ""sí"",\r\ny se fue.";Dijo que sí y se marchó.;1,0;4,5\r\n;;;;\r\n'
        "008;NA;null;0,0;0,5\r\n009;لا أعرف الطريق;أجهل الطريق;1.0;3,25\r\n"
    ),
    "other order.tsv": (
        "rating\tlabel\ttext2\ttext1\tid\n"
        '4.5\t Yes\tDijo que sí y se marchó.\tÉl dijo "sí", y se fue.\t007\n'
        "0.5\tNO \tnull\tNA\t008\n٣٫٢٥\tTRUE\tأجهل الطريق\tلا أعرف الطريق\t009\n"
    ),
    "padded.csv": CLEAN.replace("\n", ",,\n"),
    "descompuesto, año.csv": unicodedata.normalize("NFD", CLEAN),
    "أشكال.csv": CLEAN.replace("لا أعرف", "\u202bﻻ ﺃﻋﺮﻑ\u200f"),
}


def test_every_way_of_saving_gives_the_clean_files_result(job, tmp_path):
    (folder := tmp_path / "ملفات").mkdir()
    (folder / "0 clean.csv").write_text(CLEAN)
    for name, text in SAVED.items():
        (folder / name).write_bytes(text.encode())
    (folder / "packed.csv.gz").write_bytes(gzip.compress(f"{CLEAN}010,a,b\n".encode()))
    book = openpyxl.Workbook()
    for row in (
        ["Title"],
        [],
        *pd.read_csv(folder / "0 clean.csv", header=None, na_filter=False).values,
    ):
        book.active.append(list(row))
    book.save(folder / "book.xlsx")
    arguments = "score", "--input", folder, "--rating", "rating", "--output", tmp_path / "out"
    assert "packed.csv.gz, line 5: it has 3 fields" in job(*arguments, status=2)
    job(*arguments, "--bad-rows", "reject")
    results = table(tmp_path / "out")[["id", "similarity", "probability", "edit", "status"]]
    assert len(results) == 3 * 8
    assert list(results.drop_duplicates().id) == ["007", "008", "009"]
    (metrics,) = record(tmp_path / "out", "metrics")["results"]
    assert (metrics["tp"] + metrics["fn"], metrics["tn"] + metrics["fp"]) == (16, 8)
    pearson = results.similarity[:3].corr(pd.Series([4.5, 0.5, 3.25]))
    assert record(tmp_path / "out", "metrics")["similarity"]["pearson"] == pytest.approx(pearson)
    assert list(table(tmp_path / "out", "rejected").text) == ["010,a,b"]
    assert record(tmp_path / "out")["rows"]["rejected"] == 1


@pytest.mark.slow
def test_a_50_mb_cell_and_an_unclosed_quote_in_sparks_default_memory(tmp_path):
    huge = "palabra " * 6_250_000
    lines = ["text1,text2", "hola,buenas", f"{huge},corta", '"abierta,x', *["sí,claro"] * 1000]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    said = run(
        *("spark-submit", "jobs/score.py", "--input", tmp_path / "in.csv", "--no-classifier"),
        *("--bad-rows", "reject", "--output", tmp_path / "out", "--output-format", "csv"),
    )
    assert "1 cell(s) past Excel's" in said
    assert record(tmp_path / "out")["rows"]["status"] == {"ok": 1001, "too_long": 1}
    assert huge in (tmp_path / "out/pairs/part-00000.csv").read_text()
    assert "never closed" in (tmp_path / "out/rejected/part-00000.csv").read_text()


def test_an_empty_json_lines_night(job, tmp_path):
    (tmp_path / "in.jsonl").touch()
    arguments = "--input", tmp_path / "in.jsonl", "--id", "key", "--output", tmp_path / "out"
    job("score", "--no-classifier", *arguments)
    assert list(table(tmp_path / "out").columns[:4]) == ["text1", "text2", "key", "row"]
