"""Groups without chains: every text was matched with its representative directly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paraspark.engine.base import Rows
from paraspark.engine.search.centres import Index, Integers
from paraspark.tasks.corpus import Corpus
from paraspark.tasks.mine.matching import ENDS, Matcher, Nodes, at_threshold
from paraspark.tasks.mine.turns import IN_TURN, in_rounds, representatives

# From so many pairs on, those that can't change the groups are not decided.
MANY_PAIRS = 10_000
# What this threshold would need is decided too, so that the estimates of other cuts stay close.
HIGH_THRESHOLD = 0.9
NOBODY = -1  # The weaker and the stronger end of a pair of copies.
PAIRED = ["number1", "number2", "similarity", "probability", "is_match", "score", "pair"]
PAIRED += ["weaker", "stronger", "first_is_weaker"]
PLACED = ["row", "number", "first", "node", "leader", "truncated", "similarity", "probability"]


@dataclass(frozen=True)
class Findings:
    """What each way of mining finds.

    `pairs` has PAIRED, and `details` the rest of each `pair`. Passages have offsets too, and
    their numbers `at1` and `at2` among the `sentences`. `links` are the pairs of rows that could
    merge, in turn: `stronger`, `weaker`, `similarity` and `score`. `placed` has PLACED and
    `group_size` for each input row that could be read; it shares the fate of its `node`.

    `first` and `second` have `number`, `id` and `written` for the two sides of the pairs.
    Representatives are among the `second`. `labels` has a hash for each number. `--keep` names the
    numbers that are `kept`. Other nights' rows that are no longer deleted are `restored`.
    """

    pairs: pd.DataFrame
    details: Rows
    links: pd.DataFrame
    placed: pd.DataFrame
    first: Rows
    second: Rows
    labels: Integers
    sentences: Rows = None
    kept: Sequence[int] = ()
    restored: Rows = None


# The findings at a threshold, or at the model's own. It encodes and decides nothing.
Policy = Callable[[float | None], Findings]


def with_group_size(rows: pd.DataFrame, among: pd.DataFrame | None = None) -> pd.DataFrame:
    """The representative counts, also where it is not `among` the rows."""
    among = rows if among is None else among
    members = among["leader"][among["number"] != among["leader"]].value_counts()
    return rows.assign(group_size=rows["leader"].map(members).fillna(0).astype(np.int64) + 1)


def placed_by(rows: pd.DataFrame, merges: pd.DataFrame) -> pd.DataFrame:
    """`Findings.placed`, where each row has a fate of its own."""
    fates = merges.set_index("weaker")[["stronger", "similarity", "probability"]]
    rows = rows.join(fates, on="number")
    leader = rows["stronger"].fillna(rows["number"]).astype(np.int64)
    return with_group_size(rows.assign(node=rows["number"], leader=leader))


def as_copies(matcher: Matcher, rows: pd.DataFrame) -> pd.DataFrame:
    """A representative's copies are as like it as can be. It has no such figures itself."""
    is_member = rows["number"] != rows["leader"]
    alike = {"similarity": 1.0, "probability": matcher.on_a_copy["probability"]}
    return rows.assign(**{name: rows[name].fillna(v).where(is_member) for name, v in alike.items()})


