import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraspark.core.errors import UserError
from paraspark.tasks.train.folds import check_classes, make_folds


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=20), st.integers(0, 9))
def test_no_text_is_in_two_folds(links, seed):
    pairs = links + [(n, -n) for n in range(100, 125)]
    folds = make_folds(*zip(*pairs, strict=True), seed=seed)
    homes = {(text, fold) for pair, fold in zip(pairs, folds.of_pair, strict=True) for text in pair}
    assert len(homes) == len({text for text, _ in homes})
    assert (set(folds.of_pair), folds.grouping) == ({0, 1, 2, 3, 4}, "linked pairs")


def test_one_large_component_is_split_by_first_text():
    folds = make_folds([n // 2 for n in range(20)], [99] * 20, seed=0)
    assert folds.grouping == "first text"
    assert list(folds.of_pair[::2]) == list(folds.of_pair[1::2])


@pytest.mark.parametrize(("yes", "no", "message"), [(50, 0, "one class only"), (4, 4, "too few")])
def test_unusable_labels(yes, no, message):
    with pytest.raises(UserError, match=message):
        check_classes(np.array([True] * yes + [False] * no))
