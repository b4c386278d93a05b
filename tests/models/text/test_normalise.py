import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.model.text.normalise import bare, clean, fold, words
from paraspark.papers.aravec import aravec_spelling, lookup_words

LETTERS = "abñÁéüßİ ابتأإآؤئةىيًَّْـﻻﷲﺑ١۲3.,¿\u200f\u200d\u00a0\u0301\u0654\n"
texts = st.text(LETTERS) | st.text()


def test_arabic_words():
    assert words("إنَّ المدرسـةَ، على ١٢ ﻻعبًا!") == ["ان", "المدرسه", "علي", "12", "لاعبا"]


def test_spanish_keeps_its_accents():
    assert words("¿Qué AÑO es? Sí.") == ["qué", "año", "es", "sí"]


@pytest.mark.parametrize("normalise", [clean, bare, fold])
@given(text=st.text(LETTERS))
def test_normalising_twice_changes_nothing(normalise, text):
    assert normalise(normalise(text)) == normalise(text)


@given(texts, st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_unicode_form_and_direction_marks_make_no_difference(text, form):
    assert fold(f"\u202b{unicodedata.normalize(form, text)}\u200f ") == fold(text)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("جَمِيـــلة", "جميله"),
        ("رااااائع", "رائع"),
        ("ممممتاز", "ممتاز"),
        ("إلى", "الي"),
        ("داوود", "داود"),
    ],
)
def test_aravec_spelling(written, expected):
    assert aravec_spelling(written) == expected


def test_a_lone_waw_or_ya_joins_the_next_word():
    assert lookup_words("جاء زيد و عمرو يا صديقي و") == ["جاء", "زيد", "وعمرو", "ياصديقي", "و"]
