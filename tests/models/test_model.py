import json
import shutil

import numpy as np
import pytest

from paraspark.core.errors import UserError
from paraspark.legacy.folder import Model, load_model, save_model
from paraspark.legacy.v1.vote import Features
from paraspark.model.folder import ModelFolder
from paraspark.papers.voters import fit_papers_vote, papers_classifier

NAMED = np.random.default_rng(0).random((120, 3), dtype=np.float32)
FEATURES = Features(NAMED, None, np.zeros(120, dtype=bool))
TRUTH = NAMED[:, 0] + NAMED[:, 1] ** 2 > 0.8


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    vote = fit_papers_vote(FEATURES, TRUTH, weights=(3, 2, 1), seed=0)
    save_model(Model("spanish_voting", {}, {}, ("a", "b", "c"), vote, 0.5), folder)
    return folder


@pytest.mark.filterwarnings("ignore")
def test_a_stored_model_predicts_as_scikit_learns_vote(saved):
    reference = papers_classifier((3, 2, 1), 0).fit(NAMED.astype(float), TRUTH)
    found = load_model(ModelFolder.read(saved, "m")).vote.probabilities(FEATURES)
    np.testing.assert_allclose(found, reference.predict_proba(NAMED.astype(float))[:, 1], atol=1e-8)


def edit(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: (f / "model.json").unlink(), "has no model.json"),
        (lambda f: (f / "model.json").write_text("{"), "model.json is not JSON"),
        (lambda f: (f / "weights.npz").unlink(), "weights.npz is missing"),
        (lambda f: (f / "weights.npz").write_bytes(b"PK"), "does not match its checksum"),
        (lambda f: edit(f, threshold=0.1), "has changed since"),
        (lambda f: edit(f, format_version=99), "newer format 99"),
    ],
)
def test_damage_is_named(saved, tmp_path, damage, cause):
    damage(shutil.copytree(saved, tmp_path / "m"))
    with pytest.raises(UserError, match=cause):
        load_model(ModelFolder.read(tmp_path / "m", "m"))
