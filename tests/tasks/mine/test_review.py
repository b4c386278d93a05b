"""From the report's ticks to `--keep`, and the same results in Python."""

import pickle
import re

import pandas as pd
import pytest

import paraspark
from paraspark.core.errors import UserError
from paraspark.report import mining
from tests.support import record, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder", "network")
ASK, AGAIN = "How do I reset my password?", "How can I reset my password?"
ROWS = [("a", ASK), ("=b", AGAIN), ("c", ASK), ("d", AGAIN), ("e", "Do you ship to Peru?")]
FRAME = pd.DataFrame(ROWS, list("vwxyz"), ["id", "text"])


def test_a_team_lead_finds_a_row_keeps_it_and_runs_again(job, data, browser, tmp_path):
    rows = pd.read_csv(data / "banking77/train.tsv.gz", sep="\t")[:297]
    rows = rows.assign(ticket=[f"T-{n}" for n in rows.index])
    long = " ".join(f"Clause {n} covers the bank's fees." for n in range(60))
    more = [(f"{long} {ASK}", "L-1"), (f"{long} {AGAIN}", '=L,"2"'), (rows.text[5], "<b>copy")]
    rows = pd.concat([rows, pd.DataFrame(more, columns=["text", "ticket"])], ignore_index=True)
    rows.to_csv(source := tmp_path / "in.csv", sep=";", index=False)
    out, cache = tmp_path / "o", tmp_path / "cache"
    arguments = "mine", "--input", source, "--id=ticket", "--cache", cache, "--output", out
    job(*arguments)
    gone = rows[~table(out, "groups").is_representative]
    browser.goto((out / "report.html").as_uri())
    listed = browser.locator("#review tbody tr:visible")
    ids = listed.locator("td:nth-child(2) > bdi")
    assert sorted(ids.all_inner_texts()) == sorted(gone.ticket)
    assert len(gone) > 30
    assert browser.get_by_role("link", name="removed.csv").get_attribute("href") == "removed.csv"
    misses = browser.locator(
        "h2:text('The nearest misses') + div td:nth-child(-n+3):nth-child(odd)"
    )
    assert len(kept := set(misses.all_inner_texts())) > 10
    assert kept <= set(rows.ticket) - set(gone.ticket)

    browser.locator("#review th", has_text="Probability").click()
    scores = listed.locator("td.number").all_inner_texts()
    assert scores == sorted(scores, reverse=True)
    browser.fill("#search", "PASSWORD")
    assert listed.locator("mark").all_inner_texts() == ["can", "do"]
    assert "row\xa0300" in listed.inner_text()
    assert "Clause 10 " not in listed.inner_text()
    listed.locator("summary").first.click()
    assert "Clause 10 " in listed.inner_text()
    listed.locator("input").check()
    browser.fill("#search", f"{gone.text.iloc[3]} {gone.ticket.iloc[3]}")
    assert gone.intent.iloc[3] in listed.first.inner_text()
    browser.get_by_label(f"Keep {gone.ticket.iloc[3]}", exact=True).check()
    browser.reload()

    def save():
        with browser.expect_download() as saved:
            browser.click("#save")
        saved.value.save_as(tmp_path / "keep.csv")
        job(*arguments, "--keep", tmp_path / "keep.csv", "--overwrite")
        return set(pd.read_csv(out / "kept.csv", sep=";").ticket.str.lstrip("'"))

    stay = set(rows.ticket) - set(gone.ticket) | {'=L,"2"', gone.ticket.iloc[3]}
    assert save() == stay
    browser.reload()
    browser.get_by_label("Keep <b>copy").check()
    assert save() == stay | {"<b>copy"}
    assert browser.problems == []


