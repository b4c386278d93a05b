import pytest

from paraspark.text.cues import expand_contractions, negations_in, numbers_in
from paraspark.text.normalise import fold, words
from paraspark.text.stems import stem


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("It won’t work and isn't new", None, ["not", "not"]),
        ("Sin embargo, no sólo canta", None, []),
        ("Original sin", "en", []),
        ("ما نسيت ولم أتأخر", None, ["ما", "ولم"]),
        ("ما هو اسمك", None, []),
    ],
)
def test_negations(text, language, expected):
    assert negations_in(words(expand_contractions(text)), language) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1,000 o 1.000 o ١٠٠٠", None, ["1000"] * 3),
        ("2,50 or 2.5, not -2.5 or 1-2", None, ["2.5", "2.5", "-2.5", "1", "2"]),
        ("three, tres, ثلاثة, once", None, ["3"] * 3),
        ("once", "es", ["11"]),
    ],
)
def test_numbers(text, language, expected):
    assert numbers_in(fold(text), words(text), language) == expected


@pytest.mark.parametrize(
    "forms", ["مدرسة المدرسة وبالمدرسة للمدرسة", "niño niños niña", "walk walked walking"]
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem(word) for word in words(forms)}) == 1
