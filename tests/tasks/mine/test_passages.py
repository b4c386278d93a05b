import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paraspark
from paraspark.model.text.sentences import sentence_spans
from tests.support import table, write_csv

FILLER = [
    "The harbour was closed for three days after the storm. ",
    "Bees find their way home by the angle of the sun. ",
    "Her grandfather repaired clocks in a village near the border. ",
    "Bread rises more slowly in a cold kitchen. ",
    "The committee will publish its findings next spring. ",
]
ASK, AGAIN = "How do I reset my password?", "How can I reset my password?"


@pytest.mark.parametrize(
    "sentences",
    [
        ["😀 Dr. Smith paid 3.50 dollars.", "Was it enough?"],
        ["¿Dónde está el Sr. García?", "¡No lo sé!", "Llegó ayer."],
        ['She wrote: "The bus was late.', 'We walked."', "(Nobody minded.", "It was warm.)"],
        ["The café is shut.", "«Ask Mrs. Jones.»", "It isn't far."],
        ["Opening hours\n", "The shop is shut on\nall public holidays."],
        ["هل وصل الطلب؟", "لم يصل بعد.", "شكرا لك!"],
    ],
)
def test_sentences(sentences):
    text = "  " + " ".join(sentences) + "\n"
    assert [text[start:end] for start, end in sentence_spans(text)] == [
        s.strip() for s in sentences
    ]


@given(st.text('ab A.?؟¿ن😀\n\r"(', max_size=60))
def test_sentences_lose_nothing_and_never_overlap(text):
    found = "".join(text[start:end] for start, end in sentence_spans(text))
    assert "".join(found.split()) == "".join(text.split())


@pytest.mark.usefixtures("encoder", "network")
def test_a_test_set_inside_documents(job, tmp_path):
    documents = {
        "d1": "😀 " + "".join(FILLER[:3]) + AGAIN + " " + FILLER[3],
        "d2": FILLER[4] * 3000 + "هل يمكنني إلغاء اشتراكي؟ لم يصل الطلب بعد.",
    }
    rows = {
        "reworded": ASK,
        "arabic": "هل يمكنني الغاء اشتراكي؟",
        "most": FILLER[1] + "It is late.",
        "little": ASK + " The glacier has lost a third of its length since the first survey.",
        "none": "The shop accepts credit cards.",
        "empty": "",
    }
    source = write_csv(tmp_path / "test.csv", ("id", "text"), *rows.items())
    pd.DataFrame(documents.items(), columns=["id", "text"]).to_parquet(tmp_path / "train.parquet")
    job(
        *("mine", "--input", source, "--against", tmp_path / "train.parquet", "--id", "id"),
        *("--passages", "--explain", "--output", tmp_path / "out"),
    )
    groups, pairs = table(tmp_path / "out", "groups"), table(tmp_path / "out")
    assert list(groups.representative) == ["d1", "d2", "most", "little", "none", "empty"]
    most = len(FILLER[1].strip()) / (len(rows["most"]) - 1)
    little = len(ASK) / (len(rows["little"]) - 1)
    assert list(groups.matched_share[:5]) == pytest.approx([1, 1, most, little, 0])
    assert list(pairs.columns[9:13]) == ["start1", "end1", "start2", "end2"]
    assert pairs.is_paraphrase.sum() == 4
    for pair in pairs.itertuples():
        assert rows[pair.id1][pair.start1 : pair.end1] == pair.text1
        assert documents[pair.id2][pair.start2 : pair.end2] == pair.text2


@pytest.mark.usefixtures("encoder", "network")
def test_a_document_goes_only_to_one_that_holds_all_of_it():
    whole = "".join(FILLER[:3]) + ASK
    texts = [
        FILLER[1] + FILLER[2],  # An excerpt, though it comes first.
        whole,
        AGAIN + " " + "".join(FILLER[2::-1]),
        FILLER[0] + FILLER[3],
        whole,
        FILLER[4] * 2,
    ]
    mined = paraspark.mine(texts, passages=True)
    assert list(mined.groups.representative) == [1, 1, 1, 3, 1, 5]
    assert list(mined.groups.matched_share.round(1)) == [1, 1, 1, 0.6, 1, 0]
    assert not mined.pairs.duplicated(["id1", "id2", "start1", "start2"]).any()
    for pair in mined.pairs.itertuples():
        assert pair.id1 != pair.id2
        assert texts[pair.id1][pair.start1 : pair.end1] == pair.text1
        assert texts[pair.id2][pair.start2 : pair.end2] == pair.text2


@pytest.mark.usefixtures("encoder")
def test_a_long_footer_does_not_hide_the_document_that_has_the_rest():
    footer, own = FILLER[0] + FILLER[1], [*FILLER[2:], "Do you ship to Canada? ", ASK + " "]
    texts = [text + footer for text in own] + [footer + own[-1]]
    groups = paraspark.mine(texts, passages=True, no_classifier=True, neighbours=2).groups
    assert list(groups.representative) == [0, 1, 2, 3, 4, 4]


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize("count", [0, 3000])
def test_a_sentence_that_every_document_has(job, tmp_path, count):
    rows = [(FILLER[0] + FILLER[1 + n % 2], n % 2) for n in range(count)]
    source = write_csv(tmp_path / "in.csv", ("text", "kind"), *rows)
    arguments = "--passages", "--no-classifier", "--label", "kind"
    job("mine", "--input", source, *arguments, "--output", tmp_path / "out")
    assert list(table(tmp_path / "out", "groups").representative) == [0, 1] * (count // 2)
    assert len(table(tmp_path / "out")) <= 2 * count
