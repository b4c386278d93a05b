import re
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.core.errors import UserError
from paraspark.io.columns import USUAL_TEXTS
from tests.io.formats.parsing import reuses_tmp_path


@pytest.fixture
def corpus(read):
    return partial(read, expected=USUAL_TEXTS, needed=("text",))


words = st.sampled_from(["Question", "Text", "body", "Email", "7", "Where is it?", "message"])


@reuses_tmp_path
@given(
    st.sampled_from(
        ["id,type,body", "id,kind,comment", "text,2024,2025", ",type,What went wrong?"]
    ),
    st.lists(st.lists(words, min_size=3, max_size=3), min_size=1, max_size=8),
    st.sampled_from(["", "Tickets of May\n", "Tickets,,\n\n"]),
)
def test_a_row_of_data_never_wins_over_the_header(corpus, header, rows, title):
    text = "\n".join([title + header, *map(",".join, rows)])
    try:
        outcome = corpus(text)[1]
    except UserError as error:
        outcome = "Say which with --header-row" in str(error)
    assert outcome in (rows, True)
    assert corpus(text, header_row=1 + title.count("\n"))[1] == rows


@pytest.mark.parametrize(
    "text",
    [
        "id,type,body\nA,Question,Text\nB,Text,Help\n",
        "kind,comment\nProblem,It broke\nQuestion,Where is my parcel?\n",
        "kind,comment\nProblem,It broke\nTask,Move it\nQuestion,Help\n",
        "comment\nuno\ntext\ntres\n",
        "text\nmessage\ndos\n",
        "utterance,2024\nhello there,1\nquestion,\nbye now,2\n",
        "0\nhello there\nquestion\nbye now\n",
        "question,answer\nwhat is it,a thing\nAnswer,Question\n",
        "Great service\nSlow\nGreat service\n",
    ],
)
def test_known_words_in_the_data_stop_nothing(corpus, text):
    assert corpus(text)[1] == [line.split(",") for line in text.splitlines()[1:]]


@pytest.mark.parametrize(
    "title", ["Exported by,Ana\n", "Exported,2026-03-01\nRows,1\n", "By,Ana\nFor,Luis\n\n"]
)
def test_a_title_as_wide_as_the_table(read, title):
    assert read(f"{title}text1,text2\na,b\n") == (["text1", "text2"], [["a", "b"]])


@pytest.mark.parametrize(
    ("text", "upper", "lower"),
    [
        ("kind,channel\nQuestion,Text\nTask,Web\n", 1, 2),
        ("Tweets\ntext\nhola\n", 1, 2),
        ("text\nquien,dijo\nAna,hola\n", 1, 2),
        ("Question,Why do people leave us?\nid,text\n1,hola\n", 1, 2),
        ("comment\n1,It broke\n2,It works\n", 1, 2),
        ("id,2024\nq,text\nb,hello there\n", 1, 2),
        ("Customer comment\nhello there\nMessage\nbye now\n", 1, 3),
        ("Customer comment\nhello there, you\nbye now, all\n", 1, 2),
    ],
)
def test_a_file_that_reads_both_ways_says_how_to_choose(corpus, text, upper, lower):
    with pytest.raises(UserError, match=f"--header-row {upper} or --header-row {lower}"):
        corpus(text)
    for line in (upper, lower):
        assert corpus(text, header_row=line)[1] == [
            re.split(", ?", row) if "," in text.splitlines()[line - 1] else [row]
            for row in text.splitlines()[line:]
        ]


@pytest.mark.parametrize("name", ["text", "comment"])
@pytest.mark.parametrize("first", ["Hello, I need a refund", "Question, is it free?"])
def test_one_column_of_sentences_keeps_its_commas(corpus, name, first):
    texts = [first, "Hi, where is my parcel", "It cost 1,000 pesos"]
    assert corpus("\n".join([name, *texts])) == ([name], [[text] for text in texts])


@pytest.mark.parametrize("title", ["My tweets\n", "Tweets\n\n", "# Exported: May\n# By Ana\n"])
def test_a_title_above_one_column(corpus, title):
    assert corpus(f"{title}text\nhola\n") == (["text"], [["hola"]])


@pytest.mark.parametrize("name", ["text", "queja"])
def test_a_title_with_a_comma_above_two_columns(corpus, name):
    assert corpus(f"Tickets, May\n\nid,{name}\n1,a\n2,b\n")[0] == ["id", name]


def test_ids_that_sound_like_a_pair_of_columns(read):
    with pytest.raises(UserError, match="--header-row 1"):
        read("a,b,left,right\ns1,s2,It sat.,A cat sat.\ns3,s4,No.,Yes.\n", expected=("s1", "s2"))


def test_a_text_may_equal_the_title_and_one_column_be_padded(corpus):
    rows = ["good", "Feedback", "Feedback", "bad", "Feedback"]
    assert corpus("\n".join(["Feedback", "", "text", *rows]))[1] == [[row] for row in rows]
    assert corpus('text\n"Hello, world",\n"Bye",\n')[1] == [["Hello, world"], ["Bye"]]


def test_files_that_were_joined_end_to_end(read):
    one = '\ufeffPairs of May\n"text1","text2"\na,b\n'
    assert read(one * 2 + "TEXT1, Text2\nc,d\n")[1] == [["a", "b"], ["a", "b"], ["c", "d"]]
    assert "another order" in read("text1,text2\na,b\ntext2,text1\nd,c\n")[1][1][1]
    assert read("text1\nText1\ntext1\nb\n")[1] == [["Text1"], ["b"]]
