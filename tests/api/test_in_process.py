import doctest
import json
import sys

import numpy as np
import pandas as pd
import pytest

import paraspark
from paraspark import UserError
from paraspark.api import labels, mining, pairs, questions
from paraspark.run.datasets import SAMPLES
from tests.support import BIN, run

REWORDED = "How do I reset my password?", "How can I reset my password?"
NEGATED = "La tienda acepta tarjetas.", "La tienda no acepta tarjetas."


@pytest.mark.usefixtures("encoder")
def test_compare_needs_no_java(tmp_path):
    nowhere = {"JAVA_HOME": str(tmp_path), "PATH": str(BIN)}
    said = run("paraspark", "compare", *NEGATED, **nowhere)
    assert "Decision     not a paraphrase" in said
    printed = json.loads(run("paraspark", "compare", *REWORDED, "--json", **nowhere))
    assert printed == vars(paraspark.compare(*REWORDED))
    assert printed["is_paraphrase"] is True


@pytest.mark.usefixtures("encoder")
def test_lists_do_not_even_import_spark():
    code = "import paraspark, sys; scored = paraspark.score([('a', 'a')])\n"
    code += "groups = paraspark.mine(['a'], against=['a'], passages=True).groups\n"
    code += "print(scored.probability[0], groups.matched_share[0], 'pyspark' in sys.modules)"
    assert run(sys.executable, "-c", code).split() == ["1.0", "1.0", "False"]


@pytest.mark.usefixtures("encoder", "network")
@pytest.mark.parametrize("module", [labels, mining, pairs, questions])
def test_the_docstrings_examples(module):
    found = doctest.testmod(module, extraglobs={"paraspark": paraspark})
    assert (found.failed, found.attempted > 1) == (0, True)


@pytest.mark.usefixtures("encoder", "network")
def test_a_cache_spares_the_second_call_its_work(tmp_path, monkeypatch):
    first = paraspark.score([REWORDED], cache=tmp_path)
    for name in ("texts.load_encoder", "scoring.clean_pairs"):
        monkeypatch.delattr(f"paraspark.engine.{name}")
    assert paraspark.score([REWORDED], cache=tmp_path).equals(first)


@pytest.mark.usefixtures("encoder")
def test_pandas_keeps_its_index_its_values_and_its_order():
    rows = [
        REWORDED,
        (None, "x"),
        NEGATED,
        (12, 12),
        ("\ud83d", float("nan")),
        ("x" * 100_001, "y"),
    ]
    pairs = pd.DataFrame(rows, index=list("zzbacd"), columns=["a", "b"])
    pairs[0], pairs["status"] = [[n] for n in range(6)], pd.Categorical(["mine"] * 6)
    before = pairs.copy()
    scored = paraspark.score(pairs, text1="a", text2="b", explain=True)
    pd.testing.assert_frame_equal(pairs, before)
    pd.testing.assert_frame_equal(
        scored.iloc[:, :4], pairs.rename(columns={"status": "input_status"})
    )
    assert list(scored.status) == ["ok", "empty_text", "ok", "ok", "empty_text", "too_long"]
    assert list(scored.is_paraphrase.dropna()) == [True, False, True]
    assert list(scored[scored.is_paraphrase].index) == ["z", "a"]
    assert list(paraspark.score(pairs[:0], text1="a", text2="b", explain=True)) == list(scored)


@pytest.mark.usefixtures("encoder")
def test_embeddings_give_the_similarity():
    embedded = paraspark.embed(pd.Series([*REWORDED, " "], index=[7, 8, 9]))
    assert embedded.embedding[9] is None
    similarity = paraspark.compare(*REWORDED, no_classifier=True).similarity
    assert np.dot(*embedded.embedding[:2]) == pytest.approx(similarity, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paraspark.score("pairs.csv"), "or a list of pairs of texts, not str"),
        (lambda: paraspark.score({"text1": ["a"], "text2": ["b"]}), "not dict"),
        (lambda: paraspark.score(None), "not NoneType"),
        (lambda: paraspark.score(["ab", "cd"]), "this list holds"),
        (lambda: paraspark.score([("a", "b", "c")]), "this list holds"),
        (lambda: paraspark.score([(["a"], "b")]), "this list holds"),
        (lambda: paraspark.score(pd.DataFrame({"text1": [[1]], "text2": ["b"]})), "holds list"),
        (lambda: paraspark.score(pd.DataFrame({"a": [], "b": []})), "Its columns are: a, b"),
        (lambda: paraspark.score([REWORDED], threshold=2), "between 0 and 1"),
        (lambda: paraspark.score([REWORDED], threshold=0, no_classifier=True), "not both"),
        (lambda: paraspark.score([REWORDED], model="builtin-0"), "built-in models are: builtin-1"),
        (lambda: paraspark.mine(3), "mine takes"),
        (lambda: paraspark.mine(["a"], against="old.csv"), "against= takes"),
        (lambda: paraspark.train([REWORDED]), "train takes a Spark or pandas DataFrame, not list"),
        (lambda: paraspark.embed(["a"], language="es"), "embed has no option language"),
        (lambda: paraspark.compare("a", " "), "second text is empty"),
        (lambda: paraspark.compare(None, "a"), "first is NoneType"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(UserError, match=message):
        call()


@pytest.mark.usefixtures("encoder", "judge", "network")
def test_mining_pandas_gives_pandas():
    texts = ["Me duele la cabeza.", "Hace frío.", "me duele la cabeza", None]
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"])
    corpus = pd.DataFrame(
        {"n": [5, 6, 7, 8], "text": texts, "day": days, "tags": [{}] * 4}, list("dcba")
    )
    mined = paraspark.mine(corpus, id="n", keep_by="day")
    pd.testing.assert_frame_equal(mined.groups[corpus.columns], corpus)
    assert mined.groups.representative.to_dict() == {"d": 7, "c": 6, "b": 7, "a": 8}
    assert mined.pairs[["id1", "id2"]].to_numpy().tolist() == [[5, 7]]


@pytest.mark.usefixtures("network")
def test_a_model_is_trained_saved_and_used(tmp_path):
    pairs = pd.read_csv(SAMPLES / "spanish.csv")[::-1]
    pairs.iloc[:2, pairs.columns.get_loc("label")] = None
    trained = paraspark.train(pairs, output=tmp_path)
    assert trained.metrics["results"][0]["auc"] > 0.8
    assert list(trained.pairs.index) == list(pairs.index)
    scored = paraspark.score(pairs[:2], model=tmp_path)
    assert list(scored.probability) == pytest.approx(list(trained.pairs.probability[:2]), abs=1e-5)
    with pytest.raises(paraspark.UserError, match="overwrite=True"):
        paraspark.train(pairs, output=tmp_path)
