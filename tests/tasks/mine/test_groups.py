import random

import pandas as pd
import pytest

import paraspark
from paraspark.core.progress import Progress
from paraspark.engine.local import LocalEngine
from paraspark.engine.scoring import score_texts
from paraspark.engine.search import neighbours
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from paraspark.tasks.mine import grouping, turns
from tests.models.test_builtin3 import DECISIONS
from tests.support import ROOT, record, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder", "network")
CASES = ROOT / "tests/cases"


@pytest.fixture(scope="module")
def queries(data):
    rows = pd.read_csv(data / "banking77/train.tsv.gz", sep="\t")
    return rows[rows.intent.isin(rows.intent.unique()[:2])].sample(60, random_state=0)


def test_builtin_2_folds_spellings_before_the_search(job, tmp_path):
    source = CASES / "spelling-copies.csv"
    job(
        "mine",
        "--input",
        source,
        "--id=id",
        "--model=builtin-2",
        "--effort=fast",
        "--output",
        tmp_path,
    )
    groups = table(tmp_path, "groups")
    assert list(groups.representative.value_counts()) == [2] * 6
    assert set(groups.group_size) == {2}
    assert record(tmp_path)["texts"]["encoded"] == 6


def test_a_group_larger_than_the_cap_is_one_group(job, tmp_path):
    """The first is of copies. The second is of rewordings, which fill each other's lists. The
    threshold is so low that all of those match."""
    verbs = "reset", "change", "update"
    asks = [f"{how} I {verb} my password?" for how in ("How do", "How can") for verb in verbs]
    asks += [f"{word}, {ask[0].lower()}{ask[1:]}" for word in ("Hi", "Please") for ask in asks]
    (source := tmp_path / "in.txt").write_text(
        "\n".join((CASES / "all-match.txt").read_text().splitlines() + asks)
    )
    options = "--effort", "fast", "--threshold", 1e-5, "--min-similarity", 0.7, "--neighbours", 2
    assert "hit the cap" in job("mine", "--input", source, *options, "--output", tmp_path / "o")
    groups = table(tmp_path / "o", "groups")
    assert list(groups.representative) == [0] * 30 + [30] * 18
    assert groups.probability[~groups.is_representative].min() >= 1e-5


@pytest.mark.parametrize("options", [[], ["--no-classifier"]])
def test_long_texts_are_told_apart_by_what_differs(job, tmp_path, options):
    source = CASES / "shared-opening.csv"
    said = job("mine", "--input", source, "--id", "id", *options, "--output", tmp_path)
    groups = table(tmp_path, "groups").set_index("id")
    assert groups.representative[~groups.is_representative].to_dict() == {"dup-b": "dup-a"}
    assert groups.truncated.all()
    assert "16 text(s) are truncated" in said
    assert "--passages" in said


def test_the_network_reads_a_rows_few_best_and_nothing_twice(job, queries, tmp_path):
    queries = queries.assign(intent=queries.intent + list("ab" * 30))  # So some must cross.
    queries.to_csv(source := tmp_path / "in.csv", index=False)
    arguments = "mine", "--input", source, "--cache", tmp_path / "cache", "--label", "intent"
    job(*arguments, "--explain", "--output", out := tmp_path / "first")
    groups, pairs, texts = table(out, "groups"), table(out), record(out)["texts"]
    assert len(queries) < texts["judged_pairs"] <= len(pairs) <= 3 * len(queries)
    assert list(pairs.columns[-4:]) == [
        "reasons",
        "unmatched1",
        "unmatched2",
        "request_probability",
    ]

    # Each member matched its own representative, and the model alone says the same of the two.
    members = groups[~groups.is_representative]
    kept = groups.loc[members.representative]
    assert kept.is_representative.all()
    scorer = open_scorer(ModelOptions(), Progress(), mining=True)
    scored = score_texts(LocalEngine(), scorer, kept.text, members.text, ["probability"])
    assert list(members.probability) == pytest.approx(list(scored.probability), abs=1e-6)
    assert members.probability.min() >= record(out)["models"]["classifier"]["threshold"]
    assert list(groups.group_size) == list(groups.groupby("representative").row.transform("size"))

    metrics = record(out, "metrics")
    assert metrics["deleted"] == len(members) > 3
    assert metrics["crossing"] > 0
    assert "Deletions with another intent" in (out / "report.html").read_text()
    assert metrics["crossing"] == (kept.intent.to_numpy() != members.intent.to_numpy()).sum()
    for at in metrics["thresholds"][7:]:
        assert abs(at["cosine"]["deleted"] - at["deleted"]) <= 5
    page = (out / "report.html").read_text()
    titles = "What will be deleted", "weakest merges", "nearest misses", "largest groups", "against"
    assert sorted(titles, key=page.index) == list(titles)

    assert 0 < texts["reread_pairs"] < texts["judged_pairs"]
    verdicts = len(pd.read_parquet(list(tmp_path.glob("cache/verdicts/*/*small*/*/*.parquet"))))
    job(*arguments, "--threshold", 0.2, "--output", tmp_path / "second")
    again = record(tmp_path / "second")
    assert again["texts"]["encoded"] == 0
    assert again["mined"]["duplicates"] > len(members)
    asked = pd.read_parquet(list(tmp_path.glob("cache/verdicts/*/*small*/*/*.parquet"))).key
    assert len(asked) == asked.nunique() == verdicts + again["texts"]["judged_pairs"]


