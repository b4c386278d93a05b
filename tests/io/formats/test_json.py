import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.core.errors import UserError
from paraspark.io import json_input
from paraspark.io.chats import users_turns
from paraspark.io.json_columns import JsonColumns
from paraspark.io.json_output import write_json_lines
from paraspark.io.records import Layout
from tests.io.formats.parsing import parse, reuses_tmp_path

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


def parse_json(path, text=None, **layout):
    if text is not None:
        path.write_text(text)
    columns = JsonColumns(Layout(**layout))
    columns.learn(path, path.name)
    return parse(path, columns.read)


def objects(path):
    with json_input.open_objects(path, path.name, Layout()) as rows:
        return [(record.line, record.fault or row) for record, row in rows]


@reuses_tmp_path
@given(st.lists(st.text(), min_size=1))
def test_json_lines_keep_text_exactly(tmp_path, texts):
    write_json_lines(tmp_path / "a.jsonl", ({"text": text} for text in texts))
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == len(texts)
    assert parse_json(tmp_path / "a.jsonl")[1] == [[text] for text in texts]


@reuses_tmp_path
@given(
    st.lists(st.dictionaries(st.text(), values, max_size=3), max_size=4),
    st.sampled_from([None, 2]),
    st.integers(4, 40),
)
def test_an_array_is_read_wherever_its_pieces_end(tmp_path, monkeypatch, rows, indent, piece):
    monkeypatch.setattr(json_input, "PIECE_CHARACTERS", piece)
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=indent))
    assert [row for _, row in objects(tmp_path / "a.json")] == rows


def test_rows_of_an_array_have_their_lines(tmp_path):
    (path := tmp_path / "a.json").write_text('[\n{"a": 1},\n\n7,\n{"a":\n2}]\n{"a": 3}')
    assert [line for line, _ in objects(path)] == [2, 4, 5, 7]
    assert "not one valid JSON object" in objects(path)[1][1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a": "cut', "line 2.*cut short"),
        ('[{"a": 1},\n{"a": 2}', "line 2.*cut short"),
        ('[{"a": 1}\n{"a": 2}]', 'line 2.*"," or a "]" is missing'),
        ('[{"a": 1},\n{a: 2}, {"a": 3}, {"a": 4}]', "line 2.*property name"),
    ],
)
def test_a_broken_array_is_never_read_in_part(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause) as error:
        parse_json(tmp_path / "a.json", text)
    assert "--bad-rows" not in str(error.value)


def test_types_missing_keys_and_faults(tmp_path):
    rows = [{"id": 1, "t": "a", "x": 1}, {"T": "b", "id": 2, "x": "y", "late": [1]}, 1]
    names, (first, second, fault) = parse_json(tmp_path / "a", "\n".join(map(json.dumps, rows)))
    assert names == ["id", "t", "x", "late"]
    assert first == [1, "a", "1", None, "1", None]
    assert second == [2, "b", "y", "[1]", '"y"', "[1]"]
    assert fault[0] == 3


def test_no_number_loses_a_digit(tmp_path):
    numbers = ["0.5", "9007199254740993", "12345678901234567890.12", "1e999", "1e-999", "0.0"]
    for column in (numbers, numbers[:2]):
        _, rows = parse_json(tmp_path / "a", "\n".join(f'{{"n": {n}}}' for n in column))
        assert [Decimal(row[0]) for row in rows] == list(map(Decimal, column))


def test_nan_is_a_gap_among_texts_and_a_value_among_numbers(tmp_path):
    _, (_, row) = parse_json(tmp_path / "a", '{"t": "a", "n": 0.5}\n{"t": NaN, "n": -Infinity}')
    assert row == [None, float("-inf")]


def test_fields_by_dotted_name(tmp_path):
    rows = [{"a.b": {"Doc": {"text": "uno"}}}, {"a.b": None}, {"a.b": {"Doc": {"text": "tres"}}}]
    names, found = parse_json(tmp_path / "a", json.dumps(rows), needed=("a.b.doc.text", "no.such"))
    assert names == ["a.b", "a.b.doc.text"]
    assert [row[1] for row in found] == ["uno", None, "tres"]


@pytest.mark.parametrize(
    "chat",
    [
        [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "uno"},
            {"role": "assistant", "tool_calls": []},
            {"role": "User", "content": [{"type": "image"}, {"type": "text", "text": "dos"}]},
        ],
        [{"from": who, "value": w} for who, w in [("human", "uno"), ("gpt", "x"), ("user", "dos")]],
        [
            {"role": who, "content": words}
            for who, words in [(" USER: ", "uno"), ("user2", "x"), ("### ｈuman", "dos")]
        ],
        {"from": ["human", "gpt", "human"], "value": ["uno", "x", "dos"]},
    ],
)
def test_a_chats_text_is_the_users_turns(chat):
    assert users_turns(chat) == "uno\ndos"
