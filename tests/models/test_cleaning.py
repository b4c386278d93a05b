"""builtin-3's cleaning and rules, which need no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.model.format4.cleaning import cleaned, copy_key
from paraspark.model.format4.notation import CHECKS

PIECES = st.sampled_from(
    [
        *("<p>", "</p>", "<b>", "</b>", "<br>", "<![", "<!--", "-->", "<a href='x'>", "</a>", "<"),
        *(
            "&amp;",
            "&#x0;",
            "&#" + "9" * 5000,
            "`",
            "\n",
            "  ",
            "\u064b",
            "\u200b",
            "Hi, ",
            "Thanks",
            ". ",
            "Ana ",
        ),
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
        ("Solve x<sup>2</sup> = 4", "Solve x² = 4"),
        (
            "Is 2<sup>n+1</sup> 101<sub>2</sub> on the 1<sup>st</sup>?",
            "Is 2^(n+1) 101₂ on the 1st?",
        ),
        ("<tr><td>a</td><td></td><td>b</td></tr>", "a\n-\nb"),
        ('<p>It broke</p><img src="https://a.org/p.gif" width="1">', "It broke"),
        ("عروض <b>الموسم</b> لا تظهر&nbsp;", "عروض الموسم لا تظهر"),
        ('Click the <span class="x">price tag</span> button', "Click the price tag button"),
        ('{"url":"https://a.org/?utm_source=x","qty":5}', '{"url":"https://a.org/","qty":5}'),
        ("العرض https://a.org/?utm_source=x،متاح الآن", "العرض https://a.org/،متاح الآن"),
        ("See https://youtu.be/abc?si=X1&t=5", "See https://youtu.be/abc?t=5"),
        ("Hi John,\nit broke again. Thanks! Ana", "it broke again."),
        ("It broke.\nRegards,\nTom Baker\nSales Manager, IBM\nTel: 020 7946 0958", "It broke."),
        ("It broke.\n--\nJohn Smith\njohn@a.org", "It broke."),
        ("It broke. Sent from my iPhone 13", "It broke."),
        ("Estimado Sr. López: se cayó la web. Gracias y saludos, Pedro", "se cayó la web."),
        ("السلام عليكم الموقع لا يعمل. شكرا، أحمد", "الموقع لا يعمل."),
        ("Q: what is the capital? A:", "what is the capital?"),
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
        *("لدي مشكلة.\nشكرا\nاريد الغاء الطلب", "وصل الطلب. مع الشكر، لكنه مكسور"),
        "Please change my e-mail.\nThanks\nAna\nana@new.org",
        *("Fix my account.\nThanks,\nAna\nAccount Locked", "¿Quiere renovar? Gracias, Sí"),
        *("It came.\nRegards,\nTom Baker\nOrder 4471 0092", "Translate into Spanish:\nThank you"),
        *("Buenos días, en inglés", "Fix the sync. Get Outlook for Android", "Q: Drive is missing"),
        *("Difference between <b> and </b>?", "Fix this: <h1>Title</h1>", "What does &shy; mean?"),
        *("Check 0<p and n>5 first", "for x in xs:\n    s += '<b>' + x + '</b>'\n    print(s)"),
        *('Was <span style="text-decoration:line-through">$50</span>', "split('\t')"),
        *(
            "Go 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
            "See https://a.org/?si=1",
        ),
    ],
)
def test_what_can_carry_meaning_stays(text):
    assert cleaned(text) == text


def test_hamzas_and_final_dots_count_only_in_a_word_or_two():
    assert copy_key("أريد إلغاء الاشتراك في الخدمة") == copy_key("اريد الغاء الاشتراك فى الخدمه")
    assert copy_key("كتابة جديدة") != copy_key("كتابه جديدة")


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
        *(
            ("rm -r ..", "rm -r ."),
            ("rm -rf ./build", "rm -rf /build"),
            ("What's 7!!?", "What's 7!?"),
        ),
        *(("Expand (a+b)²", "Expand (a+b)2"), ("101₂ in decimal", "1012 in decimal")),
        *(
            ("الرمز ٠٢١٣٤", "الرمز ٢١٣٤"),
            ("Boston,02134", "Boston,2134"),
            ("CO is toxic", "Co is toxic"),
        ),
        ("Use Python 3.10", "use python 3.1"),
        *(("I get 100 Mbps", "I get 100 MBps"), ("Add 5 mM salt", "Add 5 mm salt")),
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
        *(("Ask My bank", "Ask MY bank"), ("Steps:\n  open it\n  pay", "Steps:\nopen it\npay")),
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