def test_past_the_limit_the_page_has_the_least_sure(job, tmp_path, monkeypatch):
    monkeypatch.setattr("paraspark.tasks.mine.review.SHOWN_DELETIONS", 2)
    job("mine", "--input", write_csv(tmp_path / "in.csv", FRAME, *ROWS), "--output", tmp_path / "o")
    page = (tmp_path / "o/report.html").read_text()
    assert re.findall(r'aria-label="Keep (\d)"', page) == ["1", "3"]
    assert "the 2 least sure of 3 deletions" in page
    assert mining.SHOWN_DELETIONS == 2_000


@pytest.mark.parametrize("on", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_a_store_remembers_what_was_kept(job, tmp_path, on):
    def night(rows, *options):
        source = write_csv(tmp_path / "in.csv", FRAME, *rows)
        options += "--store", tmp_path / "s", "--output", tmp_path / "o", f"--engine={on}"
        job("mine", "--input", source, "--id=id", "--overwrite", "--skip-finished", *options)
        return "".join(table(tmp_path / "o", "groups").representative)

    assert night(ROWS) == "aaaae"
    keep = write_csv(tmp_path / "keep.csv", ["id"], ["'=b"], ["nobody"])
    assert night(ROWS, "--keep", keep) == "a=ba=be"
    assert record(tmp_path / "o")["warnings"] == ["No row has 1 id(s) of --keep: nobody."]
    assert list(table(tmp_path / "o", "groups").group_size) == [2, 2, 2, 2, 1]
    assert night(ROWS, "--keep", write_csv(keep, ["id"], ["c"])) == "a=bc=be"
    assert night([("f", AGAIN), ("g", ASK)]) == "=ba"


def test_kept_and_removed_in_pandas():
    mined = paraspark.mine(own := FRAME.copy())
    own.sort_values("text", inplace=True)
    assert mined.rethreshold(0.8).kept.equals(mined.kept)
    pd.testing.assert_frame_equal(mined.kept, FRAME.loc[["v", "z"]])
    assert list(mined.removed.columns) == [*FRAME, "duplicate_of", "duplicate_text", "probability"]
    assert mined.removed.duplicate_of.to_dict() == dict.fromkeys("wxy", "v")
    assert list(mined.removed.duplicate_text) == [ASK] * 3
    assert list(paraspark.mine(FRAME, keep=["x"]).kept.index) == list("vxz")
    assert list(paraspark.mine(FRAME, id="id", keep=["d"]).removed.duplicate_of) == ["d", "a"]
    assert pickle.loads(pickle.dumps(mined)).kept.equals(mined.kept)


@pytest.mark.slow
def test_kept_and_removed_on_spark(spark):
    mined = paraspark.mine(spark.createDataFrame(FRAME), id="id")
    assert mined.kept.collect() == [ROWS[0], ROWS[4]]
    assert [tuple(row)[:4] for row in mined.removed.collect()] == [
        (*r, "a", ASK) for r in ROWS[1:4]
    ]
    assert mined.rethreshold(1).kept.collect() == [*ROWS[:2], ROWS[4]]


@pytest.mark.parametrize("options", [{}, {"passages": True}, {"against": [ASK]}])
def test_rethreshold_gives_what_a_run_would_without_the_model(monkeypatch, options):
    texts = [*FRAME.text, "I need to reset my password.", "How do I change my password?"]
    mined = paraspark.mine(texts, **options)
    runs = {cut: paraspark.mine(texts, threshold=cut, **options) for cut in (0.1, 1)}
    monkeypatch.setattr("paraspark.tasks.mine.matching.Matcher.decide", None)
    monkeypatch.setattr("paraspark.tasks.mine.matching.Matcher.nodes", None)
    assert len(runs[0.1].kept) < len(runs[1].kept)
    for cut, run in runs.items():
        again = mined.rethreshold(0.5).rethreshold(cut)
        pd.testing.assert_frame_equal(again.groups, run.groups)
        assert list(again.pairs.is_paraphrase) == list(run.pairs.is_paraphrase)
    with pytest.raises(UserError, match=r"from 0\.1 to 1"):
        mined.rethreshold(80)
