"""The manual, against the code."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import paraspark
from builders import reference
from paraspark.core.options import flag, options_of
from paraspark.io.spreadsheet import Suggestion
from paraspark.model.scorer import result_columns
from paraspark.run.datasets import SAMPLES
from paraspark.tasks.leaks import job as leaks
from paraspark.tasks.match import job as match
from paraspark.tasks.mine import results as mine
from paraspark.tasks.mine.passages import OFFSETS
from paraspark.tasks.topics import job as topics
from paraspark.tasks.train.assessment import Assessment
from tests.support import ROOT

PAGES = {
    p: p.read_text() for p in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"))
}
COLUMNS = {
    "score": result_columns(explain=True),
    "mine": (*mine.PAIR_COLUMNS, *mine.GROUP_COLUMNS, "representative", "matched_share", *OFFSETS),
    "match": match.COLUMNS,
    "topics": (*topics.TOPICS, *topics.ROW_COLUMNS, *topics.WEEKS, "trend", "within"),
    "leaks": leaks.COLUMNS,
    "train": (*Suggestion._fields, *Assessment.__annotations__),
}


def test_the_reference_is_up_to_date():
    assert PAGES[reference.PAGE] == reference.page(), "Run: python -m builders.reference"


@pytest.mark.parametrize("job", COLUMNS)
def test_a_guide_names_every_column(job):
    assert set(COLUMNS[job]) <= set(re.findall(r"`(\w+)`", PAGES[ROOT / f"docs/{job}.md"]))


def test_every_command_shown_has_real_options():
    commands = {command.name.replace("_", "-"): command for command in reference.COMMANDS}
    shown = re.findall(r"^(?:\$ )?paraspark ([\w-]+) (.*)", "\n".join(PAGES.values()), re.MULTILINE)
    assert len(shown) > 15
    for name, line in shown:
        assert set(re.findall(r"--\w[\w-]*", line)) <= set(map(flag, options_of(commands[name]))), (
            line
        )


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            found = (path.parent / target).resolve() if target else path
            assert found.exists(), target
            titles = re.findall(r"^#+ (.*)", PAGES.get(found, ""), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in ("", *slugs), (path.name, target, anchor)


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))


@pytest.mark.usefixtures("network", "samples")
def test_the_readmes_examples_print_what_it_shows(job, capsys):
    readme = PAGES[ROOT / "README.md"]
    examples = re.findall(r"^\$ paraspark (.*)\n((?:[^$`].*\n)+)", readme, re.MULTILINE)
    assert len(examples) == 6
    for command, shown in examples:
        job(*shlex.split(command))
        printed = capsys.readouterr().out
        for part in shown.split("…"):
            assert re.sub(r"\d+", "0", part.strip()) in re.sub(r"\d+", "0", printed)
        # Another CPU may decide a pair near the threshold otherwise.
        if count := re.match(r"\d+", shown):
            assert int(printed.split()[0]) == pytest.approx(int(count[0]), abs=2)
    for path in re.findall(r"`(output/.*?)`", readme):
        assert Path(path).exists(), path


@pytest.mark.usefixtures("network", "samples")
def test_the_label_loop_of_the_manual(job, browser):
    """The labeller takes any two questions of one topic for the same, so more are deleted."""
    topic = paraspark.topics(pd.read_csv("questions.csv")).rows.groupby("question").topic.first()
    suggest, train, mine = re.findall(
        r"^paraspark (.*)", PAGES[ROOT / "docs/train.md"], re.MULTILINE
    )
    job(*shlex.split(suggest), "--min-similarity=0.3", "--count=80")
    browser.goto(Path("to-label/label.html").resolve().as_uri())
    while browser.is_visible("#pair"):
        first, second = (topic.fillna(-1)[browser.text_content(f"#text{n}")] for n in "12")
        browser.keyboard.press("y" if first == second else "n")
    with browser.expect_download() as download:
        browser.keyboard.press("d")
    shutil.copy(download.value.path(), download.value.suggested_filename)
    job(*shlex.split(train))
    browser.goto(Path("trained/report.html").resolve().as_uri())
    assert "the new model is better than builtin-3" in browser.inner_text("body")
    assert browser.problems == []
    job(*shlex.split(mine))
    before = paraspark.mine(pd.read_csv("questions.csv")).kept
    assert len(pd.read_csv("mined/kept.csv")) < len(before)
