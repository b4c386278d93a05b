import csv
import gzip
import json

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paraspark.errors import UserError
from paraspark.formats.delimited import read_delimited, read_lines
from paraspark.formats.json_lines import Keys, write_json_lines
from paraspark.formats.records import Layout, column_key
from paraspark.formats.spreadsheet import write_spreadsheet
from paraspark.formats.workbook import read_workbook

EXPECTED = frozenset({"text1", "text2"})
ROWS = [["007", "año, sí", "NA"], ["008", "null", "b; c"]]
reuses_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def parse(path, reader=read_delimited, **layout):
    with reader(path, path.name, Layout(expected=EXPECTED, **layout)) as grid:
        records = list(grid.records)
    rows = [(r.line, r.fault) if r.fault else list(r.cells) for r in records]
    return [column_key(name) for name in grid.names], rows


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", stored_as="utf-8", **layout):
        content = text.encode(stored_as)
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return parse(tmp_path / name, **layout)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'id,text1,text2\n007,"año, sí",NA\n008,null,b; c\n',
        '\ufeffid;text1;text2\r\n007;año, sí;NA\r\n008;null;"b; c"',
        "id\ttext1\ttext2\r007\taño, sí\tNA\r008\tnull\tb; c\r",
        'sep=;\nid;text1;text2\n007;año, sí;NA\n008;null;"b; c"\n',
        'Pairs, as of May\n\n ID ,Text 1,TEXT_2\n\n007,"año, sí",NA\n,,\n008,null,b; c\n \n',
        'Pairs;;\nExported;today;\nid;text1;text2\n007;año, sí;NA;\n008;null;"b; c";\n',
        'id, text1, text2\n007, "año, sí", NA\n008, null, b; c\n',
        "id|text1|text2\n007|año, sí|NA\n008|null|b; c\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == (["id", "text1", "text2"], ROWS)


def test_under_one_known_name_a_separator_is_text(read):
    assert read('Text1\nHola, Ana\n"a; ""b"""\nc, d\n')[1] == [["Hola, Ana"], ['a; "b"'], ["c, d"]]


def test_one_column_loses_no_rows(read):
    assert len(read('text1\n"Hola, dijo\nuno\nmide 5"\n', "a.tsv")[1]) == 3
    assert len(read("text1\nText2, dime\nHola, Ana\nuno\n")[1]) == 3
    assert len(read("comment\nuno\ndos\ntext1\ntres\n")[1]) == 4
    assert read("Text1\nquien,dijo\nAna,hola\n")[1] != [["quien,dijo"], ["Ana,hola"]]


def test_a_title_above_unusual_names(read):
    assert read("My pairs\na;b\n1;2\n3;4\n") == (["a", "b"], [["1", "2"], ["3", "4"]])


def test_an_unquoted_comma_is_not_hidden_by_an_empty_last_cell(read):
    _, rows = read("text1,text2,label\na,b,1\nHello, friend,Hi,\nc,d,0\n")
    assert rows[1] == (3, "it has 4 fields where 3 are expected")


def test_a_long_quoted_cell(read):
    csv.field_size_limit(131_072)
    cell = "line\n" * 50 + ("x" * 10_000 + "\n") * 20
    assert read(f'text1,text2\n"{cell}",b\n')[1] == [[cell, "b"]]


def test_gzip(read):
    assert read("text1,text2\na,b\n", "a.csv.gz")[1] == [["a", "b"]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "windows-1256", "windows-1252"])
def test_encodings_are_never_guessed(read, encoding):
    row = ["sí", "año"] if encoding == "windows-1252" else ["نعم", "لا"]
    text = "text1\ttext2\n" + "\t".join(row)
    with pytest.raises(UserError, match="--encoding"):
        read(text, stored_as=encoding)
    assert read(text, stored_as=encoding, encoding=encoding)[1] == [row]


def test_quotes_in_tsv_are_text_unless_a_spreadsheet_wrote_them(read):
    stray = 'text1\ttext2\n"Go\tVe\nNow"\tYa\n"Hi."\t"Hola."\n'
    assert read(stray)[1] == [['"Go', "Ve"], ['Now"', "Ya"], ['"Hi."', '"Hola."']]
    assert read('text1\ttext2\n"a ""b"""\t"c\nd"\n')[1] == [['a "b"', "c\nd"]]


def test_an_ambiguous_delimiter_is_not_guessed(read):
    with pytest.raises(UserError, match="--delimiter"):
        read("a;b;1,5\nc;d;2,5\n", header=False)
    assert read("a;b;1,5\n", header=False, delimiter=";")[1] == [["a", "b", "1,5"]]


