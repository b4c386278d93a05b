"""Downloads, from a stand-in that follows the hub's HTTP API."""

import hashlib
import json
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support import loopback, run

COMMIT = "c" * 40
SAFE, PICKLED = "model.safetensors", "pytorch_model.bin"


@pytest.mark.parametrize(
    ("needed", "spare"),
    [
        ([SAFE, f"2_Dense/{PICKLED}"], [PICKLED, "openvino/openvino_model.bin"]),
        ([PICKLED, f"2_Dense/{SAFE}"], [f"2_Dense/{PICKLED}"]),
        ([PICKLED, "adapter_model.safetensors"], []),
    ],
)
def test_each_module_gets_its_weights_once(tmp_path, needed, spare):
    files = ["config.json", *needed, *spare]

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            body = b"x"
            if "/tree/" in self.path:
                listed = [
                    {"type": "file", "path": name, "size": 1, "oid": COMMIT} for name in files
                ]
                body = json.dumps(listed).encode()
            elif self.path.startswith("/api/"):
                siblings = [{"rfilename": name} for name in files]
                body = json.dumps({"id": "a/b", "sha": COMMIT, "siblings": siblings}).encode()
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    code = "from paraspark.model.hub import download; download('a/b', None, role='encoder')"
    places = dict.fromkeys(("HF_HUB_CACHE", "PARASPARK_HOME"), str(tmp_path))
    with loopback(Hub) as hub:
        run(sys.executable, "-c", code, HF_ENDPOINT=hub, **places)
    run(sys.executable, "-c", code, HF_ENDPOINT=hub, HF_HUB_OFFLINE="1", **places)
    folder = next(tmp_path.glob("models--*/snapshots/*"))
    found = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    assert found == {"config.json", *needed}
