import json
import sys

import numpy as np
import pandas as pd
import pytest

import paraspark
from paraspark import UserError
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
def test_scoring_a_list_does_not_even_import_spark():
    code = "import paraspark, sys; scored = paraspark.score([('a', 'a')])\n"
    code += "print(scored.probability[0], 'pyspark' in sys.modules)"
    assert run(sys.executable, "-c", code).split() == ["1.0", "False"]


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
        (lambda: paraspark.score([REWORDED], cache="c"), "needs a Spark DataFrame"),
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
