"""The manual, against the code."""

import re

import pytest

from builders import reference
from paraspark.core.options import flag, options_of
from paraspark.io.spreadsheet import Suggestion
from paraspark.model.scorer import result_columns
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
    assert len(shown) > 20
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


def test_every_message_in_troubleshooting_is_one_that_is_printed():
    files = ROOT / "spark-submit.sh", *ROOT.glob("paraspark/**/*.py")
    source = re.sub(r'"\n\s*f?"', "", "".join(file.read_text() for file in files))
    cells = re.findall(r"^\| (`.*?`) \|", PAGES[ROOT / "docs/troubleshooting.md"], re.MULTILINE)
    messages = [message for cell in cells for message in re.findall("`(.*?)`", cell)]
    assert len(messages) > 30
    assert [message for message in messages if message not in source] == []
