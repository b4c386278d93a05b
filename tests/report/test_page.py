from paraspark.report import plots
from paraspark.report.page import Listing, Section, render
from paraspark.report.passages import marked_pair

RUN = {
    "source": "<i>",
    "rows": {"in": 2, "rejected": 0, "status": {"ok": 1, "empty_text": 1}},
    "paraspark": "",
    "warnings": ["<i>"],
}


def test_users_text_is_escaped_marked_and_set_in_its_direction():
    texts = marked_pair("<i>ذهب الولد مسرعا", "the <i> boy")
    figure = plots.bars(["$<i>^$"], {"<i>": [1]}, "<i>")
    sections = [Section("<i>", ["<i>", Listing(["<i>"], [[*texts, "<i>"]], "<i>"), figure])]
    page = render("<i>", sections, RUN, {"input": "<i>"})
    assert "<i>" not in page
    assert "left out: 1 with an empty text" in page
    assert 'dir="rtl" lang="ar">&lt;i&gt;<mark>ذهب</mark>' in page
    assert 'dir="ltr"><mark>the</mark> &lt;i&gt; <mark>boy</mark>' in page


def test_only_the_place_that_differs_is_marked():
    first, second = marked_pair("Send 5 to Ana and 5 to Eva.", "Send 5 to Ana and 6 to Eva.")
    assert first.pieces == [("Send 5 to Ana and ", ""), ("5", "marked"), (" to Eva.", "")]
    assert second.pieces[1] == ("6", "marked")


def test_long_texts_open_at_each_difference():
    same = "The parcel is on its way. " * 3_000
    first, _ = marked_pair(f"{same}It is red. {same}Yes.", f"{same}It is blue. {same}No.")
    assert [text for text, kind in first.pieces if kind == "marked"] == ["red", "Yes"]
    assert sum(len(text) for text, kind in first.pieces if kind != "folded") < 400
