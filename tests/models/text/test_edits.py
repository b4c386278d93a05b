from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.model.text.edits import changes, edit_between

sentences = st.lists(st.sampled_from(["a", "b", "c", "dd", "ee", "ff"]), max_size=8)
INVERSE = {"addition": "deletion", "expansion": "reduction"}
INVERSE |= {second: first for first, second in INVERSE.items()}


@pytest.mark.parametrize(
    ("first", "second", "edit"),
    [
        # The paper's Table 1.
        ("تسلم الفائز الجائزة", "تسلم الجائزة الفائز", "permutation"),
        ("اسألوا أهل القرية عن اللص", "اسألوا القرية عن اللص", "deletion"),
        ("السماء صافية", "إن السماء صافية", "addition"),
        ("وددت نزول المطر", "وددت لو ينزل المطر", "expansion"),
        ("الجو حار بارد", "الجو معتدل", "reduction"),
        ("شارك الأستاذ في الأمسية الأدبية", "شارك الأستاذ في الأمسية الشعرية", "replacement"),
        ("السماءُ صافيةٌ.", "السماء صافية", "identical"),
        ("a b c d", "b c x d e", "mixed"),
        ("a b c", "c a", "mixed"),
        ("😀", "😡", "replacement"),
        ("one two three", "four five six", "mixed"),
    ],
)
def test_edits(first, second, edit):
    assert edit_between(first, second) == edit


@given(sentences, sentences)
def test_swapping_the_texts_inverts_the_edit(first, second):
    forward = edit_between(" ".join(first), " ".join(second))
    assert edit_between(" ".join(second), " ".join(first)) == INVERSE.get(forward, forward)


@given(sentences, sentences)
def test_changes_account_for_every_word(first, second):
    result = Counter(first)
    for removed, added in changes(first, second):
        result.subtract(removed)
        result.update(added)
    assert result == Counter(second)
