import random

import pandas as pd
import pytest

from paraspark.papers import apertium as module
from paraspark.papers.apertium import Apertium
from tests.support import is_at_work, wait_for


def test_translates_in_all_four_directions(apertium):
    assert apertium.translate(["El perro come."], "es", "en") == ["The dog eats."]
    assert apertium.translate(["The dog eats."], "en", "es") == ["El perro come."]
    assert apertium.translate(["El perro come"], "es", "fr") == ["Le chien mange"]
    assert apertium.translate(["Le chien mange"], "fr", "es") == ["El perro come"]


def test_its_own_syntax_in_a_text_stays_text(apertium):
    symbols = "[ ] ^ $ / \\ < > @ { } ~ [][#0] $(x)"
    found = apertium.translate([f"perro {symbols} gato", "[", "casa"], "es", "en")
    assert [text.lower() for text in found] == [f"dog {symbols} cat", "[", "house"]


@pytest.mark.parametrize("pivot", ["en", "fr"])
def test_a_translation_does_not_depend_on_its_neighbours(apertium, data, pivot):
    texts = list(pd.read_csv(data / "parmex/new_parmex_train.csv").Text2.unique()[:80])
    for source, target in (("es", pivot), (pivot, "es")):
        shuffled = random.Random(0).sample(texts, len(texts))
        first, second = (
            dict(zip(own, apertium.translate(own, source, target), strict=True))
            for own in (texts, shuffled)
        )
        assert first == second
        texts = list(first.values())


def test_a_stuck_pipeline_is_killed_and_only_its_text_fails(monkeypatch, tmp_path):
    stuck = f"cd {tmp_path}; tee in; if grep -qa mal in; then sleep 60 & echo $! > pid; wait; fi"
    monkeypatch.setattr(module, "_steps", lambda _: (stuck, "cat", "cat"))
    assert Apertium(timeout=1).translate(["bien", "mal"], "es", "en") == ["bien", None]
    pid = int((tmp_path / "pid").read_text())
    wait_for(lambda: not is_at_work(pid), seconds=20)


def test_missing_parts_give_the_install_command(apertium, monkeypatch, tmp_path):
    monkeypatch.setenv("APERTIUM_DATADIR", str(tmp_path))
    assert "lacks the language pair spa-eng. Install it with: apt install" in apertium.problem()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not installed" in apertium.problem()
