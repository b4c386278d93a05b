"""Answers as deep-translator's Google and LibreTranslate clients expect."""

import html
import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from tests.support import loopback

ERROR_PAGE = "Error 500 (Server Error)!!1500.That’s an error."


@contextmanager
def serve():
    """`fault(query)` may return a status, "hang" or "error page". A translation swaps the case."""
    state = SimpleNamespace(asked=[], times=[], fault=lambda query: None)

    class Handler(BaseHTTPRequestHandler):
        def answer(self, wrap):
            query = dict(parse_qsl(urlsplit(self.path).query))
            state.asked.append(query)
            state.times.append(time.monotonic())
            fault = state.fault(query)
            if fault == "hang":
                return time.sleep(1)
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(wrap(ERROR_PAGE if fault else query["q"].swapcase()).encode())

        def do_GET(self):
            self.answer(lambda text: f'<div class="result-container">{html.escape(text)}</div>')

        def do_POST(self):
            self.answer(lambda text: json.dumps({"translatedText": text}))

    with loopback(Handler) as state.url:
        yield state
