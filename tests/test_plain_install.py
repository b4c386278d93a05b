"""The default path, in whole processes that can't import torch or `paraspark.legacy`."""

import sys

import pytest

from paraspark.core.digests import digest_of_file
from paraspark.model.network.files import DEFAULT_REVISION
from tests.support import record, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("network")]
# Every Python of the run starts with this, Spark's workers too.
GUARD = """
import os, sys
for name in "torch", "transformers", "sentence_transformers", "paraspark.legacy":
    sys.modules[name] = None
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

class Telemetry:
    def find_spec(self, name, *_):
        assert name not in SWITCHES or os.environ.get(SWITCHES[name]) == "1", f"{name} may report"

sys.meta_path.insert(0, Telemetry())
"""
# What release 1d37cc4 converted through torch.
RELEASED = {
    "encoders/*/model.bin": "3ba1ee0a72e9dc76",
    "encoders/*/token_vectors.npy": "1291c30bfe56363f",
    f"judges/{DEFAULT_REVISION}*/embeddings.npy": "ced755b5f04b8ab3",
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    (folder / "sitecustomize.py").write_text(GUARD)
    switches = {"ORT_DISABLE_TELEMETRY": "", "HF_HUB_DISABLE_TELEMETRY": ""}
    return {"PYTHONPATH": str(folder), **switches}


def test_the_default_models_are_converted_as_before(plain, tmp_path):
    pair = "Do you ship to Peru?", "Do you deliver to Peru?"
    assert "same thing" in run("paraspark", "compare", *pair, PARASPARK_HOME=str(tmp_path), **plain)
    assert {name: digest_of_file(next(tmp_path.glob(name)))[:16] for name in RELEASED} == RELEASED


def test_mine_runs(plain, tmp_path):
    run("spark-submit", "jobs/mine.py", "--dataset=sample", "--output", tmp_path, **plain)
    assert record(tmp_path)["models"]["classifier"]["name"] == "builtin-3"
    assert record(tmp_path)["texts"]["judged_pairs"] > 0


def test_the_python_functions_import_no_legacy_code(plain):
    run(sys.executable, "-c", "import paraspark.ml, paraspark.tasks.score", **plain)


def test_what_needs_torch_names_the_extra_or_has_the_launcher_add_it(plain, tmp_path):
    command = "paraspark", "compare", "a", "b", "--no-classifier", "--precision=float32"
    assert 'pip install "paraspark[torch]"' in run(*command, status=2, **plain)
    (launcher := tmp_path / "launcher").write_text('#!/bin/sh\necho "asked for $*"; exit 1\n')
    launcher.chmod(0o755)
    said = run(*command, status=2, PARASPARK_LAUNCHER=str(launcher), **plain)
    assert "asked for --setup torch" in said
