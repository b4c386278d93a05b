"""The judge in the jobs: its cache, its absence, and what mine and train make of it."""

from http.server import BaseHTTPRequestHandler

import pandas as pd
import pytest

from paraspark.runs.datasets import SAMPLES
from tests.support import ROOT, loopback, record, run, table

pytestmark = pytest.mark.usefixtures("encoder", "judge")
CASES = ROOT / "tests/cases"


def test_verdicts_are_announced_cached_and_pruned(job, tmp_path):
    arguments = "score", "--input", CASES / "decisions.csv", "--cache", tmp_path / "cache"
    said = job(*arguments, "--output", tmp_path / "cold")
    cold = table(tmp_path / "cold")
    judged = (cold.decided_by == "judge").sum()
    assert f"The judge will read {judged} pair(s), in less than a minute" in said
    assert record(tmp_path / "cold")["models"]["classifier"]["effort"] == "balanced"
    assert list(cold.text2) == list(pd.read_csv(CASES / "decisions.csv").text2)
    assert "The judge will read" not in job(*arguments, "--output", tmp_path / "warm")
    counts = record(tmp_path / "warm")["texts"]
    assert (counts["doubted_pairs"], counts["judged_pairs"]) == (judged, 0)
    assert table(tmp_path / "warm").equals(cold)
    job("prune_cache", "--cache", tmp_path / "cache", "--unused-days", 0)
    assert not list((tmp_path / "cache").rglob("*.parquet"))


@pytest.mark.slow
def test_without_the_judge_only_an_unnamed_effort_gives_way(encoder, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

    (tmp_path / "home").mkdir()
    (tmp_path / "home/encoders").symlink_to(encoder.folder.parent)
    with loopback(Refusing) as url:
        hub = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        hub |= {"PARASPARK_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
        run("paraspark", "score", "--dataset=sample", "--output", tmp_path / "out", **hub)
        again = (
            "paraspark",
            "score",
            "--dataset=sample",
            "--output",
            tmp_path / "out",
            "--skip-finished",
        )
        assert "other input or settings" in run(*again, "--effort=balanced", status=2, **hub)
        for named in ("--model=builtin-2", "--effort=balanced"):
            said = run("paraspark", "compare", "a", "b", named, status=2, **hub)
            assert "--effort fast needs no judge" in said
        assert "Warning" not in run("paraspark", "compare", "a", "b", "--model=builtin-1", **hub)
    written = record(tmp_path / "out")
    assert "Running at --effort fast" in written["warnings"][0]
    assert written["models"]["classifier"]["effort"] == "fast"
    assert "judge" not in set(table(tmp_path / "out").decided_by)


def test_mine_folds_spellings_keeps_codes_apart_and_quotes_the_input(job, tmp_path):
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
    assert set(pairs[pairs.id1 >= 42].decided_by) == {"rule"}
    threshold = record(tmp_path / "out")["models"]["classifier"]["threshold"]
    assert threshold > 0.5


def test_train_hears_the_judge_and_its_model_also_runs_without(job, tmp_path):
    source, trained = SAMPLES / "spanish.csv", tmp_path / "trained"
    job("train", "--input", source, "--output", trained, "--effort=thorough")
    results = {row["classifier"]: row for row in record(trained, "metrics")["results"]}
    voters = "logistic_regression", "mlp", "cosine", "near_copy"
    assert list(results) == ["vote", *voters, "vote without the judge"]
    assert table(trained).entailment_min.notna().mean() > 0.8
    job("score", "--input", source, "--model", trained, "--effort=fast", "--output", tmp_path / "o")
    assert "judge" not in record(tmp_path / "o")["models"]
    threshold = record(tmp_path / "o")["models"]["classifier"]["threshold"]
    assert threshold == record(trained / "model", "model")["cuts"]["fast"]