def test_a_row_gets_its_two_closest_and_its_earliest_candidate_or_all(queries):
    texts = list(queries.text[:20])
    every, few = (
        paraspark.mine(texts, effort=e, neighbours=20, min_similarity=0.6).pairs
        for e in ("thorough", "balanced")
    )
    by_row = every.groupby("id2")
    likely = every[every.similarity >= 0.8].sort_values("id1").groupby("id2").head(1)
    chosen = (by_row.similarity.rank(ascending=False) <= 2) | every.index.isin(likely.index)
    assert len(few) < len(every)
    expected, found = (
        every[chosen.sort_index()].reset_index(drop=True),
        ["id1", "id2", "similarity"],
    )
    pd.testing.assert_frame_equal(few[found], expected[found])
    # The small network's clear noes stand. Every yes is the large one's.
    pd.testing.assert_frame_equal(few[few.is_paraphrase], expected[few.is_paraphrase])


def test_a_large_corpus_loses_the_same_rows_for_fewer_pairs(monkeypatch, queries):
    whole = paraspark.mine(queries)
    monkeypatch.setattr(grouping, "MANY_PAIRS", 0)
    monkeypatch.setattr(turns, "SLICE_PAIRS", len(whole.pairs) // 3)
    sliced = paraspark.mine(queries)
    assert len(sliced.pairs) < len(whole.pairs)
    pd.testing.assert_frame_equal(sliced.groups, whole.groups)
    pd.testing.assert_frame_equal(sliced.rethreshold(0.9).groups, whole.rethreshold(0.9).groups)
    assert len(whole.rethreshold(0.9).removed) < len(whole.removed)


def test_every_case_of_a_decision_is_right_in_mine():
    """Each pair is under a key of its own, since some share a text."""
    rows = DECISIONS.reset_index().melt("index", ["text1", "text2"], value_name="text")
    groups = paraspark.mine(rows, text="text", within="index").groups
    assert list(~groups.is_representative[len(DECISIONS) :]) == list(DECISIONS.label == 1)


def test_an_input_column_gives_its_name_to_a_result():
    rows = pd.DataFrame({"text": ["Hello there.", "hello there"], "similarity": ["a", "b"]})
    groups = paraspark.mine(rows, no_classifier=True).groups
    assert list(groups.input_similarity) == ["a", "b"]
    assert groups.similarity[1] == 1


def test_rows_match_only_within_their_keys(job, tmp_path):
    ask, again = "How do I reset my password?", "How can I reset my password?"
    rows = [(ask, "a", "bc"), (ask, "ab", "c"), (ask, "", ""), (again, "a", "bc"), (again, "", "")]
    source = write_csv(tmp_path / "in.csv", ("text", "Customer", "lang"), *rows, (again, "x", ""))
    job("mine", "--input", source, "--within", "customer, lang", "--output", tmp_path / "o")
    assert list(table(tmp_path / "o", "groups").representative) == [0, 1, 2, 0, 4, 5]
    said = job("mine", "--input", source, "--within", "shop", "--output", tmp_path / "p", status=2)
    assert 'no column "shop"' in said


def test_keys_agree_across_types_with_against():
    rows = pd.DataFrame({"text": ["Hello there."] * 3, "shop": [7.0, None, 8.5]})
    other = pd.DataFrame({"text": ["Hello there."] * 3, "shop": ["", "8", "7"]})
    groups = paraspark.mine(rows, against=other, within="shop", no_classifier=True).groups
    assert list(groups.representative) == [2, 1, 2]
    assert list(groups.is_representative) == [False, True, True]


@pytest.mark.parametrize("largest_small", [None, 10, 1000])
def test_other_keys_use_up_no_neighbours(queries, monkeypatch, largest_small):
    """Whether the keys are searched together, or in full one by one, or some each way."""
    seeded = random.Random(0)
    keys = [seeded.choice(["huge"] * 20 + list(range(20))) for _ in queries.text]
    rows = pd.DataFrame({"text": list(queries.text), "key": list(map(str, keys))})
    if largest_small:
        monkeypatch.setattr(neighbours, "EXACT_COMPARISONS", 1)
        monkeypatch.setattr(neighbours, "LARGEST_SMALL_SCOPE", largest_small)
    options = {"model": "builtin-1", "threshold": 1, "min_similarity": 0.5, "neighbours": 1}
    pairs = paraspark.mine(rows, within=["key"], **options).pairs
    vectors = pd.DataFrame(list(paraspark.embed(rows).embedding), dtype=float)
    expected = set()
    for _, own in vectors.groupby(rows.key):
        cosines = (own @ own.T).where(lambda c: c < 0.99999, -1)
        nearest = cosines.idxmax()[cosines.max() >= 0.5]
        expected |= {tuple(sorted(pair)) for pair in nearest.items()}
    assert set(zip(pairs.id1, pairs.id2, strict=True)) == expected
