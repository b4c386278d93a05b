import re
import shlex
import shutil

import pandas as pd
import pytest

from paraspark.run.datasets import SAMPLES
from tests.support import ROOT, record, table

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def label_in_the_browser(browser, output):
    labels = pd.read_csv(SAMPLES / "spanish.csv").set_index(["text1", "text2"]).label
    browser.goto((output / "to-label/label.html").as_uri())
    browser.keyboard.press("s")
    while browser.is_visible("#pair"):
        pair = browser.text_content("#text1"), browser.text_content("#text2")
        browser.keyboard.press("y" if labels[pair] else "n")
    with browser.expect_download() as download:
        browser.keyboard.press("d")
    shutil.copy(download.value.path(), output / download.value.suggested_filename)


@pytest.mark.slow
@pytest.mark.usefixtures("encoder", "judge", "network")
def test_the_tutorials_commands(job, browser, tmp_path, capsys):
    printed, kept = [], []
    for line in re.findall(r"^paraspark (.*)", TUTORIAL, re.MULTILINE):
        line = line.replace("output/", f"{tmp_path}/").replace("paraspark/", f"{ROOT}/paraspark/")
        job(*(command := shlex.split(line)))
        printed.append(capsys.readouterr().out)
        if command[0] == "mine":
            kept.append(40 - record(tmp_path / "mined")["mined"]["duplicates"])
        if command[0] == "suggest":
            label_in_the_browser(browser, tmp_path)
    assert ["not a paraphrase" in text for text in printed[:2]] == [False, True]
    assert 40 > kept[1] > kept[0]

    assert "not clearly different from builtin-2" in printed[-2]
    metrics = record(tmp_path / "trained", "metrics")
    assert [row["model"] for row in metrics["comparison"]] == ["cosine", "builtin-2", "new model"]
    assert len(metrics["random_share"]) == 3
    assert table(tmp_path / "trained").fold.notna().sum() == 49
    assert record(tmp_path / "trained/model", "model")["cuts"]["mine"] == 0.948
    scored = record(tmp_path / "scored", "metrics")["results"][0]
    assert scored["mcc"] > 0.8
    assert "finished already" in job(*command)
    browser.goto((tmp_path / "trained/report.html").as_uri())
    assert browser.locator("h2").first.inner_text() == "Is it better?"
    assert browser.problems == []
