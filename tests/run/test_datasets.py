import hashlib
from http.server import BaseHTTPRequestHandler

import pytest

from paraspark.core.errors import UserError
from paraspark.run.datasets import PUBLIC, Dataset, locate
from tests.support import loopback

CONTENT = b"text1,text2\na,b\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if "missing" in self.path else 200)
            self.end_headers()
            self.wfile.write(CONTENT)

    asked = []
    monkeypatch.delenv("PARASPARK_DATA", raising=False)
    monkeypatch.setenv("PARASPARK_HOME", str(tmp_path))
    with loopback(Handler) as url:
        yield url, asked


def test_downloads_once(server):
    url, asked = server
    dataset = Dataset("set/a.csv", "owner/repo/commit/a b.csv", hashlib.sha256(CONTENT).hexdigest())
    assert [locate(dataset, server=url).read_bytes() for _ in range(2)] == [CONTENT, CONTENT]
    assert asked == ["/owner/repo/commit/a%20b.csv"]


@pytest.mark.parametrize(
    ("origin", "reason"), [("a", "not the file expected"), ("missing", "HTTP")]
)
def test_a_bad_download_is_not_kept(server, tmp_path, origin, reason):
    with pytest.raises(UserError, match=f"{reason}.*PARASPARK_DATA"):
        locate(Dataset("set/a.csv", origin, "0" * 64), server=server[0])
    assert not list(tmp_path.rglob("*.csv"))


def test_checksums_are_those_of_the_published_files(data):
    for dataset in PUBLIC.values():
        assert hashlib.sha256((data / dataset.file).read_bytes()).hexdigest() == dataset.sha256
