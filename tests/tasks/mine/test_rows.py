"""What a row is: all of its columns and turns, and its templates and long documents."""

import json
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paraspark
from paraspark.core.errors import UserError
from paraspark.engine.pairs import Pairs
from paraspark.tasks.parts import parts
from tests.support import ROOT, record, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder", "network")
CASES = ROOT / "tests/cases"
ASK, AGAIN = "How do I reset my password?", "How can I reset my password?"
FOOTER = (
    "This e-mail is confidential and meant only for the addressee.\n"
    "If you have received it in error, please tell the sender\nand delete it."
)


def deletions(groups):
    ids = groups["id"] if "id" in groups else groups["row"]
    gone = ~groups.is_representative
    return dict(zip(ids[gone].astype(str), groups.representative[gone].astype(str), strict=True))


def mined(rows, **options):
    return deletions(paraspark.mine(rows, **options).groups)


@pytest.mark.parametrize("on", ["local", pytest.param("spark", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("subject-and-body.csv", "--id id", {"7": "6"}),
        ("two-text-fields.json", "--text instruction,input", {"3": "2"}),
        ("two-text-fields.json", "", {}),
        ("chat-answers.jsonl", "--id id", {}),
        ("chat-context.jsonl", "--id id --text messages.prompt", {"dup-b": "dup-a"}),
        ("issue-template.csv", "--id id", None),
        ("leases.csv", "--id id --passages", {}),
        ("leases.csv", "--id id", {}),
        ("leak-test.csv", "--id id --against leak-documents.csv", {"q1": "d1", "q2": "d1"}),
    ],
)
def test_the_cases(job, tmp_path, on, name, options, expected):
    if expected is None:  # As the same sentences do without the template.
        rows = pd.read_csv(CASES / name)
        expected = mined(rows.assign(text=rows.text.str.split("\n").str[1]), id="id")
        assert len(expected) >= 3
    words = [CASES / word if word.endswith(".csv") else word for word in options.split()]
    job("mine", "--input", CASES / name, *words, f"--engine={on}", "--output", tmp_path)
    assert deletions(table(tmp_path, "groups")) == expected


@pytest.mark.parametrize(
    "names",
    [
        ("Asunto", "Descripción"),
        ("الموضوع", "الوصف"),
        ("Title", "text"),
        ("Subject", "TicketDescription"),
        ("Asunto", "Descripción del problema"),
    ],
)
def test_every_usual_column_counts_and_is_named(job, tmp_path, names):
    rows = [("Card 4417", ASK), ("Card 9902", ASK), ("Card 4417", AGAIN), ("", ASK), (ASK, "")]
    source = write_csv(tmp_path / "in.csv", names[::-1], *(row[::-1] for row in rows))
    said = job("mine", "--input", source, "--output", out := tmp_path / "o")
    assert f'in "{names[0]}" and "{names[1]}"' in said
    assert record(out)["reading"]["text_columns"] == list(names)
    assert deletions(table(out, "groups")) == {"2": "0"}
    assert list(table(out).query("is_paraphrase").text2) == [f"Card 4417\n{AGAIN}"]


def test_a_column_whose_name_has_a_comma_wins_and_a_label_is_no_text():
    rows = pd.DataFrame({"a,b": [ASK, AGAIN], "a": ["x", "y"], "b": ["z", "z"]})
    assert mined(rows, text="a,b") == {"1": "0"}
    assert mined(rows.drop(columns="a,b"), text=["a", "b"]) == {}
    assert mined(rows.set_axis(["text", "output", "b"], axis=1), label="output") == {"1": "0"}


def chat(*turns, **more):
    roles = "human", "gpt"
    return {
        "conversations": [{"from": roles[n % 2], "value": t} for n, t in enumerate(turns)]
    } | more


@pytest.mark.parametrize(
    "form", ["jsonl", "parquet", "pandas", pytest.param("spark", marks=pytest.mark.slow)]
)
def test_a_chat_brings_its_system_prompt_and_pictures(job, tmp_path, request, form):
    rows = [
        chat(ASK, "Use the link.", system="Be brief.", images=["a.png"]),
        chat(ASK, "Use the link.", system="Be brief.", images=["b.png"]),
        chat(ASK, "Use the link.", system="Answer in French.", images=["a.png"]),
        chat(ASK, "You can't.", system="Be brief.", images=["a.png"]),
        chat(AGAIN, "Use the link.", system="Be brief.", images=["a.png"]),
    ]
    pd.DataFrame(rows).to_parquet(tmp_path / "in.parquet")
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def run(**options):
        if form == "pandas":
            return mined(pd.read_parquet(tmp_path / "in.parquet"), **options)
        if form == "spark":
            frame = request.getfixturevalue("spark").read.parquet(str(tmp_path / "in.parquet"))
            return deletions(paraspark.mine(frame, **options).groups.toPandas())
        words = [f"--{name}={value}" for name, value in options.items()]
        job(
            "mine", f"--input={tmp_path}/in.{form}", *words, "--overwrite", f"--output={tmp_path}/o"
        )
        return deletions(table(tmp_path / "o", "groups"))

    assert run() == {"4": "0"}
    assert run(text="conversations.prompt") == {"3": "0", "4": "0"}


def test_tool_calls_count_but_not_their_ids():
    def calling(city, call):
        function = {"name": "weather", "arguments": city}
        answer = {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": call, "function": function}],
        }
        return [{"role": "user", "content": "Is it raining there?"}, answer]

    chats = [calling("Lima", "1"), calling("Quito", "2"), calling("Lima", "3"), [], []]
    assert mined(pd.DataFrame({"messages": chats})) == {"2": "0"}


def test_a_template_hides_no_rewording_among_many_rows():
    """With one neighbour each, only what is left of a row can find its twin."""
    form = pd.read_csv(CASES / "issue-template.csv").text[0].split("\n")
    plain = [ASK, *pd.read_csv(CASES / "leases.csv").text[0].split(". "), AGAIN]
    filled = ["\n".join([*form[2:] * 4, text, *form[:1]]) for text in plain]
    assert mined(filled, neighbours=1) == {str(len(plain) - 1): "0"}


def test_a_shared_line_that_differs_keeps_rows_apart():
    form = "Problem:\n{}\nSeverity:\n{}\n- [{}] I have restarted the app{}"
    rows = [(ASK, "High", "x", ""), (ASK, "Low", "x", ""), (ASK, "High", " ", "")]
    rows += [(ASK, "High", "x", "\nAlso close my account."), (AGAIN, "High", "x", "")]
    assert mined([form.format(*row) for row in rows]) == {"4": "0"}


def test_pairs_with_parts_and_without_are_read_in_one_step(monkeypatch):
    """On Spark each step costs seconds, and a large corpus takes them in every round."""
    steps, read = [], Pairs.with_verdict
    monkeypatch.setattr(Pairs, "with_verdict", lambda *given: steps.append(1) or read(*given))
    doses = "Take 5 mg every morning.", "Take 5 g every morning."
    texts = [ASK, AGAIN, *(f"{text}\n{FOOTER}" for text in (ASK, AGAIN, *doses))]
    rows = pd.DataFrame({"text": texts, "key": list("aabbbb")})
    assert mined(rows, text="text", within="key") == {"1": "0", "3": "2"}
    assert len(steps) == 1


def test_a_legal_footer_on_one_side_makes_no_difference():
    texts = [ASK, f"{AGAIN}\nThanks, Eva\n{FOOTER}", f"Close my account.\n{FOOTER}"]
    texts += [f"{ASK}\n{FOOTER}\nAlso close my account."]
    assert mined(texts) == {"1": "0"}


@pytest.mark.parametrize(
    "more",
    [
        "This email contains another customer's confidential bank details and 400 card numbers.",
        "This message is intended as formal notice that I will sue you for $5,000 on Monday.",
        "Me sale este mensaje: el destinatario no existe, código 550, desde el lunes pasado.",
        "هذه الرسالة تطلب مني الرقم السري لبطاقتي وقد أرسلته لهم وسحبوا 5000 ريال من حسابي.",
    ],
)
def test_a_customers_own_words_are_no_footer(more):
    assert mined([ASK, f"{ASK}\n{more}"]) == {}


@pytest.mark.parametrize(("yes", "no"), ["☑☐", ("[✓]", "[ ]"), ("(X)", "( )")])
def test_ticks_count(yes, no):
    assert mined([f"{yes} refund {no} replace", f"{no} refund {yes} replace"]) == {}


def test_a_title_beside_a_longer_text_of_an_unknown_name_is_not_taken_alone():
    rows = pd.DataFrame(
        {"subject": "Need help", "customer": "Ana Díaz", "Q7": [ASK, "Where is it?"]}
    )
    with pytest.raises(UserError, match="--text subject,Q7"):
        paraspark.mine(rows)
    assert mined(rows.drop(columns="Q7")) == {"1": "0"}


def test_speakers_and_what_a_part_has_attached_count():
    def turn(**more):
        return [
            {"role": "user", "content": [{"text": ASK, "image": more.pop("image", None)}], **more}
        ]

    chats = [turn(name="Ann"), turn(name="Bob"), turn(image="a.png"), turn(image="b.png")]
    assert mined(pd.DataFrame({"messages": [*chats, turn(name="Ann", time=5)]})) == {"4": "0"}


def test_an_answer_belongs_to_its_question_and_a_sentence_to_its_column():
    lease = pd.read_csv(CASES / "leases.csv").text[0]
    texts = [
        f"{lease}\nAre cats allowed?\n{a}\nMay I sublet?\n{b}"
        for a, b in (("Yes.", "No."), ("No.", "Yes."))
    ]
    assert mined(texts, passages=True) == mined(texts[:1], against=texts[1:]) == {}
    good, bad = "Use the link on the login page.", "That can't be done at all."
    rows = pd.DataFrame({"prompt": ASK, "chosen": [good, bad, good], "rejected": [bad, good, bad]})
    assert mined(rows, passages=True) == {"2": "0"}


LINES = st.lists(
    st.sampled_from(["Steps:", "It fails.", " It fails.", "No. Yes.", "x"]), min_size=1
)


@given(LINES, LINES)
def test_parts_are_the_same_either_way_and_hide_no_difference(first, second):
    a, b = ("\n".join(["Title", *lines]) for lines in (first, second))
    found = parts(a, b, None) or [(a, b)]
    assert [part[::-1] for part in parts(b, a, None) or [(b, a)]] == found
    assert any(own != other for own, other in found) == (a != b)


def test_identical_cells_are_copies_at_any_length(job, tmp_path, caplog):
    long = "The parcel is late. " * 6_000
    rows = [(long,), (ASK,), (long,), (long + "!",), (long * 10,), (long * 10,)]
    source = write_csv(tmp_path / "in.csv", ["text"], *rows)
    job("mine", "--input", source, "--output", out := tmp_path / "o")
    assert deletions(groups := table(out, "groups")) == {"2": "0", "5": "4"}
    assert list(groups.status) == ["ok", "ok", "ok", "too_long", "ok", "ok"]
    assert mined([long * 10, long * 10], passages=True) == {"1": "0"}
    assert mined([ASK, long * 10], against=[long * 10]) == {"1": "0"}
    assert "1 row(s) of --against have over 1,000,000 characters" in caplog.text


def test_a_long_text_of_the_other_corpus_is_searched_whole():
    lease = pd.read_csv(CASES / "leases.csv").text[0]
    other = ["Do you ship to Peru?", f"{lease} " * 200 + AGAIN]
    rows = [
        ASK,
        "Do you deliver to Peru?",
        "Guests may stay for a short visit. The rent is 900 euros.",
    ]
    rows += ["Guests may stay for a short visit. The rent is 950 euros."]
    found = paraspark.mine(rows, against=other)
    assert deletions(found.groups) == {"0": "1", "1": "0", "2": "1"}
    assert list(found.pairs.text2[:2]) == [AGAIN, other[0]]
    assert list(found.rethreshold(1).removed.index) == [2]


def test_a_greeting_is_nothing_new_in_a_document():
    lease = pd.read_csv(CASES / "leases.csv").text[0]
    texts = [lease, f"Hello,\n{lease}\n---\nThanks!", lease.replace("Pets are", "Pets aren't")]
    assert mined(texts, passages=True) == {"1": "0"}
    assert mined(texts[1:], against=texts[:1], passages=True) == {"0": "0"}


def test_a_store_keeps_its_columns(tmp_path, caplog):
    rows = pd.DataFrame(
        {"id": [1, 2, 3], "subject": ["Login", "Login", "Card"], "body": [ASK, AGAIN, ASK]}
    )
    paraspark.mine(rows[:1], id="id", store=tmp_path)
    gone = {"1": "1", "2": "1"}  # The first is sent again.
    assert mined(rows.assign(ticket_summary=list("abc")).iloc[:, ::-1], store=tmp_path) == gone
    assert "made without ticket_summary" in caplog.text
    assert mined(rows.set_axis(["id", "asunto", "cuerpo"], axis=1), store=tmp_path) == gone
    for frame, text in ((rows, "body"), (rows.drop(columns="subject"), None)):
        with pytest.raises(UserError, match="compares subject, body"):
            paraspark.mine(frame, text=text, store=tmp_path)


def test_an_older_store_goes_on_with_its_one_column(tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/store-2", tmp_path / "old")
    old = pd.read_csv(stored / "groups.csv")
    groups = paraspark.mine(old[["id", "text", "shop"]].assign(title="x"), store=stored / "store")
    assert list(groups.groups.representative) == list(old.representative)
