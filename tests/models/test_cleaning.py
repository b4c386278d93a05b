"""builtin-3's cleaning and rules, which need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.model.format4.cleaning import cleaned
from paraspark.model.format4.notation import CHECKS

PIECES = st.sampled_from(
    [
        *("<p>", "</p>", "<b>", "</b>", "<br>", "<![", "<!--", "-->", "<a href='x'>", "</a>", "<"),
        *("&amp;", "&#x0;", "`", "\n", "  ", "\u064b", "\u200b", "Hi, ", "Thanks", ". ", "Ana "),
        *("x²", "3.10", "3.1", "1.125 mg", "07", "7!", "-d ", "-D ", ":", "مرحبا، ", "İ", "£5 "),
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=3), min_size=1, max_size=12).map("".join).filter(bool)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "<html><head><style>p{color:red}</style></head><body><p>It broke</p></body></html>",
            "It broke",
        ),
        ("It broke<div>again today</div>", "It broke\nagain today"),
        ("One line<br>Two lines<BR/>", "One line\nTwo lines"),
        ("<p>It broke<!-- sent by a form --></p>", "It broke"),
        ("<div>\n  <p>One</p>\n    <p>Two</p>\n</div>", "One\nTwo"),
        ("<p>Why is &lt;table&gt; slow?</p>", "Why is <table> slow?"),
        ("Solve x<sup>2</sup> = 4", "Solve x^2 = 4"),
        ('See <a href="https://a.org/1?utm_source=x">this</a>', "See this https://a.org/1"),
        ('See <a href="https://a.org/1">https://a.org/1</a>', "See https://a.org/1"),
        ("See https://a.org/?gclid=1&page=2&UTM_Term=x#top.", "See https://a.org/?page=2#top."),
        ("ذَهَبَ الوَلَدُ\u200f إلـــى ﺍﻟﺒﻴﺖ", "ذهب الولد إلى البيت"),
        ("  It \t broke \r\n\r\n", "It broke"),
        (
            "Hello,\nit broke again\n\nBest regards,\nTom Baker\nSales | Acme\n+44 20 7946 0000",
            "it broke again",
        ),
        ("It broke again. Thanks!\n--\nGet Outlook for iOS", "It broke again."),
        ("Se cayó la web. Un saludo, María de la Cruz", "Se cayó la web."),
        ("Se cayó la web.\nEnviado desde mi Samsung Galaxy S21", "Se cayó la web."),
        ("الموقع لا يعمل.\nشكرا\nمنى سعيد", "الموقع لا يعمل."),
        ("Pregunta: ¿Dónde está Lima? Respuesta:", "¿Dónde está Lima?"),
    ],
)
def test_what_cannot_carry_meaning_goes(written, expected):
    assert cleaned(written) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("How do I centre a <table>?", "What is <br> for?", "Why is <div>x</div> hidden?"),
        *(
            "if a<b and c>d then stop",
            "What does <b>x</b> do in HTML?",
            "Use `<b>x</b> &amp;` here",
        ),
        *(
            "List<String> is empty",
            "It is <del>free</del> 5 euros",
            "<p></p>",
            "<script>f(1)</script>",
        ),
        *("See https://a.org/?a=1&copy=2&source=3", "Good day trading tips", "Hello, world"),
        *("Hello Kitty bags on sale", "It came. Thanks to Ana", "It came. Thanks, Ana is glad"),
        *("It came. Regards, order 4471", "Send my regards, Tom", "Lo vi. Saludos a Pedro"),
        *("It came. Sent from my old address", "لم تصل الفاتورة. شكرا، ألغوا الطلب"),
        *("Q: is not accessible", "Is it Q? A: no", "if x:\n    go()\nstop()", "WHY?? cd .. x² ½"),
    ],
)
def test_what_can_carry_meaning_stays(text):
    assert cleaned(text) == text


def clashes(first, second):
    return [reason for reason, check in CHECKS.items() if next(check(first, second), None)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(("curl -o out", "curl -O out"), ("Print it with %m", "Print it with %M")),
        *(("Open /srv/Data now", "Open /srv/data now"), ("Es Cs un metal", "Es CS un metal")),
        *(("Is CoCl2 safe?", "Is COCl2 safe?"), ("Expand (y³ + 1)", "Expand (y3 + 1)")),
        *(("¿Cuánto es 6!?", "¿Cuánto es 6?"), ("Run ../setup", "Run ./setup")),
        *(("a:\n  b: 1", "a:\nb: 1"), ("Dial extension 007", "Dial extension 7")),
        *(("Install node 18.20", "Install node 18.2"), ("راجع البند 4.10", "راجع البند 4.1")),
        *(("Tome 2.375 mg", "Tome 2375 mg"), ("The box weighs 12 pounds", "The box is £12")),
    ],
)
def test_notation_that_differs(first, second):
    assert len(clashes(first, second)) == 1
    assert clashes(second, first) == clashes(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(("Is it OK to go?", "Is it Ok to go?"), ("WHAT IS IT", "What Is It")),
        *(("No quiero ir", "NO quiero ir"), ("My PDF is empty", "My Pdf is empty")),
        *(("A flat of 80 m²", "A flat of 80 m2"), ("Solve x² = 4", "Solve x^2 = 4")),
        *(("I have paid 50!!", "I have paid 50"), ("Wait .. what", "Wait . what")),
        *(("if x:\n  go()", "if x:\n    go()"), ("Come on 05 March", "Come on 5 March")),
        *(("Call 07700 900123", "Call +44 7700 900123"), ("It costs $2.50", "It costs $2.5")),
        *(("Cuesta 1.250 euros", "Cuesta 1250 euros"), ("It costs 5 pounds", "It costs £5")),
        *(("We sold 1,125", "We sold 1125"), ("Vinieron 1.250 personas", "Vinieron 1250 personas")),
    ],
)
def test_notation_that_agrees(first, second):
    assert clashes(first, second) == []


@given(TEXTS, TEXTS)
def test_any_text_leaves_something_and_agrees_with_itself(first, second):
    first, second = cleaned(first), cleaned(second)
    assert first
    assert clashes(first, first) == []
    assert clashes(first, second) == clashes(second, first)
