import bz2
import csv
import gzip
import lzma

import openpyxl
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from paraspark.core.errors import UserError
from paraspark.io.delimited import read_lines
from paraspark.io.spreadsheet import write_spreadsheet
from paraspark.io.workbook import read_workbook
from tests.io.formats.parsing import parse, reuses_tmp_path

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
ROWS = [["007", "año, sí", "NA"], ["008", "null", "b; c"]]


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
        'id, text1, text2\n007,"año, sí", NA\n008, null, b; c\n',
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


def test_a_title_above_unusual_names(read):
    assert read("My pairs\na;b\n1;2\n3;4\n") == (["a", "b"], [["1", "2"], ["3", "4"]])


def test_an_unquoted_comma_is_not_hidden_by_an_empty_last_cell(read):
    _, rows = read("text1,text2,label\na,b,1\nHello, friend,Hi,\nc,d,0\n")
    assert rows[1] == (3, "it has 4 fields where 3 are expected")


def test_a_long_quoted_cell(read):
    csv.field_size_limit(131_072)
    cell = "line\n" * 50 + ("x" * 10_000 + "\n") * 20
    assert read(f'text1,text2\n"{cell}",b\n')[1] == [[cell, "b"]]


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_are_read_whole_or_not_at_all(tmp_path, ending):
    rows = [[str(number), "año"] for number in range(5000)]
    text = "".join(f"{a},{b}\n" for a, b in [("text1", "text2"), *rows]).encode()
    half = text.index(b"\n2500,")
    packed = COMPRESSORS[ending](text[:half]) + COMPRESSORS[ending](text[half:])
    for name in (f"a.csv.{ending}", f"A.CSV.{ending.upper()}", "no ending"):
        (tmp_path / name).write_bytes(packed)
        assert parse(tmp_path / name)[1] == rows
    for damaged in (packed[:-20], packed[:9] + b"damage" * 9 + packed[63:], text):
        (path := tmp_path / f"a.csv.{ending}").write_bytes(damaged)
        with pytest.raises(UserError, match="cut short or damaged"):
            parse(path)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            '"say \\"hi\\", go",C:\\dir\n"27\\"","a\\\\b\nc"\n',
            [['say "hi", go', "C:\\dir"], ['27"', "a\\b\nc"]],
        ),
        ('"\\"Go\\"",b\n', [['"Go"', "b"]]),
        ('"C:\\","a, b"\n"say ""hi""",c\n', [["C:\\", "a, b"], ['say "hi"', "c"]]),
        ('"{""a"": ""x\\""y""}",b\n', [['{"a": "x\\"y"}', "b"]]),
    ],
)
def test_quotes_after_a_backslash(read, text, rows):
    assert read(f"text1,text2\n{text}")[1] == rows


def test_a_cell_of_several_lines_is_no_sign_of_backslashes(read):
    assert len(read('text1\n"Hi, see C:\\dir\\"\nplain\nhe is 6 feet 2"\n"x\ny"')[1]) == 4


def test_a_backslash_before_a_quote_in_plain_tsv_is_text(read):
    assert read('text1\ttext2\nsay \\"hi\\"\tb\n')[1] == [['say \\"hi\\"', "b"]]


def test_what_is_not_text_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"PAR1\x15\x04\xff")
    with pytest.raises(UserError, match="--input-format parquet"):
        parse(tmp_path / "a.csv")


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
