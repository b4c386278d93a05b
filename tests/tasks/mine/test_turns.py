import numpy as np
import pandas as pd
import pytest

from paraspark.tasks.mine import turns
from paraspark.tasks.mine.turns import IN_TURN, in_rounds, representatives

ROWS = 300


def scored_pairs(seed):
    """Rows are near their neighbours in number, so there are chains. Some ranks are tied."""
    random = np.random.default_rng(seed)
    first = np.repeat(np.arange(ROWS), 3)
    ends = np.column_stack([first, (first + random.integers(1, 2 + seed**2, len(first))) % ROWS])
    ranks = random.choice([-np.inf, *range(seed % 3 * 20 + 1)], ROWS)
    rows = {tuple(sorted([(ranks[a], a), (ranks[b], b)], reverse=True)) for a, b in ends if a != b}
    pairs = pd.DataFrame([[*weaker, *stronger] for weaker, stronger in rows], columns=IN_TURN)
    return pairs.assign(score=random.random(len(pairs)) ** 0.5).set_axis(7 * pairs.index)


def groups(pairs, threshold):
    return list(representatives(ROWS, pairs[pairs.score >= threshold].sort_values(IN_TURN)))


@pytest.mark.parametrize("seed", range(12))
def test_fewer_pairs_give_the_groups_that_all_would(monkeypatch, seed):
    monkeypatch.setattr(turns, "SLICE_PAIRS", 40)
    pairs = scored_pairs(seed)
    decided = in_rounds(pairs[IN_TURN], lambda asked: pairs.loc[asked], [0.6, 0.9])
    assert decided.index.is_unique
    assert len(decided) < 0.95 * len(pairs)
    for threshold in (0.6, 0.9):
        assert groups(decided, threshold) == groups(pairs, threshold)


def test_a_small_corpus_is_decided_whole_and_at_once():
    pairs, calls = scored_pairs(5), []
    in_rounds(pairs[IN_TURN], lambda asked: calls.append(len(asked)), [0.6])
    assert calls == [len(pairs)]
