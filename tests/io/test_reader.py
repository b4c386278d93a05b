import pandas as pd
import pytest

from paraspark.core.errors import UserError
from paraspark.io.columns import pair_columns
from paraspark.io.labels import read_labels
from paraspark.io.options import RaterOptions
from paraspark.io.values import derived_rows, id_column
from paraspark.io.writer import Writer
from paraspark.tasks.mine.merit import ranks_by
from tests.io.reading import rows, values


def test_files_are_read_in_order_and_their_columns_matched_by_name(read, tmp_path):
    folder = tmp_path / "نصوص año"
    folder.mkdir()
    (folder / "_a.csv").write_text("text1,text2\na,b\n")
    (folder / "b [1].tsv").write_text("TEXT2\tText1\nd\tc\nf\te\n")
    (folder / "README.md").write_text("Notes")
    assert rows(read(folder)) == [(0, "a", "b"), (1, "c", "d"), (2, "e", "f")]
    assert rows(read(folder / "*.csv")) == [(0, "a", "b")]
    assert rows(read(folder / "b [1].tsv")) == [(0, "d", "c"), (1, "f", "e")]
    (folder / "c.csv").write_text("text1,other\na,b\n")
    with pytest.raises(UserError, match=r"c\.csv has the columns text1, other"):
        read(folder)


def test_parquet_keeps_its_types_and_the_order_of_its_files(read, tmp_path):
    for day, texts in (("1", ["a"]), ("2", ["b", "c", "d"])):
        (tmp_path / f"in/day={day}").mkdir(parents=True)
        pd.DataFrame({"a.b": texts, "row": 1.5}).to_parquet(tmp_path / f"in/day={day}/p.parquet")
    table = read(tmp_path / "in")
    assert list(table.names.values()) == ["a.b", "row", "day"]
    assert rows(table) == [(0, "a", 1.5, 1), (1, "b", 1.5, 2), (2, "c", 1.5, 2), (3, "d", 1.5, 2)]
    (tmp_path / "in/cut.parquet").write_bytes(b"PAR1" + bytes(40))
    with pytest.raises(UserError, match="not a whole Parquet file"):
        read(tmp_path / "in")


def test_a_malformed_row_stops_the_job_or_is_set_aside(read):
    text = "text1,text2\na,b\nc,d,e\nf,g\n"
    with pytest.raises(UserError, match=r"in\.csv, line 3: it has 3 fields.*--bad-rows reject"):
        read(text)
    table, rejected = read(text, reject=True)
    assert rows(table) == [(0, "a", "b"), (1, "f", "g")]
    assert [row[1::2] for row in values(table.engine, rejected)] == [(3, "c,d,e")]


def test_text_columns(read):
    assert pair_columns(read("id,Sentence_2,SENTENCE 1\n1,a,b\n"), None, None) == ("c3", "c2")
    table = read("frase,otra,otra,,\na,b,c,,\n")
    assert pair_columns(table, "FRASE", "3") == ("c1", "c3")
    with pytest.raises(UserError, match=r"Its columns are: frase, otra, otra\. Name yours"):
        pair_columns(table, None, None)
    with pytest.raises(UserError, match="as columns 2 and 3"):
        pair_columns(table, "frase", "otra")


def test_ids_must_be_unique(read):
    with pytest.raises(UserError, match='"7" in 2 row'):
        id_column(read("id,text\n7,a\n07,b\n7,c\n"), "id")


def labels(table, **settings):
    warnings = []
    found = read_labels(table, RaterOptions(**settings), warnings.append).targets
    read = (derived_rows(table, {"v": each}, {"v": "boolean"}) for each in found.values())
    columns = ([value for _, value in values(table.engine, own)] for own in read)
    return dict(zip(found, columns, strict=True)), warnings


def test_labels_as_people_write_them(read):
    table = read("text;Label\na; Yes\nb;0\nc;1.0\nd;\ne;NP\nf;1,0\n")
    assert labels(table)[0] == {"paraphrase": [True, False, True, None, False, True]}


def test_other_labels_need_positive(read):
    table = read("text,label\na,Agree\nb,disagree\nc,other\n")
    with pytest.raises(UserError, match=r'unknown label "Agree".*--positive'):
        labels(table)
    with pytest.raises(UserError, match="never in"):
        labels(table, positive="agre")
    found, warnings = labels(table, positive="agree")
    assert found == {"paraphrase": [True, False, False]}
    assert "counts as no paraphrase: disagree, other" in warnings[0]


