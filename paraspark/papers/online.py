"""Google Translate and LibreTranslate through deep-translator, which has no time-out, retry or
rate limit of its own. Its errors can quote the key, so their text is never passed on."""

import os
import re
import textwrap
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from paraspark.core.digests import digest_of_value
from paraspark.core.errors import UserError
from paraspark.model.text.normalise import WORD
from paraspark.papers.translation import DIRECTIONS, PROBES

KEY_VARIABLE = "LIBRE_API_KEY"
# Both clients put the text in the URL, where one character can take nine bytes.
PIECE_CHARACTERS = 1_500
ATTEMPTS = 4
LONGEST_WAIT = 60
FAILURES_IN_A_ROW = 3
ERROR_PAGE = re.compile(
    r"Error \d{3} \(|That[’']s an error|That[’']s all we know|unusual traffic|<!doctype|<html",
    re.IGNORECASE,
)


class _Failed(Exception):
    """Its message is safe to show."""


class _Requests:
    """Stands in for `requests` inside deep-translator, to add a time-out and see the answer."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.answer: Any = None

    def _request(self, method: str, url: str, **options: Any) -> Any:
        import requests

        # requests' own time-out is for each read, so an answer that trickles could last for ever.
        outcome: Future[Any] = Future()

        def ask() -> None:
            try:
                outcome.set_result(requests.request(method, url, timeout=self._timeout, **options))
            except Exception as error:  # Raised again in the thread that waits.
                outcome.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        self.answer = outcome.result(self._timeout)
        return self.answer

    def get(self, url: str, **options: Any) -> Any:
        return self._request("GET", url, **options)

    def post(self, url: str, **options: Any) -> Any:
        return self._request("POST", url, **options)


@dataclass(frozen=True)
class Online:
    """`rate` is the requests a second for the whole job."""

    service: str
    url: str | None
    rate: float
    timeout: float
    secret: str = field(repr=False, default_factory=lambda: os.environ.get(KEY_VARIABLE, ""))
    first_wait: float = 1.0
    chunk: int = 50

    def __post_init__(self) -> None:
        if self.service == "libre" and not self.url:
            raise UserError("--translator libre needs your server, as --translator-url URL.")
        if self.url and not re.fullmatch(
            r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[^?#\s]*)?", self.url
        ):
            raise UserError(
                "--translator-url takes a plain http(s) address, without a password or a query. "
                f"LibreTranslate's key goes in the variable {KEY_VARIABLE}."
            )

    @property
    def key(self) -> str:
        return f"{self.service}-{digest_of_value(self.url and self.url.rstrip('/'))[:16]}"

    def problem(self) -> str | None:
        for source, target in DIRECTIONS:
            if failure := self._probe(source, target, tasks=1):
                place = f" at {urlsplit(self.url).netloc}" if self.url else ""
                way = f"from {source} to {target}"
                return f"The translator {self.service}{place} fails {way}: {failure}."
        return None

    def translate(
        self, texts: Sequence[str], source: str, target: str, *, tasks: int = 1
    ) -> list[str | None]:
        results: list[str | None] = []
        for text in texts:
            try:
                pieces = [self._with_retries(p, source, target, tasks) for p in _pieces(text)]
                results.append(" ".join(pieces))
            except _Failed:
                results.append(None)
                suspect = results[-FAILURES_IN_A_ROW:] == [None] * FAILURES_IN_A_ROW
                if suspect and self._probe(source, target, tasks):
                    break
        return results + [None] * (len(texts) - len(results))

    def _probe(self, source: str, target: str, tasks: int) -> str | None:
        try:
            self._with_retries(PROBES[source], source, target, tasks)
        except _Failed as failure:
            return str(failure)
        return None

    def _with_retries(self, text: str, source: str, target: str, tasks: int) -> str:
        if not WORD.search(text):  # Google answers nothing to bare punctuation.
            return text
        wait = 0.0
        for attempt in range(ATTEMPTS):
            time.sleep(max(wait, tasks / self.rate))
            requests = _Requests(self.timeout)
            try:
                return _checked(self._client(source, target, requests).translate(text), text)
            except Exception as error:  # deep-translator's errors share no base class.
                status = requests.answer.status_code if requests.answer is not None else None
                reason = _reason(error, status)
            if status and 400 <= status < 500 and status not in (408, 429):
                break  # Asking again would get the same answer.
            asked = requests.answer.headers.get("Retry-After", "") if status else ""
            wait = min(
                LONGEST_WAIT, int(asked) if asked.isdigit() else self.first_wait * 2**attempt
            )
        raise _Failed(reason)

    def _client(self, source: str, target: str, requests: _Requests) -> Any:
        from deep_translator import google, libre

        google.requests = libre.requests = requests
        if self.service == "libre":
            # The client insists on a key, which a server that needs none may refuse.
            url = f"{str(self.url).rstrip('/')}/"
            client = libre.LibreTranslator(source, target, api_key="none", custom_url=url)
            client.api_key = self.secret
            return client
        client = google.GoogleTranslator(source, target)
        client._base_url = self.url or client._base_url
        return client


def _pieces(text: str) -> list[str]:
    """Cut at the ends of sentences where that is enough, else between words."""
    pieces = [""]
    for sentence in re.split(r"(?<=[.!?])\s+", text):
        for part in textwrap.wrap(sentence, PIECE_CHARACTERS, break_on_hyphens=False):
            if len(pieces[-1]) + len(part) >= PIECE_CHARACTERS:
                pieces.append("")
            pieces[-1] = f"{pieces[-1]} {part}".lstrip()
    return [piece for piece in pieces if piece]


def _checked(translation: object, text: str) -> str:
    if not isinstance(translation, str) or not translation.strip():
        raise _Failed("its answer is empty")
    if ERROR_PAGE.search(translation) and not ERROR_PAGE.search(text):
        raise _Failed("it answers with an error page")
    return translation


def _reason(error: Exception, status: int | None) -> str:
    if status in (401, 403):
        return (
            f"it refuses the request (HTTP {status}); LibreTranslate's key goes in {KEY_VARIABLE}"
        )
    if status and status >= 300:
        return f"it answers HTTP {status}"
    if isinstance(error, _Failed):
        return str(error)
    return "its answer holds no translation" if status else f"no answer ({type(error).__name__})"
