from paraspark.report import plots
from paraspark.report.page import Listing, Section, marked_pair, render

RUN = {"source": "<i>", "rows": {"in": 1, "status": {}}, "paraspark": "", "warnings": ["<i>"]}


def test_users_text_is_escaped_marked_and_set_in_its_direction():
    texts = marked_pair("<i>ذهب الولد مسرعا", "the <i> boy")
    figure = plots.bars(["$<i>^$"], {"<i>": [1]}, "<i>")
    sections = [Section("<i>", ["<i>", Listing(["<i>"], [[*texts, "<i>"]], "<i>"), figure])]
    page = render("<i>", sections, RUN | {"settings": {"input": "<i>"}})
    assert "<i>" not in page
    assert 'dir="rtl" lang="ar">&lt;i&gt;<mark>ذهب</mark>' in page
    assert 'dir="auto"><mark>the</mark> &lt;i&gt; <mark>boy</mark>' in page
