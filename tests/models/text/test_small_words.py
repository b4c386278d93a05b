import pytest

from paraspark.legacy.v1.negation import expand_contractions, negations_in
from paraspark.legacy.v1.numbers import numbers_in
from paraspark.model.text.normalise import fold, stem, words


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("It won’t work and isn't new", None, ["not", "not"]),
        ("Sin embargo, no sólo canta sino que baila", None, []),
        ("No vino nadie", None, ["no"]),
        ("I dont want to", None, ["not"]),
        ("Original sin", "en", []),
        ("ما نسيت ولم أتأخر", None, ["ما", "ولم"]),
        ("ما هو اسمك؟", None, []),
    ],
)
def test_negations(text, language, expected):
    assert negations_in(words(expand_contractions(text)), language, asks="؟" in text) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("1,000 o 1.000 o ١٠٠٠", None, ["1000"] * 3),
        ("2,50 or 2.5, not -2.5 or 1-2", None, ["2.5", "2.5", "-2.5", "1", "2"]),
        ("three, tres, ثلاثة, once", None, ["3"] * 3),
        ("two hundred and twenty-five, o treinta y dos mil", None, ["225", "32000"]),
        ("خمسة وعشرون", None, ["25"]),
        ("between two and three, -$50", None, ["-50", "2", "3"]),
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
