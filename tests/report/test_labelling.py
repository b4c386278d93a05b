import pandas as pd

from paraspark.io.spreadsheet import Suggestion, write_spreadsheet
from paraspark.report.labelling import page

MARKUP = "</script><img src=x onerror=alert(1)><!-- <b>bold</b> &amp; {{ 1 + 1 }}"
PAIRS = [
    ("The shop opens today", "The shop closes today"),
    (MARKUP, '=SUM(A1), "quoted"\nand a second line'),
    ("Visa لم يصل طلبي حتى الآن", "وصل طلبي"),
    ("long " * 200 + "end", "long " * 200 + "finish"),
]
SUGGESTIONS = [Suggestion(*pair, None, "doubt", str(n), None) for n, pair in enumerate(PAIRS)]


def opened(browser, path, suggestions=SUGGESTIONS):
    path.write_text(
        page(suggestions, "paraspark train --input labels.csv", {"yes": 2, "no": 1}),
        encoding="utf-8",
    )
    browser.goto(path.as_uri())


def saved(browser):
    with browser.expect_download() as download:
        browser.keyboard.press("d")
    return download.value.path()


def test_pairs_are_labelled_from_the_keyboard_and_survive_a_reload(browser, tmp_path):
    opened(browser, tmp_path / "label.html")
    assert browser.locator("mark").all_inner_texts() == ["opens", "closes"]
    write_spreadsheet(tmp_path / "empty.csv", Suggestion._fields, SUGGESTIONS)
    assert pd.read_csv(saved(browser)).equals(pd.read_csv(tmp_path / "empty.csv"))
    for key in ("u", "y", "Backspace", "Control+y", "N"):
        browser.keyboard.press(key)
    assert [browser.text_content(f"#text{n}") for n in (1, 2)] == list(PAIRS[1])
    assert browser.locator("img, b").count() == 0
    browser.keyboard.press("s")
    browser.reload()
    assert browser.inner_text("#status") == "Pair 3 of 4 · 0 yes, 1 no, 1 skipped"
    assert browser.get_attribute("#text1", "dir") == "rtl"
    browser.dispatch_event("body", "keydown", {"key": "غ", "code": "KeyY"})
    assert browser.locator("mark").all_inner_texts() == ["end", "finish"]
    browser.click("#yes")
    assert browser.inner_text("#status").startswith("Pair 2 of 4")  # The skipped one returns.
    assert "Only skipped pairs are left" in browser.inner_text("#last")
    browser.keyboard.press("s")
    browser.keyboard.press("n")
    assert (browser.is_visible("#done"), browser.is_visible("#saved")) == (True, False)
    labels = pd.read_csv(saved(browser), keep_default_na=False)
    assert browser.is_visible("#saved")
    assert list(labels.label) == ["no", "", "yes", "yes"]
    assert (labels.text1[1], labels.text2[1]) == (MARKUP, f"'{PAIRS[1][1]}")

    opened(browser, tmp_path / "label.html", SUGGESTIONS[:2])
    assert browser.inner_text("#status").startswith("Pair 1 of 2")
    assert browser.problems == []


def test_no_pair_is_answered_unseen(browser, tmp_path):
    opened(browser, tmp_path / "label.html")
    browser.dblclick("#yes")
    for key in ("Space", "Enter"):
        browser.keyboard.press(key)
    assert browser.inner_text("#status") == "Pair 2 of 4 · 1 yes, 0 no, 0 skipped"
    assert browser.inner_text("#last") == "You said yes to pair 1."
    assert browser.inner_text("#needed") == "· Training needs 1 more yes and 1 more no."


def test_an_earlier_answer_changes_alone(browser, tmp_path):
    opened(browser, tmp_path / "label.html")
    for key in ("y", "y", "n", *["ArrowLeft"] * 3, "ArrowRight"):
        browser.keyboard.press(key)
    assert browser.get_attribute("#yes", "aria-pressed") == "true"
    browser.keyboard.press("n")
    assert browser.inner_text("#status").startswith("Pair 4 of 4")
    assert list(pd.read_csv(saved(browser)).label[:3]) == ["yes", "no", "no"]


def test_each_save_has_the_name_that_the_page_says_and_moves_no_button(browser, tmp_path):
    opened(browser, tmp_path / "label.html")
    place = browser.locator("#yes").bounding_box()
    for name in ("labels.csv", "labels-2.csv"):
        with browser.expect_download() as download:
            browser.click("#save")
        assert download.value.suggested_filename == browser.inner_text("#file") == name
        assert browser.inner_text("#command").endswith(f"--input {name}")
        assert browser.locator("#yes").bounding_box() == place
        browser.keyboard.press("y")
        browser.reload()
        assert browser.locator("#yes").bounding_box() == place


def test_a_browser_without_storage_warns_and_still_saves(browser, tmp_path):
    browser.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    opened(browser, tmp_path / "label.html")
    browser.keyboard.press("y")
    assert browser.is_visible("#unkept")
    assert pd.read_csv(saved(browser)).label[0] == "yes"