def with_copies(matcher: Matcher, edges: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """PAIRED for the edges, and for each row that is not the `first` with its text."""
    edges = edges.assign(number1=edges["first1"], number2=edges["first2"])
    copies = rows[rows["number"] != rows["first"]]
    copies = copies.assign(number1=copies["first"], number2=copies["number"], similarity=1.0)
    unlinked = {"weaker": NOBODY, "stronger": NOBODY, "first_is_weaker": False}
    copies = copies.assign(
        **matcher.on_a_copy, **unlinked, weaker_rank=np.nan, stronger_rank=np.nan
    )
    columns = [*PAIRED, "weaker_rank", "stronger_rank"]
    return pd.concat([edges[columns], copies[columns]], ignore_index=True)


def group(
    matcher: Matcher,
    corpus: Corpus,
    count: int,
    stored: Nodes | None = None,
    index: Index | None = None,
) -> tuple[pd.DataFrame, Nodes]:
    """A corpus against itself: the decided pairs, and its nodes.

    Numbers are below `count`. The `stored` are stronger than any text of the corpus, and are never
    merged."""
    nodes = own = matcher.nodes(corpus)
    pairs = near = matcher.near(own, own, itself=True)
    if stored and own:
        old, engine = matcher.near(own, stored, itself=False, index=index), matcher.engine
        met = stored.among(old["node2"])
        rows = engine.keep(engine.select(met.rows, *engine.types(own.rows)))
        about = pd.concat([own.about, met.about.assign(rank=-np.inf)])
        nodes, pairs = Nodes(engine, engine.concat(own.rows, rows), about), pd.concat([near, old])
    grouping = _Grouping(matcher, nodes, count, pairs)
    if len(grouping.edges) and (matcher.summary()["capped_texts"] or own.about["has_whole"].any()):
        grouping.merge_crowded(own, near)

    return grouping.edges, own


def led(matcher: Matcher, rows: pd.DataFrame, edges: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows with PLACED."""
    chosen = representatives(count, edges[edges["is_match"]].sort_values(IN_TURN))
    merges = edges.set_index(["weaker", "stronger"])[["similarity", "probability"]]
    rows = rows.assign(leader=chosen[rows["node"]]).join(merges, on=["node", "leader"])
    return as_copies(matcher, rows)


class _Grouping:
    """`chosen` has each number's representative."""

    def __init__(self, matcher: Matcher, nodes: Nodes, count: int, near: pd.DataFrame) -> None:
        self._matcher, self._nodes = matcher, nodes
        self._proposed = matcher.propose(near, nodes, asking="weaker")
        self._scores = matcher.scores(self._proposed[:0], nodes)
        self.chosen = np.arange(count)
        self._settle()

    @property
    def edges(self) -> pd.DataFrame:
        """The pairs that have been decided."""
        return self._proposed.join(self._scores, how="inner").reset_index(drop=True)

    def merge_crowded(self, own: Nodes, near: pd.DataFrame) -> None:
        """A group can fill a text's list of neighbours, and hide the rest of itself. So such
        texts of `own` search again among the representatives, until nothing changes."""
        nodes = own.about.index.to_numpy()
        while len(crowded := self._crowded(near)):
            before = self.chosen[nodes]
            remaining = own.among(nodes[before == nodes])
            found = self._matcher.near(own.among(crowded), remaining, itself=True, again=True)
            near = pd.concat([near[~near["node1"].isin(crowded)], found])
            if not self._add(found):
                continue
            self._settle(of_representatives=True)
            # The members of a merged group must match their new representative themselves.
            moved = (before != nodes) & (self.chosen[before] != before)
            ends = {"node1": nodes[moved], "node2": self.chosen[before[moved]]}
            self._add(pd.DataFrame(ends).assign(similarity=np.nan))
            self._settle()

    def _add(self, near: pd.DataFrame) -> bool:
        """Whether any pair was new."""

        def either_way(pairs: pd.DataFrame) -> Integers:
            return np.sort(pairs[ENDS].to_numpy()) @ np.array([len(self.chosen), 1])

        near = near[~np.isin(either_way(near), either_way(self._proposed))]
        new = self._matcher.propose(near, self._nodes, asking="weaker")
        self._proposed = pd.concat([self._proposed, new])
        return len(new) > 0

    def _decide(self, asked: pd.Index) -> pd.Series:
        new = self._matcher.scores(self._proposed.loc[asked], self._nodes)
        self._scores = pd.concat([self._scores, new])
        return new["score"]

    def _crowded(self, near: pd.DataFrame) -> Integers:
        """The representatives with a full list, of which at least half have been merged."""
        most, (queries, members) = self._matcher.search.neighbours, near[ENDS].to_numpy().T
        gone = pd.Series(self.chosen[members] != members)
        lists = gone.groupby([queries, near["similarity"].isna().to_numpy()]).agg(["size", "sum"])
        is_full = (lists["size"] >= most) & (2 * lists["sum"] >= most)
        full = lists.index[is_full].get_level_values(0).to_numpy(np.int64)
        return np.unique(full[self.chosen[full] == full])

    def _settle(self, *, of_representatives: bool = False) -> None:
        """Decides what the groups need, which may be a pair that an earlier call skipped. With
        `of_representatives`, members stay out of it: the next call gives them a place."""
        links, threshold = self._proposed[IN_TURN], self._matcher.scorer.threshold
        if of_representatives:
            ends = links[["stronger", "weaker"]].to_numpy()
            links = links[(self.chosen[ends] == ends).all(axis=1)]
        if threshold is not None and self._matcher.is_sparing and len(self._proposed) >= MANY_PAIRS:
            known = links.join(self._scores["score"])
            in_rounds(known, self._decide, {threshold, HIGH_THRESHOLD})
        else:
            self._decide(self._proposed.index.difference(self._scores.index))
        links = links[links.index.isin(self._scores.index[self._scores["is_match"]])]
        self.chosen = representatives(len(self.chosen), links.sort_values(IN_TURN))


def within(matcher: Matcher, corpus: Corpus, known: Rows) -> Policy:
    labels = corpus.rows["label"].to_numpy()
    decided, nodes = group(matcher, corpus, len(labels))
    rows = nodes.rows_of(corpus)
    # Only a cut on similarity can use the undecided, so that it is measured on all candidates.
    links = pd.concat([decided[[*IN_TURN, "similarity", "score"]], *matcher.candidates])
    links = links.drop_duplicates(["weaker", "stronger"]).sort_values(IN_TURN)

    def at(threshold: float | None) -> Findings:
        edges = at_threshold(decided, threshold)
        placed = with_group_size(led(matcher, rows, edges, len(labels)))
        pairs = with_copies(matcher, edges, rows)
        return Findings(pairs, matcher.details, links, placed, known, known, labels)

    return at
