"""Proposes pairs of texts, and decides them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.centres import Index
from paraspark.engine.search.neighbours import Neighbours, Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.engine.texts import describe, distinct_texts, encode, whole_vectors
from paraspark.model.options import THOROUGH
from paraspark.model.scorer import EXPLANATION, LAST_RESULTS, TYPES, Scorer
from paraspark.model.text.long_pairs import LONG_PAIR
from paraspark.tasks.mine.corpus import Corpus
from paraspark.tasks.mine.options import MineOptions

CLOSEST = 2  # Of a row's candidates, a network decides so many, and one more.
DECIDED = ("probability", "is_paraphrase", *LAST_RESULTS, *EXPLANATION)
DETAILS = {"pair": "bigint"} | {name: TYPES[name] for name in DECIDED}
COPY = -1  # The `pair` of copies, and of any that no model has decided.
ENDS = ["node1", "node2"]
# The weaker ends from the strongest down, and for each the stronger ends likewise.
IN_TURN = ["weaker_rank", "weaker", "stronger_rank", "stronger"]
# Whose candidates a pair is among: the row's that it could delete, its first end's, or both ends'.
Asking = Literal["weaker", "first", "both"]


@dataclass(frozen=True)
class Nodes:
    """Encoded texts. `rows` has `node`, `scope`, `text`, what `describe` adds, and a vector of the
    `whole` text if it is truncated. `about` has, by node, `first`, `rank`, `scope`, `truncated`
    and `length`."""

    engine: Engine
    rows: Rows
    about: pd.DataFrame

    def __len__(self) -> int:
        return len(self.about)

    def among(self, nodes: ArrayLike) -> "Nodes":
        about = self.about[self.about.index.isin(nodes)]
        if len(about) == len(self):
            return self
        return Nodes(self.engine, self.engine.where(self.rows, "node", about.index), about)

    def rows_of(self, corpus: Corpus) -> pd.DataFrame:
        """Its rows that have one of these nodes, with `truncated`."""
        return corpus.placed.merge(self.about["truncated"].reset_index(), on="node")

    def points(self, vector: str = "vector") -> Points:
        known = (
            ["cluster"] if vector == "vector" and "cluster" in self.engine.types(self.rows) else []
        )
        rows = self.engine.select(self.rows, "scope", *known, id="node", vector=vector)
        return Points(rows, self.about["scope"])

    def pairs(self, ends: pd.DataFrame) -> Pairs:
        """The index of `ends` becomes their `row`."""
        engine, schema = self.engine, ROW | dict.fromkeys(ENDS, "bigint")
        read = (name for name in engine.types(self.rows) if name not in ("scope", "whole"))
        rows = engine.upload(ends.assign(row=ends.index), schema)
        return Pairs(engine, rows, engine.select(self.rows, *read), len(ends), on="node")


def first_of_each(rows: pd.DataFrame, of: list[str], *order: str, count: int = 1) -> pd.DataFrame:
    """The first `count` rows for each value of the columns `of`. "-x" puts the highest x first."""
    by, rising = [name.lstrip("-") for name in order], [name[0] != "-" for name in order]
    return rows.sort_values(by, ascending=rising).groupby(of).head(count)


def with_scores(pairs: pd.DataFrame) -> pd.DataFrame:
    """Put `is_match` and `score` in the place of `is_paraphrase` and `decided_by`. Without a model
    every candidate is a match. What a rule has ruled out stays out at any threshold."""
    is_match = pairs["is_paraphrase"].ne(False)
    score = pairs["probability"].mask(~is_match & (pairs["decided_by"] == "rule"), -1.0)
    return pairs.drop(columns=["is_paraphrase", "decided_by"]).assign(
        is_match=is_match, score=score
    )


def _few_best(pairs: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    """The network is too slow for every candidate. It gets each row's CLOSEST and one more.

    Within a corpus that is the strongest, since a row can go only under one that is kept."""
    if asking == "weaker":
        closest = first_of_each(pairs, ["weaker"], "-similarity", *IN_TURN[2:], count=CLOSEST)
        chosen = [closest, first_of_each(pairs, ["weaker"], *IN_TURN[2:])]
    else:
        chosen = [
            first_of_each(
                pairs, [f"node{a}"], "-similarity", f"rank{b}", f"node{b}", count=CLOSEST + 1
            )
            for a, b in (("12", "21") if asking == "both" else ("12",))
        ]
    return pairs.loc[np.unique(np.concatenate([each.index for each in chosen]))]


class Matcher:
    """It remembers its `candidates`, decided or not, and what its searches came to."""

    def __init__(self, engine: Engine, scorer: Scorer, asked: MineOptions, seed: int) -> None:
        self.engine, self.scorer, self.search, self.seed = engine, scorer, asked.search, seed
        self.lowest = asked.lowest_similarity
        self.candidates: list[pd.DataFrame] = []
        self._searched, self._decided = Neighbours(), 0
        self._details = [engine.upload(pd.DataFrame([{"pair": COPY, **scorer.on_a_copy}]), DETAILS)]

    @property
    def details(self) -> Rows:
        """DECIDED for each `pair`."""
        return self.engine.concat(*self._details)

    @property
    def on_a_copy(self) -> dict[str, Any]:
        """What `decide` would add. Without a model there is no probability, even for a copy."""
        sure = self.scorer.on_a_copy.get("probability", np.nan)
        return {"pair": COPY, "probability": sure, "is_match": True, "score": sure}

    def summary(self) -> dict[str, Any]:
        """`run.json`'s `search`."""
        found = self._searched
        return {
            "search_recall": found.recall,
            "exact": found.is_exact,
            "sample_pairs": found.sample_pairs,
            "clusters": found.clusters,
            "clusters_searched": found.probes,
            "capped_texts": found.capped,
        }

    def nodes(self, *corpora: Corpus) -> Nodes:
        """Each as it is first written. A text whose translation failed has none."""
        engine = self.engine
        about = pd.concat(
            [corpus.distinct[["node", "first", "rank", "scope"]] for corpus in corpora]
        )
        texts = engine.concat(*(engine.select(c.texts, "text", first="number") for c in corpora))
        named = engine.upload(about, dict.fromkeys(("node", "first", "scope"), "bigint"))
        texts = engine.keep(
            engine.select(engine.join(named, texts, "first"), "node", "scope", "text")
        )
        rows = engine.join(
            texts, describe(engine, distinct_texts(engine, texts, "text"), self.scorer), "text"
        )
        sizes = collect_sizes(engine, rows := engine.keep(rows))
        wholes = engine.upload(pd.DataFrame(), {"node": "bigint", "whole": "binary"})
        if sizes["truncated"].any():
            long = engine.keep(engine.where(texts, "node", sizes.index[sizes["truncated"]]))
            wholes = whole_vectors(engine, distinct_texts(engine, long, "text"), self.scorer)
            wholes = engine.keep(engine.select(engine.join(long, wholes, "text"), "node", "whole"))
        about = sizes.join(about.set_index("node"))
        return Nodes(engine, engine.join(rows, wholes, "node", "left"), about)

    def near(
        self,
        queries: Nodes,
        members: Nodes,
        *,
        itself: bool,
        index: Index | None = None,
        again: bool = False,
    ) -> pd.DataFrame:
        """ENDS, with the query first, and `similarity`, which is NaN where it was their `whole`
        vectors that met. A search that is done `again` is left out of the summary."""
        engine, recall = self.engine, self.search.search_recall
        limits = NeighbourLimits(self.search.neighbours, self.lowest, itself)
        with engine.progress.stage("search", "among the representatives" if again else ""):
            found = Search(engine, queries.points(), members.points(), limits, self.seed).run(
                recall, index
            )
            near = found.found
            if queries.about["truncated"].any() and members.about["truncated"].any():
                a, b = (n.among(n.about.index[n.about["truncated"]]) for n in (queries, members))
                more = Search(engine, a.points("whole"), b.points("whole"), limits, self.seed)
                near = pd.concat([near, more.run(recall).found.assign(similarity=np.nan)])
        if not again:
            self._searched = self._searched.joined(replace(found, found=near[:0]))
        if found.capped and not again:
            note(
                f"{found.capped:,} text(s) hit the cap: they have more than --neighbours "
                f"{self.search.neighbours} others at similarity {self.lowest:g} or more. "
                "That is usual where many texts are alike."
            )
        return near[["query", "member", "similarity"]].set_axis([*ENDS, "similarity"], axis=1)

    def decide(self, near: pd.DataFrame, nodes: Nodes, *, asking: Asking) -> pd.DataFrame:
        """Decides the best of the pairs that are `near`.

        The result has ENDS, with the earlier text first, and each one's `first` and `rank`;
        IN_TURN; `similarity`; `probability`, `is_match` and `score`; and its `pair` in `details`.
        """
        pairs = self._measured(_distinct_pairs(near, nodes.about), nodes)
        self.candidates.append(pairs[[*IN_TURN, "similarity"]])
        if self.scorer.threshold is None or not len(pairs):
            return pairs.assign(**self.on_a_copy)
        if self.scorer.network and self.scorer.effort != THOROUGH:
            pairs = _few_best(pairs, asking)
        engine, start = self.engine, self._decided
        pairs, self._decided = pairs.set_axis(start + np.arange(len(pairs))), start + len(pairs)
        asked = nodes.pairs(pairs).with_verdict(self.scorer)
        with engine.progress.stage("judge", f"{len(pairs):,} candidate pairs"):
            decided = engine.keep(
                engine.select(asked.decide(self.scorer, DECIDED), *DECIDED, pair="row")
            )
            scores = engine.select(decided, "pair", "probability", "is_paraphrase", "decided_by")
            self._details.append(decided)
            return pairs.assign(pair=pairs.index).merge(
                with_scores(engine.collect(scores)), on="pair"
            )

    def _measured(self, pairs: pd.DataFrame, nodes: Nodes) -> pd.DataFrame:
        """Those that are similar enough, which for long texts goes by what differs."""
        engine, lengths = self.engine, nodes.about["length"]
        similarity = pairs["similarity"]

        def of(measured: Pairs) -> pd.Series:
            return engine.collect(measured.similarities()).set_index("row")["similarity"]

        if similarity.isna().any():
            similarity = similarity.fillna(of(nodes.pairs(pairs[similarity.isna()])))
        if (long := pairs["node1"].map(lengths) + pairs["node2"].map(lengths) > LONG_PAIR).any():
            differing = of(_differing_parts(nodes.pairs(pairs[long]), self.scorer))
            similarity = differing.reindex(pairs.index).fillna(similarity)
        return pairs.assign(similarity=similarity)[similarity >= self.lowest]