def test_columns_that_only_sound_like_labels(read):
    table = read(
        "original,paraphrase,similarity,probability,is_paraphrase,status\na,b,0.5,1,true,ok\n"
    )
    assert read_labels(table, RaterOptions(), print, texts=("c1", "c2")).targets == {}
    with pytest.raises(UserError, match='unknown label "ss"'):
        labels(read("text,similarity\na,s\nb,ns\nc,ss\n"))


def test_votes_and_ratings(read):
    table = read("a;b;c;mean\ns;s;ns;2\n1;0;;1,9\n;;;8.8\n")
    found, warnings = labels(table, votes="a,b,c", rating="mean", scale=(0, 4))
    assert found["similarity-majority"] == [True, False, None]
    assert found["similarity-threshold"] == [True, False, True]
    assert warnings == ["1 rating(s) lie off the scale 0 to 4; they count as given."]
    with pytest.raises(UserError, match="must hold numbers, but data row 1"):
        labels(table, rating="a")


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "csv"])
def test_what_is_written_reads_back(read, engine, tmp_path, kind):
    table = read('Status,row,a.b,A.B\n"x\n""y""",007,NA,ع\nb,1,c,d\n')
    writer = Writer(engine, f"file:{tmp_path}/out", f"file:{tmp_path}/scratch", kind)
    results = engine.select(table.rows, "row", status="c3")
    writer.write_results("pairs", results, table, ["status"])
    found = read(tmp_path / "out/pairs")
    names = ["input_Status", "input_row", "a.b", "A.B_4", "row", "status"]
    assert list(found.names.values()) == names
    assert [row[1:5] for row in rows(found)] == [('x\n"y"', "007", "NA", "ع"), ("b", "1", "c", "d")]


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["2024-12-31", "2024-12-31 9:05", "2024-12-31T10:00:00+02:00", ""], [0, 2, 1]),
        (["2024-12-31 12:00:00 UTC", "2024-12-31 13:00 UTC+3", "9999-12-31"], [1, 0, 2]),
        (["1,5", " ٢ ", "-1e1", "1,250"], [2, 3, 0, 1]),
        (["1790000000000000100", "1790000000000000001", "2", "1", "1e-120"], [4, 3, 2, 1, 0]),
        (["1.200", "0.950", "2"], [1, 0, 2]),
        (["02/Feb/26 8:40 AM", "28/Jan/26 5:11 PM", "28/Jan/26 9:00 AM"], [2, 1, 0]),
        (["01/03/2026", "13/02/2026", "2/3/26"], [1, 0, 2]),
        (["01/03/2026 1:00 PM", "02/13/2025", "01/03/2026 9:00"], [1, 2, 0]),
        (["3 de enero de 2026", "15 dic 2025", "٤ يناير ٢٠٢٦", "Jan 2, 2026"], [1, 3, 0, 2]),
        (["martes, 5 de marzo de 2024", "5 كانون الثاني 2024", "1700000000"], [2, 1, 0]),
        (["Fri 2024-03-01", "10:00 2024-02-05", "2024-03-01 02:00 UTC +03:00"], [1, 2, 0]),
        (["24-03-12", "23-04-15"], "years of four digits"),
        (["Tue, 03 Mar 2026 10:00:00 +0300", "2026/03/03 08:00"], [0, 1]),
        (["01/03/2026", "02/01/2026"], "whether the day or the month is first"),
        (["13/03/2026", "03/13/2026"], "whether the day or the month is first"),
        (["March 2026", "2026-01-01"], "data row 1"),
        (["1.200", "950"], "decimals or for thousands"),
        (["2024-12-31", "2024-13-01"], "data row 2"),
        (["2024-12-31", "7"], "data row 2"),
        (["1.5", "1,250"], "decimals or for thousands"),
    ],
)
def test_what_rows_are_kept_by(read, cells, order):
    table = read("text;by\n" + "".join(f"a;{cell}\n" for cell in cells), delimiter=";")
    if isinstance(order, str):
        with pytest.raises(UserError, match=order):
            ranks_by(table, "by", option="--keep-by")
        return
    ranks = values(table.engine, ranks_by(table, "by", option="--keep-by"))
    found = {row: -rank for row, rank in ranks if rank != float("inf")}
    assert sorted(found, key=found.get) == order
