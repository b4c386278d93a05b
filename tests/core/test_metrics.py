import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from paraspark.core.metrics import Confusion


def test_the_papers_table_5():
    found = Confusion(tp=611, fp=173, fn=148, tn=78).metrics()
    expected = {
        "precision": 0.779,
        "recall": 0.805,
        "f1": 0.792,
        "mcc": 0.12,
        "always_yes_f1": 0.858,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_agrees_with_scikit_learn(rows):
    found = Confusion.of([(None, True, 5), *((a, b, 1) for a, b in rows)]).metrics()
    truth, said = zip(*rows, strict=True)
    assert found["f1"] == pytest.approx(metrics.f1_score(truth, said, zero_division=0))
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, said))
