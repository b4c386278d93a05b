"""`paraspark fetch` and `--models`. tests/portability runs the jobs from such a folder."""

import json
import shutil

import pytest

import paraspark
from paraspark.cli.main import run_job
from paraspark.core.errors import UserError
from paraspark.model.fetched import Fetched
from paraspark.model.folder import BUILT_IN
from paraspark.model.options import DEFAULT_ENCODER, DEFAULT_JUDGE
from tests.support import ROOT

PAIR = "Do you ship to Canada?", "Do you deliver to Canada?"


@pytest.fixture
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("PARASPARK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", pytest.fail)
    yield
    assert not (tmp_path / "home").exists()


def test_the_built_in_models_run_from_the_folder_alone(fetched, request):
    expected = [paraspark.compare(*PAIR, model=name) for name in BUILT_IN]
    request.getfixturevalue("offline")
    found = [paraspark.compare(*PAIR, model=n, models=fetched) for n in BUILT_IN]
    assert found == expected


@pytest.mark.usefixtures("encoder")
def test_what_was_not_fetched_is_named(tmp_path, request):
    folder = tmp_path / "models"
    assert run_job("fetch", [str(folder), "--no-classifier"]) == 0
    request.getfixturevalue("offline")
    for options, missing in (
        ({"effort": "balanced"}, f"lacks the judge {DEFAULT_JUDGE}"),
        ({"no_classifier": True, "encoder": "other"}, "lacks the encoder other"),
        ({"no_classifier": True, "precision": "float32"}, f"lacks the encoder {DEFAULT_ENCODER}"),
    ):
        with pytest.raises(UserError, match=missing):
            paraspark.compare(*PAIR, models=folder, **options)
    with pytest.raises(UserError, match="no folder of this machine's that `paraspark fetch`"):
        paraspark.compare(*PAIR, models=tmp_path)


@pytest.mark.usefixtures("encoder")
def test_options_about_an_encoder_add_to_the_built_in_models(tmp_path, request):
    folder = tmp_path / "models"
    assert run_job("fetch", [str(folder), "--precision=float32"]) == 0
    request.getfixturevalue("offline")
    assert paraspark.compare(*PAIR, models=folder, effort="fast").decided_by == "network"
    options = {"models": folder, "no_classifier": True}
    int8, exact = (paraspark.compare(*PAIR, precision=p, **options) for p in ("int8", "float32"))
    assert 0 < abs(int8.similarity - exact.similarity) < 0.02


def test_an_index_of_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/models-1", tmp_path / "models")
    assert Fetched.open(str(folder)).revision("judge", DEFAULT_JUDGE, None).startswith("8adb042d")
    (folder / "paraspark-models.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="newer paraspark"):
        Fetched.open(str(folder)).revision("judge", DEFAULT_JUDGE, None)
