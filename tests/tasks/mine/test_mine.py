import pandas as pd
import pytest

from paraspark.model.encoder.runtime import Int8Encoder
from paraspark.model.text.spelling import canonical, identity
from paraspark.run.datasets import SAMPLES
from tests.support import brute_force, record, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")
TICKETS = [
    ("007", "How do I reset my password?", "1,5"),
    ("008", "The shop accepts credit cards.", "2"),
    ("009", "How can I reset my password?", "10"),
    ("010", "The shop does not accept credit cards.", "3"),
    ("011", " ", "4"),
    ("012", "How do I reset my password?", ""),
    ("013", "<b>أريد إلغاء اشتراكي</b>", "1"),
    ("014", "<b>أريد إلغاء اشتراكي</b>", "7"),
]


def test_the_classifier_decides_and_the_best_row_is_kept(job, tmp_path):
    source = write_csv(tmp_path / "in.csv", ("Ticket", "Texto", "status"), *TICKETS)
    said = job(
        *("mine", "--input", source, "--id", "ticket", "--keep-by", "status"),
        *("--min-similarity", 0.5, "--output", tmp_path / "out"),
    )
    groups, pairs = table(tmp_path / "out", "groups"), table(tmp_path / "out")
    assert list(groups.columns) == [
        *("Ticket", "Texto", "input_status", "row"),
        *("representative", "is_representative", "status"),
        *("group_size", "truncated", "similarity", "probability"),
    ]
    assert [tuple(row[:3]) for row in groups.to_numpy()] == TICKETS
    assert list(groups.representative) == ["009", "008", "009", "010", "011", "009", "014", "014"]
    assert list(groups.is_representative) == list(groups.representative == groups.Ticket)
    assert list(groups.status) == ["ok"] * 4 + ["empty_text"] + ["ok"] * 3
    assert list(pairs.columns) == [
        *("id1", "id2", "text1", "text2", "similarity", "probability", "is_paraphrase"),
        *("relation", "decided_by", "request_probability"),
    ]
    assert pairs[["id1", "id2", "is_paraphrase"]].to_numpy().tolist() == [
        ["007", "009", True],
        ["007", "012", True],
        ["008", "010", False],
        ["013", "014", True],
    ]
    assert list(pairs.decided_by) == ["network", "rule", "network", "rule"]
    assert "3 of 8 rows (37.5%) are duplicates" in (
        page := (tmp_path / "out/report.html").read_text()
    )
    assert "<b>" not in page
    assert "hit the cap" not in said


def test_a_small_corpus_is_searched_exactly_and_the_cap_is_counted(job, encoder, tmp_path):
    said = job(
        *("mine", "--dataset", "sample", "--no-classifier", "--min-similarity", 0.7),
        *("--neighbours", 2, "--output", tmp_path / "out"),
    )
    lines = pd.Series((SAMPLES / "corpus.txt").read_text().splitlines()).map(canonical)
    first = lines.index.to_series().groupby(lines.map(identity)).transform("min")
    texts, copies = lines[first == lines.index], first[first != lines.index]
    vectors, _ = Int8Encoder(encoder.folder, threads=1).encode(list(texts))
    best = brute_force(vectors, 2, 0.7)
    expected = {tuple(sorted(texts.index[list(pair)])) for pair in best} | set(
        zip(copies, copies.index, strict=True)
    )
    pairs = table(tmp_path / "out")
    found = list(zip(pairs.id1, pairs.id2, strict=True))
    assert found == sorted(expected | set(found))
    # Crowded texts search again, and find no pair below the cut.
    every = {tuple(sorted(texts.index[list(pair)])) for pair in brute_force(vectors, 40, 0.7)}
    assert set(found) <= every | expected
    assert pairs.probability.isna().all()
    capped = len(brute_force(vectors, 3, 0.7) - best)
    assert f"{capped} text(s) hit the cap" in said
    search = record(tmp_path / "out")["search"]
    assert (search["search_recall"], search["capped_texts"]) == (1, capped)


def test_against_an_archive(job, tmp_path):
    start = "The parcel left the warehouse on time. " * 30
    archive = [(f"a{n}", text) for n, (_, text, _) in enumerate(TICKETS)]
    archive += [
        (f"long{n}", f"{start}It was {word}.") for n, word in enumerate(["red", "late", "wet"])
    ]
    other = write_csv(tmp_path / "archive.csv", ("key", "subject"), *archive)
    tonight = ["how can I reset my password?", TICKETS[0][1], "Do you ship?", "Do you ship?"]
    (tmp_path / "new.txt").write_text("\n".join([*tonight, TICKETS[0][1], archive[-1][1]]))
    arguments = (
        *("mine", "--input", tmp_path / "new.txt", "--against", other, "--against-id", "key"),
        *("--against-text", 2, "--neighbours", 2, "--output", tmp_path / "out", "--skip-finished"),
    )
    assert "can't be matched: 1 with an empty text" in job(*arguments)
    groups, pairs = table(tmp_path / "out", "groups"), table(tmp_path / "out")
    assert list(groups.representative) == ["a2", "a0", "2", "3", "a0", "long2"]
    assert list(groups.is_representative) == [False, False, True, True, False, False]
    assert set(pairs[pairs.id1 == 4].id2) == {"a0", "a2"}
    assert "finished already" in job(*arguments)
    write_csv(other, ("key", "subject"), *archive[1:])
    assert "other input or settings" in job(*arguments, status=2)


def test_a_hundred_thousand_copies_and_masked_fillings_are_one_text(job, tmp_path):
    lines = ["Thank you."] * 100_000 + [f"Order {n} has shipped." for n in range(100_000)]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    job("mine", "--input", tmp_path / "in.txt", "--mask", "--output", tmp_path / "out")
    assert table(tmp_path / "out", "groups").representative.value_counts().to_dict() == {
        0: 100_000,
        100_000: 100_000,
    }
    assert list(table(tmp_path / "out").text2) == lines[1:100_000] + lines[100_001:]
    assert record(tmp_path / "out")["texts"]["encoded"] == 2


def test_an_empty_night(job, tmp_path):
    job("mine", "--input", write_csv(tmp_path / "in.csv", ["text"]), "--output", tmp_path / "out")
    assert record(tmp_path / "out")["rows"]["out"] == 0
    assert table(tmp_path / "out").empty
    assert "representative" in table(tmp_path / "out", "groups").columns


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ([["Hello there"], ["Hi"]], [], "add --no-header"),
        ([["question", "body"], ["a", "b"]], ["--text", "body,"], "has an empty name"),
        ([["text"], ["a"]], ["--keep", "nowhere.csv"], "There is no file"),
        ([["text", "n"], ["a", "high"]], ["--keep-by", "n"], "must hold numbers, or dates"),
        ([["text", "n"], ["a", "1,200"]], ["--keep-by", "n"], "decimals or for thousands"),
        ([["text", "n"], ["a", "1.200"], ["b", "9,5"]], ["--keep-by", "n"], "for thousands"),
        ([["text", "n"], ["a", "1"], ["b", "1"]], ["--id", "n"], "a different id in every row"),
        ([["text"], ["a"]], ["--against-id", "n"], "need --against"),
        ([["text"], ["a"]], ["--against", "x", "--keep-by", "n"], "not both"),
        ([["n", "text"], [1, ""], [2, ""], [3, "a"]], [], "2 of 3 rows got no score"),
    ],
)
def test_mistakes(job, tmp_path, rows, arguments, message):
    source = write_csv(tmp_path / "in.csv", *rows)
    assert message in job(
        "mine", "--input", source, *arguments, "--output", tmp_path / "o", status=2
    )
