import pickle
from pathlib import Path

import numpy as np
import pytest

from paraspark.core.errors import UserError
from paraspark.papers.pretrained import load_pretrained

WORDS = ["إلى", "مدينة", "مدينه", "zzzz"]


@pytest.mark.parametrize("form", ["zip", "folder", "model", "a.kv", "a.vec", "a.bin", "a.vec.gz"])
def test_every_published_form_gives_only_the_words_asked_for(aravec, tmp_path, form):
    vectors, folder, archive = aravec
    path = {"zip": Path(archive), "folder": folder, "model": folder / f"{folder.name}.mdl"}.get(
        form
    )
    if path is None:
        path = tmp_path / form
        if form == "a.kv":
            vectors.save(str(path))
        else:
            vectors.save_word2vec_format(str(path), binary=form == "a.bin")
    found = load_pretrained(path, WORDS, trust_pickle=not form.startswith(("a.vec", "a.bin")))
    assert found.matrix.shape == (2, 20)
    assert found.rows["مدينة"] == found.rows["مدينه"]
    np.testing.assert_allclose(found.matrix[found.rows["إلى"]], vectors["الي"], rtol=1e-5)


def test_a_word_as_written_comes_before_aravecs_spelling(tmp_path):
    (tmp_path / "a.vec").write_text("3 2\nإلى هنا 3 3\nالي 1 1 \nإلى 2 2 \n")
    found = load_pretrained(tmp_path / "a.vec", WORDS, trust_pickle=False)
    assert found.matrix[found.rows["إلى"]].tolist() == [2, 2]


def test_a_pickle_is_not_opened_without_consent_whatever_its_name(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "opened",)

    (tmp_path / "a.vec").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(UserError, match="--trust-pickle"):
        load_pretrained(tmp_path / "a.vec", WORDS, trust_pickle=False)
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [("hello", "first line"), ("3 2\nإلى 1 1\n", "cut short"), ("1 2\nx 1 1\n", "none of the")],
)
def test_unusable_files(tmp_path, content, message):
    (tmp_path / "a.vec").write_text(content)
    with pytest.raises(UserError, match=message):
        load_pretrained(tmp_path / "a.vec", WORDS, trust_pickle=False)
