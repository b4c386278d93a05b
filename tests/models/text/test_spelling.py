import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.legacy.v2.normalised_pair import normalise_pair
from paraspark.model.text.spelling import canonical, edit_between, identity, unmarked


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("HOW CAN I RESET MY PASSWORD???", "How can I reset my password?"),
        ("¿¿DÓNDE ESTÁ MI PEDIDO??", "¿Dónde está mi pedido?"),
        ("BOOKING TQJMTP, SEAT 12A, SEE X.ORG/ABC", "Booking TQJMTP, seat 12A, see X.ORG/ABC"),
        ("SHIP IT TO THE US", "Ship it to the US"),
        ("It says DO NOT OPEN THIS on it", "It says do not open this on it"),
        ("Does NASA use a VPN?", "Does NASA use a VPN?"),
        ("اسحب من ATM", "اسحب من ATM"),
        ("ذَهَبَ الوَلَدُ إلى المدرســـة", "ذهب الولد إلى المدرسة"),
        ("کیف یمکننی ٣", "كيف يمكنني 3"),
        ("It is sooooo late...", "It is so late."),
        ("Goood, all is welll", "Good, all is well"),
        ("Henry viii, AAA cells, 1..5, 10²", "Henry viii, AAA cells, 1..5, 10^2"),
    ],
)
def test_canonical(written, expected):
    assert canonical(written) == expected


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Call me back!", "call me back", True),
        ("أريد إلغاء الخدمة", "اريد الغاء الخدمه", True),
        ("See https://www.Example.org/a/", "See example.org/a", True),
        ("Error E21", "ERROR e21", True),
        ("It works.", "It works?", False),
        ("Send it to US", "Send it to us", False),
        ("5 MW", "5 mW", False),
        ("Key aB3x", "Key Ab3X", False),
        ("example.org/aBc", "example.org/abc", False),
        ("https://a.com?id=AbC", "https://a.com?id=abc", False),
        ("1.5", "15", False),
        ("notable", "not able", False),
        ("compró pan", "compro pan", False),
    ],
)
def test_identity(first, second, same):
    assert (identity(canonical(first)) == identity(canonical(second))) is same


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Hi team, please resend the invoice. Many thanks!", "Resend the invoice.", True),
        ("Buenos días, ¿dónde está mi envío? Gracias", "donde esta mi envio?", True),
        ("السلام عليكم، وين الطلب؟ شكرا", "أين الطلب؟", True),
        ("What's ur acct number?", "What is your account number?", True),
        ("Stainless Steel bolt", "SS bolt", True),
        ("Thanks to the rain we won.", "The rain we won.", False),
        ("He is hard to please.", "He is hard to.", False),
        ("Hello", "Thanks", False),
        ("Hi, .5 mg is the dose", "5 mg is the dose", False),
        ("FYI -20% this month", "20% this month", False),
        ("Hello Kitty bags are sold out", "Kitty bags are sold out", False),
        ("He treated her kindly", "He treated her", False),
        ("Nunca me dio las gracias.", "Nunca me dio las", False),
        ("Send it to HR", "Send it to her room", False),
        ("pago la factura", "pagó la factura", False),
        ("ما المعاش؟", "لا المعا؟", False),
        ("Status ⛔", "Status 😢", False),
        ("Compró el boleto.", "Compro el boleto.", False),
    ],
)
def test_what_normalising_leaves(first, second, same):
    texts = normalise_pair(canonical(first), canonical(second)).texts
    assert (identity(texts[0]) == identity(texts[1])) is same


def test_long_texts_keep_the_parts_that_differ():
    start = " ".join(f"The committee discussed item {n} of the agenda." for n in range(40))
    assert normalise_pair(f"{start} It rained.", f"{start} It snowed.").texts == (
        "It rained.",
        "It snowed.",
    )
    last = "The committee discussed item 39 of the agenda."
    assert normalise_pair(start, f"{start} It rained.").texts == (last, f"{last} It rained.")
    words = " ".join(f"w{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij")
    shortened = normalise_pair(f"{words} red {words}", f"{words} blue {words}").texts
    assert [(len(text.split()), " red " in text) for text in shortened] == [(11, False), (11, True)]


@pytest.mark.parametrize(
    "pair",
    [
        ("x > 5", "x < 5"),
        ("It is -5", "It is 5"),
        ("Type A+", "Type A-"),
        ("$5", "€5"),
        ("ok ✅", "ok ❌"),
    ],
)
def test_an_edit_of_a_sign_is_not_identical(pair):
    assert edit_between(*pair) != "identical"
    assert edit_between(pair[0], f"{pair[0].lower()}!") == "identical"


PIECES = [
    *"0123456789 -./:,%$½İßً?!",
    " ",
    "km",
    "May",
    "half",
    "PLEASE",
    "hi",
    "ألف",
    "و",
    "A1",
    "✅",
    "x.org/",
]
texts = st.lists(
    st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"]), min_size=1
).map("".join)


@given(texts, texts)
def test_any_two_texts_normalise_alike_either_way(first, second):
    assert len(unmarked(first)) == len(first)
    first, second = canonical(f"{first}x"), canonical(f"{second}x")
    one, other = normalise_pair(first, second), normalise_pair(second, first)
    assert (one.texts, one.differences) == (other.texts, other.differences)
    assert all(text and "\n" not in text for text in one.texts)
    assert not normalise_pair(first, first).differences
