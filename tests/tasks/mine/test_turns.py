from types import SimpleNamespace as Space

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.preprocessing import normalize

from paraspark.tasks.mine import grouping, matching, turns
from paraspark.tasks.mine.matching import ENDS, Nodes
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


def rounds(pairs, thresholds):
    """The pairs that each round asks about."""
    asked = []

    def decide(own):
        asked.append(own)
        return pairs.score[own]

    in_rounds(pairs.assign(score=np.nan), decide, thresholds)
    return asked


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr(turns, "SLICE_PAIRS", 40)


@pytest.mark.parametrize("seed", range(12))
def test_fewer_pairs_give_the_groups_that_all_would(seed):
    pairs = scored_pairs(seed)
    decided = pairs.loc[np.concatenate(rounds(pairs, [0.6, 0.9]))]
    assert decided.index.is_unique
    assert len(decided) < 0.95 * len(pairs)
    for threshold in (0.6, 0.9):
        assert groups(decided, threshold) == groups(pairs, threshold)


def test_a_long_chain_takes_a_limited_number_of_rounds(monkeypatch):
    monkeypatch.setattr(turns, "MOST_SLICES", 1)
    ends = [(0, row, 0, row - back) for row in range(ROWS) for back in (1, 2, 10) if row >= back]
    pairs = pd.DataFrame(ends, columns=IN_TURN)
    pairs["score"] = np.random.default_rng(0).random(len(pairs)) ** 0.2
    monkeypatch.setattr(turns, "MOST_LATE_ROUNDS", ROWS)
    assert len(rounds(pairs, [0.6])) > 4
    monkeypatch.setattr(turns, "MOST_LATE_ROUNDS", 2)
    assert len(asked := rounds(pairs, [0.6])) == 4
    assert groups(pairs.loc[np.concatenate(asked)], 0.6) == groups(pairs, 0.6)
    apart = [
        (0, ROWS + weaker, 0, ROWS + stronger, 1) for weaker, stronger in ((1, 0), (2, 0), (2, 1))
    ]
    pairs = pd.concat([pairs, pd.DataFrame(apart, [-1, -2, -3], pairs.columns)])
    assert len(asked := rounds(pairs, [0.6])) == 4
    assert set(np.concatenate(asked)) & {-1, -2, -3} == {-1, -2}


def test_no_pairs_take_no_round():
    assert rounds(scored_pairs(0)[:0], [0.6]) == []


class MadeUpMatcher:
    """Three crowds of rows, so close that their groups fill each other's lists."""

    search, scorer, is_sparing = Space(neighbours=10), Space(threshold=0.725), True

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        points = random.normal(size=(3, 12))[random.integers(0, 3, ROWS)]
        points = normalize(points + 0.3 * random.normal(size=points.shape))
        self.alike, self.count = points @ points.T, 0
        self.chances = expit(22 * (self.alike - 0.9) + 2 * random.normal(size=self.alike.shape))

    def near(self, queries, members, **_):
        near = pd.merge(*(own.about[["first"]] for own in (queries, members)), how="cross")
        near = near.set_axis(ENDS, axis=1).query("node1 != node2")
        near["similarity"] = self.alike[near.node1, near.node2]
        return near.sort_values("similarity").groupby("node1").tail(self.search.neighbours)

    def propose(self, near, nodes, asking):
        pairs = matching._distinct_pairs(near, nodes.about)
        pairs["similarity"] = self.alike[pairs.node1, pairs.node2]
        pairs.index, self.count = pairs.index + self.count, self.count + len(pairs)
        return matching._few_best(pairs, asking)

    def scores(self, pairs, nodes):
        score = self.chances[pairs.node1, pairs.node2]
        return pd.DataFrame({"score": score, "is_match": score >= 0.725}, pairs.index)


@pytest.mark.parametrize("seed", range(4))
def test_skipped_pairs_are_decided_when_a_second_search_frees_their_rows(monkeypatch, seed):
    about = pd.DataFrame({"first": range(ROWS), "rank": 0.0})
    nodes, edges = Nodes(Space(where=lambda *_: None), None, about), []
    for many in (np.inf, 0):
        monkeypatch.setattr(grouping, "MANY_PAIRS", many)
        matcher = MadeUpMatcher(seed)
        found = grouping._Grouping(matcher, nodes, ROWS, near := matcher.near(nodes, nodes))
        before = found.chosen
        found.merge_crowded(nodes, near)
        assert (found.chosen != before).any()
        edges.append(found.edges)
    assert len(edges[1]) < len(edges[0])
    for threshold in (0.725, 0.9):
        assert groups(edges[1], threshold) == groups(edges[0], threshold)