def test_faults_give_their_line_and_spare_the_other_rows(read):
    _, rows = read('text1,text2\n"a\nb",c\nd,e,f\ng\n"open,h\ni,j\n')
    assert rows == [
        ["a\nb", "c"],
        (4, "it has 3 fields where 2 are expected"),
        (5, "it has 1 field where 2 are expected"),
        (6, "a quote is opened and never closed"),
        ["i", "j"],
    ]


cells = st.text('ab ,;\t"\n\rñع=', min_size=1).filter(str.strip)
grids = st.lists(st.lists(cells, min_size=2, max_size=2), max_size=6)


@reuses_tmp_path
@given(grids, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_csv_writes_is_read_back(tmp_path, rows, delimiter, quoting):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
            [["text1", "text2"], *rows]
        )
    assert parse(tmp_path / "a.csv")[1] == rows


@reuses_tmp_path
@given(grids)
def test_our_csv_is_read_back_but_for_the_apostrophe_before_a_formula(tmp_path, rows):
    write_spreadsheet(tmp_path / "a.csv", ["text1", "text2"], rows)
    _, found = parse(tmp_path / "a.csv")
    assert [[cell.removeprefix("'") for cell in row] for row in found] == rows
    assert not any(cell.lstrip().startswith("=") for row in found for cell in row)


def test_no_cell_is_a_formula_and_numbers_stay_numbers(tmp_path):
    write_spreadsheet(tmp_path / "a.csv", ["=a"], [["@x"], ["-2+3"], ["-0.5"], [-0.5]])
    lines = (tmp_path / "a.csv").read_bytes().decode().split()
    assert lines == ['\ufeff"\'=a"', '"\'@x"', '"\'-2+3"', '"-0.5"', "-0.5"]


def parse_json(path):
    keys = Keys()
    keys.learn(path, path.name, Layout())
    return parse(path, keys.read)


@reuses_tmp_path
@given(st.lists(st.text(), min_size=1))
def test_json_lines_keep_text_exactly(tmp_path, texts):
    write_json_lines(tmp_path / "a.jsonl", ({"text": text} for text in texts))
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == len(texts)
    assert parse_json(tmp_path / "a.jsonl")[1] == [[text] for text in texts]


def test_json_lines_types_missing_keys_and_faults(tmp_path):
    rows = [{"id": 1, "t": "a", "x": 1}, {"T": "b", "id": 2, "x": "y", "late": [1]}, 1]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert parse_json(tmp_path / "a.jsonl") == (
        ["id", "t", "x", "late"],
        [[1, "a", "1", None], [2, "b", "y", "[1]"], (3, "it is not one valid JSON object")],
    )


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Pairs")
    for row in (["My pairs"], [], ["id", "text1", "text2", "label"], [7, "a", "b", 1.0], [8, "c"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    expected = [["007", "a", "b", "1"], ["8", "c", "", ""]]
    assert parse(tmp_path / "a.xlsx", read_workbook)[1] == expected
    assert parse(tmp_path / "a.xlsx", read_workbook, sheet="2")[1] == expected
    with pytest.raises(UserError, match="--sheet: Sheet, Pairs"):
        parse(tmp_path / "a.xlsx", read_workbook, sheet="Other")


def test_a_txt_file_is_lines_unless_excel_saved_a_table_in_it(tmp_path):
    (path := tmp_path / "a.txt").write_text('text1\n"a\tb, c\n\nd\n')
    assert parse(path, read_lines)[1] == [["text1"], ['"a\tb, c'], ["d"]]
    path.write_text("id\ttext1\r\n1\ta\r\n", encoding="utf-16")
    assert parse(path, read_lines, encoding="utf-16") == (["id", "text1"], [["1", "a"]])


def test_stray_quotes_join_no_rows_even_beside_a_short_one(read):
    _, rows = read('text1\ttext2\n"Go\tVe\nNow"\tYa\nshort\n')
    assert rows[:2] == [['"Go', "Ve"], ['Now"', "Ya"]]


def test_quoting_that_is_broken_throughout_is_given_up(read):
    with pytest.raises(UserError, match="broken throughout"):
        read("text1,text2\n" + 'one","two\n' * 5_000)


def test_a_file_marked_as_utf_8_is_not_read_as_something_else(read):
    with pytest.raises(UserError, match="marked as UTF-8"):
        read("\ufeff,text1\n0,año\n", encoding="windows-1252")


def test_the_header_of_a_pandas_series(read):
    assert read(",tweet\n0,a\n1,b\n") == (["", "tweet"], [["0", "a"], ["1", "b"]])


@pytest.mark.parametrize("whole", [{"text1": {"0": "a"}, "text2": {"0": "b"}}, [{"text1": "a"}]])
def test_a_whole_table_in_one_json_line_is_no_row(tmp_path, whole):
    (tmp_path / "a.json").write_text(json.dumps(whole))
    ((_, fault),) = parse_json(tmp_path / "a.json")[1]
    assert "lines=True" in fault