def collect_sizes(engine: Engine, rows: Rows, **more: str) -> pd.DataFrame:
    """By node: `truncated`, `length`, and these columns."""
    schema = {"node": "bigint", "truncated": "boolean", **more}
    chosen = engine.select(rows, "text", *schema)
    sized = engine.map(
        chosen, lambda b: b.assign(length=b["text"].map(len)), schema | {"length": "int"}
    )
    return engine.collect(sized).set_index("node").sort_index()


def _distinct_pairs(near: pd.DataFrame, about: pd.DataFrame) -> pd.DataFrame:
    a, b = (near[end].to_numpy() for end in ENDS)
    in_order = about["first"].loc[a].to_numpy() < about["first"].loc[b].to_numpy()
    pairs = near.assign(node1=np.where(in_order, a, b), node2=np.where(in_order, b, a))
    pairs = pairs.groupby(ENDS, as_index=False)["similarity"].max()
    for side in "12":
        pairs = pairs.join(about[["first", "rank"]].add_suffix(side), on=f"node{side}")
    (node1, node2), (rank1, rank2) = (
        pairs[ENDS].to_numpy().T,
        pairs[["rank1", "rank2"]].to_numpy().T,
    )
    first_is_weaker = (rank1 > rank2) | ((rank1 == rank2) & (node1 > node2))
    return pairs.assign(
        first_is_weaker=first_is_weaker,
        weaker=np.where(first_is_weaker, node1, node2),
        stronger=np.where(first_is_weaker, node2, node1),
        weaker_rank=np.maximum(rank1, rank2),
        stronger_rank=np.minimum(rank1, rank2),
    )


def _differing_parts(long: Pairs, scorer: Scorer) -> Pairs:
    """What is left of the pairs that share a long part, encoded."""
    engine, shortened = long.engine, scorer.reading.shortened

    def rests(batch: pd.DataFrame) -> pd.DataFrame:
        found = zip(batch["row"], map(shortened, batch["text1"], batch["text2"]), strict=True)
        return pd.DataFrame([(row, *parts) for row, parts in found if parts], columns=list(schema))

    schema = ROW | {"text1": "string", "text2": "string"}
    rows = engine.keep(long.map(rests, schema))
    texts = encode(engine, distinct_texts(engine, rows, "text1", "text2"), scorer.encoder)
    return Pairs(engine, rows, texts, long.count)
