import random
import string
from itertools import pairwise

import pytest

from paraspark.model.facts.comparison import compare_facts
from paraspark.model.text.spelling import canonical


def compared(first, second):
    return compare_facts(canonical(f"It is {first} now"), canonical(f"It is {second} now"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2 km", "2,000 m"),
        ("1,5 litros", "1500 ml"),
        ("half an hour", "30 minutes"),
        ("an hour and a half", "90 min"),
        ("1 hour and 15 minutes", "75 minutes"),
        ("ساعتين", "١٢٠ دقيقة"),
        ("dos décadas", "veinte años"),
        ("two hundred and five", "205"),
        ("dos mil quinientos pesos", "$2.500"),
        ("خمسة وعشرون ريالا", "25 SAR"),
        ("$1.5 million", "1,500,000 dollars"),
        ("5k", "5 000"),
        ("ten percent", "10%"),
        ("500 MB", "0.5 GB"),
        ("March 5, 2024", "2024-03-05"),
        ("5 de marzo de 2024", "05/03/2024"),
        ("5 مارس", "March 5th"),
        ("5 pm", "17:00"),
        ("noon", "12:00 p.m."),
        ("12 de la mañana", "mediodía"),
        ("AB-1234", "ab1234"),
        ("M8x20", "M8 x 20"),
        ("555-010-4477", "555 010 4477"),
        ("https://www.example.org/a", "example.org/a"),
        (">= 3", "≥ 3"),
        ("🙂", "😊"),
    ],
)
def test_one_fact_in_two_notations_gets_one_spelling(first, second):
    comparison = compared(first, second)
    assert comparison.texts[0] == comparison.texts[1]
    assert not comparison.differences


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("amount", "5 mg", "5 g"),
        ("amount", "5 kg", "5 km"),
        ("amount", "5 miles", "5 km"),
        ("amount", "2 km", "2,050 m"),
        ("amount", "100 Mb", "100 MB"),
        ("amount", "$50", "€50"),
        ("amount", "-5", "5"),
        ("amount", "1020 units", "10-20 units"),
        ("amount", "90/60", "75/50"),
        ("amount", "2.125%", "2125%"),
        ("code", "A-12-3", "A-1-23"),
        ("code", "Python 3.10", "Python 3.1"),
        ("code", "0042", "0420"),
        ("amount", "1.5", "15"),
        ("amount", "$1,000", "$1"),
        ("amount", "ثلاثة أيام", "يومين"),
        ("amount", "more than 100", "more than 110"),
        ("amount", "123456789012", "123456789013"),
        ("date", "03/05/2024", "05/03/2024"),
        ("date", "March 5, 2024", "March 5, 2025"),
        ("date", "el lunes", "el martes"),
        ("date", "يناير", "شباط"),
        ("time", "5 am", "5 pm"),
        ("time", "5:30", "5:45"),
        ("code", "E21", "F21"),
        ("code", "v1.2.10", "v1.2.1"),
        ("code", "10.0.0.1", "10.0.0.2"),
        ("code", "aB3xYz", "Ab3XyZ"),
        ("link", "example.org/aBc", "example.org/AbC"),
        ("link", "ana@example.org", "eva@example.org"),
        ("sign", "> 100", "< 100"),
        ("sign", "C++", "C#"),
        ("sign", "A+", "A"),
        ("emoji", "👍", "👎"),
        ("emoji", "🍕", "🍔"),
        ("emoji", "★★★★☆", "★★☆☆☆"),
    ],
)
def test_facts_that_differ(kind, first, second):
    assert list(compared(first, second).differences) == [kind]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("5", "5 kg"),
        ("3.1 miles", "5 km"),
        ("about 200", "212"),
        ("5 below zero", "-5"),
        ("March", "March 5"),
        ("5:30", "17:30"),
        ("twice a day", "every 12 hours"),
        ("two thirds", "67"),
        ("nineteen ninety-nine", "1999"),
        ("the 1990s", "the 90s"),
        ("2 or 3 million", "2 million or 3 million"),
        ("5 ft 10", "178 cm"),
        ("two pounds fifty", "£2.50"),
        ("late 🍕", "delayed 🛵"),
    ],
)
def test_facts_that_may_agree_are_left_to_the_model(first, second):
    assert not compared(first, second).differences


@pytest.mark.parametrize(
    "alphabet", [string.ascii_uppercase, string.ascii_uppercase + string.digits, "0123456789abcdef"]
)
def test_five_hundred_bookings_are_told_apart(alphabet):
    draw = random.Random(0)
    codes = ["".join(draw.choices(alphabet, k=draw.choice([6, 8]))) for _ in range(501)]
    assert [pair for pair in pairwise(codes) if not compared(*pair).differences] == []
