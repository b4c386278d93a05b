"""The networks in the jobs: their cache, their absence, and what mine and train make of them."""

import json
from http.server import BaseHTTPRequestHandler

import pandas as pd
import pytest

import paraspark
from tests.support import ROOT, loopback, record, run, table

pytestmark = pytest.mark.usefixtures("encoder", "judge", "network")
CASES = ROOT / "tests/cases"


def test_verdicts_are_announced_cached_and_pruned(job, tmp_path):
    arguments = "score", "--input", CASES / "decisions.csv", "--cache", tmp_path / "cache"
    said = job(*arguments, "--output", tmp_path / "cold")
    cold = table(tmp_path / "cold")
    judged = record(tmp_path / "cold")["texts"]["judged_pairs"]
    assert judged >= (cold.decided_by == "network").sum() > 20
    assert f"The model will read {judged} pair(s), in less than a minute" in said
    assert record(tmp_path / "cold")["models"]["classifier"]["effort"] == "balanced"
    assert list(cold.text2) == list(pd.read_csv(CASES / "decisions.csv").text2)
    assert "The model will read" not in job(*arguments, "--output", tmp_path / "warm")
    counts = record(tmp_path / "warm")["texts"]
    assert (counts["cached_pairs"], counts["judged_pairs"]) == (len(cold), 0)
    job(*arguments, "--explain", "--output", tmp_path / "explained")
    counts = record(tmp_path / "explained")["texts"]
    assert (counts["doubted_pairs"], counts["judged_pairs"], counts["reread_pairs"]) == (
        judged,
        0,
        0,
    )
    assert table(tmp_path / "warm").equals(cold)
    job("prune_cache", "--cache", tmp_path / "cache", "--unused-days", 0)
    assert not list((tmp_path / "cache").rglob("*.parquet"))


@pytest.mark.slow
def test_a_network_that_cannot_be_fetched_has_no_stand_in(encoder, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

    (tmp_path / "home").mkdir()
    (tmp_path / "home/encoders").symlink_to(encoder.folder.parent)
    with loopback(Refusing) as url:
        hub = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        hub |= {"PARASPARK_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
        names = "Maria Lopez", "Marta Lopez"
        for command in (
            ["compare", *names],
            ["train", "--dataset=sample", "--output", tmp_path / "o"],
        ):
            said = run("paraspark", *command, status=2, **hub)
            assert "could not be downloaded" in said
            assert "`paraspark fetch`" in said
        assert "Warning" not in run("paraspark", "compare", *names, "--model=builtin-1", **hub)
    assert not (tmp_path / "o/run.json").exists()


def test_a_run_that_fell_back_to_fast_is_not_skipped(job, tmp_path):
    arguments = (
        "score",
        "--dataset=sample",
        "--output",
        tmp_path,
        "--skip-finished",
        "--model=builtin-1",
    )
    job(*arguments)
    assert "finished already" in job(*arguments)
    fell_back = record(tmp_path) | {
        "warnings": ["Running at --effort fast, which is less accurate."]
    }
    (tmp_path / "run.json").write_text(json.dumps(fell_back))
    assert "other input or settings" in job(*arguments, status=2)


def test_mine_merges_spellings_keeps_codes_apart_and_quotes_the_input(job, tmp_path):
    spellings = list(pd.read_csv(CASES / "spelling-copies.csv").text)
    shouts = (CASES / "all-match.txt").read_text().splitlines()
    bookings = [
        f"Your booking {code} has been cancelled" for code in ("TQJMTP", "KABOTE", "X7K2P9")
    ]
    texts = [*spellings, *shouts, *bookings]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    job("mine", "--input", tmp_path / "in.txt", "--output", tmp_path / "out")
    expected = [n - n % 2 for n in range(12)] + [12] * 30 + [42, 43, 44]
    assert list(table(tmp_path / "out", "groups").representative) == expected
    pairs = table(tmp_path / "out")
    assert list(pairs.text2) == [texts[row] for row in pairs.id2]
    assert "network" in set(pairs.decided_by)
    threshold = record(tmp_path / "out")["models"]["classifier"]["threshold"]
    assert threshold > 0.5


@pytest.mark.usefixtures("judge", "network")
@pytest.mark.parametrize("model", ["builtin-2", "builtin-3"])
def test_a_text_of_marks_on_two_lines(model):
    marks = "\u064b\n\u064b"
    pairs = [(marks, "مرحبا بكم"), ("Hello there", marks), (marks, "\u064c\r\n\u064c\n\u064c")]
    assert not paraspark.score(pairs, model=model, effort="thorough")["is_paraphrase"].any()
