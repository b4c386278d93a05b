import pytest

from paraspark.core.errors import UserError
from paraspark.papers.online import ATTEMPTS, Online


@pytest.fixture(params=["google", "libre"])
def online(request, service):
    return Online(request.param, service.url, 1000, timeout=0.2, secret="s3cret", first_wait=0.01)


def test_translates_and_sends_no_bare_punctuation(online, service):
    assert online.translate(["¿Año <b>?", "..."], "es", "en") == ["¿aÑO <B>?", "..."]
    assert len(service.asked) == 1


@pytest.mark.parametrize("fault", [429, 500, "hang", "error page"])
def test_a_passing_fault_is_retried_and_a_lasting_one_fails_only_its_text(online, service, fault):
    service.fault = lambda query: fault if len(service.asked) == 1 or query["q"] == "mal" else None
    assert online.translate(["uno", "mal", "dos"], "es", "fr") == ["UNO", None, "DOS"]
    assert [query["q"] for query in service.asked] == ["uno", "uno", *["mal"] * ATTEMPTS, "dos"]


def test_long_texts_are_split_at_sentences(online, service):
    text = " ".join(f"Frase número {n}." for n in range(600))
    assert online.translate([text], "es", "en") == [text.swapcase()]
    assert all(len(query["q"]) <= 1500 and query["q"].endswith(".") for query in service.asked)


def test_a_service_that_is_down_is_soon_left_alone(online, service):
    service.fault = lambda _: 503
    assert online.translate(["hola"] * 100, "es", "en") == [None] * 100
    assert len(service.asked) == 4 * ATTEMPTS
    assert "HTTP 503" in online.problem()


def test_a_server_that_lacks_french_is_found_out(online, service):
    service.fault = lambda query: 400 if "fr" in query.values() else None
    assert "from es to fr: it answers HTTP 400" in online.problem()


def test_tasks_share_the_rate(service):
    Online("libre", service.url, 100, timeout=5).translate(["a", "b", "c"], "es", "en", tasks=10)
    assert service.times[2] - service.times[0] >= 0.2


def test_the_key_is_sent_and_never_shown(service, monkeypatch):
    monkeypatch.setenv("LIBRE_API_KEY", "s3cret")
    libre = Online("libre", service.url, 1000, timeout=5)
    service.fault = lambda _: 403
    assert "LIBRE_API_KEY" in libre.problem()
    assert service.asked[0]["api_key"] == "s3cret"
    assert "s3cret" not in libre.problem() + repr(libre) + libre.key


@pytest.mark.parametrize(
    "url", [None, "http://[::1:5000", "http://me:pass@127.0.0.1/", "http://127.0.0.1/?api_key=1"]
)
def test_libre_needs_a_plain_address(url):
    with pytest.raises(UserError, match="--translator-url"):
        Online("libre", url, 1, timeout=1)
