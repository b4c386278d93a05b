"""Proposes pairs of texts, and decides them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.centres import Index, Integers
from paraspark.engine.search.neighbours import Neighbours, Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.engine.texts import describe, distinct_texts, encode, whole_vectors
from paraspark.model.fields import NEXT
from paraspark.model.opening import CANDIDATE_SIMILARITY
from paraspark.model.options import THOROUGH
from paraspark.model.scorer import DECIDED, TYPES, Scorer
from paraspark.model.text.long_pairs import LONG_PAIR
from paraspark.tasks.corpus import Corpus, first_of_each
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.turns import IN_TURN
from paraspark.tasks.parts import may_have_parts, parts
from paraspark.tasks.templates import templates_in, what_is_left

# A pair's number is a multiple of this, and its parts have the numbers after that.
MOST_PARTS = 2**20
CLOSEST = 2  # Of a row's candidates, a network decides so many, and one more.
DETAILS = {"pair": "bigint"} | {name: TYPES[name] for name in DECIDED}
COPY = -1  # The `pair` of copies, and of any that no model has decided.
ENDS = ["node1", "node2"]
# Whose candidates a pair is among: the row's that it could delete, its first end's, or both ends'.
Asking = Literal["weaker", "first", "both"]


@dataclass(frozen=True)
class Nodes:
    """Encoded texts. `rows` has `node`, `scope`, `text`, what `describe` adds, and a second vector,
    `whole`, if the first would mislead: the text is truncated, or has fields or a template. `about`
    has, by node, `first`, `rank`, `scope` and what `collect_sizes` gives."""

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

    def having(self, vector: str) -> "Nodes":
        """Those whose best vector this is."""
        return self.among(self.about.index[self.about["has_whole"] == (vector == "whole")])

    def points(self, vector: str = "vector") -> Points:
        known = (
            ["cluster"] if vector == "vector" and "cluster" in self.engine.types(self.rows) else []
        )
        rows = self.engine.select(self.rows, "scope", *known, id="node", vector=vector)
        return Points(rows, self.about["scope"])

    def pairs(self, ends: pd.DataFrame, *only: str) -> Pairs:
        """The index of `ends` becomes their `row`."""
        engine, schema = self.engine, ROW | dict.fromkeys(ENDS, "bigint")
        read = (name for name in engine.types(self.rows) if name not in ("scope", "whole"))
        rows = engine.upload(ends.assign(row=ends.index), schema)
        return Pairs(engine, rows, engine.select(self.rows, *(only or read)), len(ends), on="node")


def with_scores(pairs: pd.DataFrame) -> pd.DataFrame:
    """Put `is_match` and `score` in the place of `is_paraphrase` and `decided_by`. Without a model
    every candidate is a match. What a rule has ruled out stays out at any threshold."""
    is_match = pairs["is_paraphrase"].ne(False)
    score = pairs["probability"].mask(~is_match & (pairs["decided_by"] == "rule"), -1.0)
    return pairs.drop(columns=["is_paraphrase", "decided_by"]).assign(
        is_match=is_match, score=score
    )


def at_threshold(pairs: pd.DataFrame, threshold: float | None) -> pd.DataFrame:
    """As if the model had had this one, where it is not None."""
    return pairs if threshold is None else pairs.assign(is_match=pairs["score"] >= threshold)


def _few_best(pairs: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    """The network is too slow for every candidate. It gets each row's CLOSEST and one more.

    Within a corpus that is the strongest likely one, since a row goes only under a kept one."""
    if asking == "weaker":
        closest = first_of_each(pairs, ["weaker"], "-similarity", *IN_TURN[2:], count=CLOSEST)
        likely = pairs[pairs["similarity"] >= CANDIDATE_SIMILARITY]
        chosen = [closest, first_of_each(likely, ["weaker"], *IN_TURN[2:])]
    else:
        chosen = [
            first_of_each(
                pairs, [f"node{a}"], "-similarity", f"rank{b}", f"node{b}", count=CLOSEST + 1
            )
            for a, b in (("12", "21") if asking == "both" else ("12",))
        ]
    return pairs.loc[np.unique(np.concatenate([each.index for each in chosen]))]


class Matcher:
    """It remembers its `candidates`, decided or not, the `templates` that it has met, and what
    its searches came to."""

    def __init__(self, engine: Engine, scorer: Scorer, asked: MineOptions, seed: int) -> None:
        self.engine, self.scorer, self.search, self.seed = engine, scorer, asked.search, seed
        self.lowest = asked.lowest_similarity
        self.candidates: list[pd.DataFrame] = []
        self.templates: tuple[int, ...] = ()
        self.is_sparing = bool(scorer.network) and scorer.effort != THOROUGH
        self._searched, self._proposed = Neighbours(), 0
        # ENDS by each part's number, and the nodes that those name.
        self._parts = pd.DataFrame(columns=ENDS, index=pd.RangeIndex(0), dtype=np.int64)
        self._part_nodes: list[Rows] = []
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
        distinct = engine.keep(distinct_texts(engine, texts, "text"))
        rows = engine.keep(engine.join(texts, describe(engine, distinct, self.scorer), "text"))
        self.templates = templates_in(engine, distinct, self.templates)
        rows = engine.join(rows, self._wholes(rows), "node", "left")
        return Nodes(engine, rows, collect_sizes(engine, rows).join(about.set_index("node")))

    def _wholes(self, rows: Rows) -> Rows:
        engine, templates = self.engine, frozenset(self.templates)

        def rests(batch: pd.DataFrame) -> pd.DataFrame:
            left = batch["text"].map(lambda text: what_is_left(text, templates))
            misleads = batch["truncated"] | (left != batch["text"]) | left.str.contains(NEXT)
            return batch.assign(text=left)[misleads]

        chosen = engine.select(rows, "node", "text", "truncated")
        left = engine.keep(engine.map(chosen, rests, {"node": "bigint", "text": "string"}))
        if not engine.count(left):
            return engine.upload(pd.DataFrame(), {"node": "bigint", "whole": "binary"})
        wholes = whole_vectors(engine, distinct_texts(engine, left, "text"), self.scorer)
        return engine.keep(engine.select(engine.join(left, wholes, "text"), "node", "whole"))

    def near(
        self,
        queries: Nodes,
        members: Nodes,
        *,
        itself: bool,
        index: Index | None = None,
        again: bool = False,
    ) -> pd.DataFrame:
        """ENDS, with the query first, and `similarity`, which is NaN where it was a `whole`
        vector that met. A search that is done `again` is left out of the summary."""
        engine, recall = self.engine, self.search.search_recall
        limits = NeighbourLimits(self.search.neighbours, self.lowest, itself)
        with engine.progress.stage("search", "among the representatives" if again else ""):
            found = Search(engine, queries.points(), members.points(), limits, self.seed).run(
                recall, index
            )
            near = found.found
            ways = [("whole", "whole"), ("whole", "vector"), ("vector", "whole")]
            for own, theirs in ways[:2] if queries is members else ways:
                if (a := queries.having(own)) and (b := members.having(theirs)):
                    more = Search(engine, a.points(own), b.points(theirs), limits, self.seed)
                    met = more.run(recall, index if theirs == "vector" else None).found
                    near = pd.concat([near, met.assign(similarity=np.nan)])
        if not again:
            self._searched = self._searched.joined(replace(found, found=near[:0]))
        if found.capped and not again:
            note(
                f"{found.capped:,} text(s) hit the cap: they have more than --neighbours "
                f"{self.search.neighbours} others at similarity {self.lowest:g} or more. "
                "That is usual where many texts are alike."
            )
        return near[["query", "member", "similarity"]].set_axis([*ENDS, "similarity"], axis=1)

    def propose(self, near: pd.DataFrame, nodes: Nodes, *, asking: Asking) -> pd.DataFrame:
        """The best of the pairs that are `near`, each under a number of its own.

        The result has ENDS, with the earlier text first, and each one's `first` and `rank`;
        IN_TURN; and `similarity`."""
        pairs = _distinct_pairs(near, nodes.about)
        pairs = pairs.set_axis(MOST_PARTS * (self._proposed + np.arange(len(pairs))))
        self._proposed += len(pairs)
        self._add_parts(pairs, nodes)
        pairs = self._measured(pairs, nodes)
        self.candidates.append(pairs[[*IN_TURN, "similarity"]])
        return _few_best(pairs, asking) if self.is_sparing and len(pairs) else pairs

    def scores(self, proposed: pd.DataFrame, nodes: Nodes) -> pd.DataFrame:
        """For each: `probability`, `is_match`, `score`, and its `pair` in `details`."""
        if self.scorer.threshold is None or not len(proposed):
            return pd.DataFrame(self.on_a_copy, proposed.index)
        engine, scorer = self.engine, self.scorer
        asked = self._pairs(self._in_parts(proposed), nodes).with_verdict(scorer)
        with engine.progress.stage("judge", f"{len(proposed):,} candidate pairs"):
            decided = engine.select(asked.decide(scorer, DECIDED), *DECIDED, pair="row")
            self._details.append(kept := engine.keep(decided))
            scores = engine.select(kept, "pair", "probability", "is_paraphrase", "decided_by")
            scores = with_scores(engine.collect(scores))
        # The part that is least alike speaks for the pair.
        scores = scores.sort_values(["is_match", "score", "pair"])
        scores = scores.set_axis(_pair_of(scores["pair"]))
        return scores[~scores.index.duplicated()]

    def decide(self, near: pd.DataFrame, nodes: Nodes, *, asking: Asking) -> pd.DataFrame:
        """What it would `propose`, with the `scores`."""
        pairs = self.propose(near, nodes, asking=asking)
        return pairs.join(self.scores(pairs, nodes), how="inner").reset_index(drop=True)

    def matches_in(self, corpus: Corpus, other: Corpus) -> tuple[pd.DataFrame, Nodes]:
        """The edges from the corpus's nodes to the other's, with `is_copy`. Also all the nodes."""
        nodes = self.nodes(corpus, other)
        own, theirs = (nodes.among(each.distinct["node"]) for each in (corpus, other))
        near = self.near(own, theirs, itself=False)
        # Texts that the encoder can't tell apart could crowd a copy out.
        first, second = (each.distinct[["key", "node"]] for each in (corpus, other))
        copies = first.merge(second, on="key", suffixes=("1", "2"))[ENDS]
        near = near[near["node1"].map(copies.set_index("node1")["node2"]) != near["node2"]]
        edges = self.decide(near, nodes, asking="first").assign(is_copy=False)
        copies = copies.assign(similarity=1.0, is_copy=True, **self.on_a_copy)
        return pd.concat([edges[copies.columns], copies], ignore_index=True), nodes

    def _add_parts(self, pairs: pd.DataFrame, nodes: Nodes) -> None:
        """Splits the pairs that have parts. Their texts become nodes too, with numbers below 0."""
        engine, has_parts, clean = self.engine, nodes.about["has_parts"], self.scorer.rewrite
        pairs = pairs[pairs["node1"].map(has_parts) | pairs["node2"].map(has_parts)]
        if not len(pairs):
            return
        rows = _split(nodes.pairs(pairs, "node", "text"), lambda a, b: parts(a, b, clean) or ())
        if not engine.count(rows):
            return

        def numbered(b: pd.DataFrame) -> pd.DataFrame:
            """Each end of each part has a number of its own. A text takes its least one."""
            return pd.concat(b.assign(text=b[f"text{n}"], node=-2 * b["row"] - n) for n in (1, 2))

        texts = engine.map(rows, numbered, {"text": "string", "node": "bigint"})
        texts = engine.keep(engine.group(texts, "text", node="min"))
        described = describe(engine, engine.select(texts, "text"), self.scorer)
        self._part_nodes.append(engine.keep(engine.join(texts, described, "text")))
        for side in "12":
            known = engine.select(texts, **{name + side: name for name in ("text", "node")})
            rows = engine.join(rows, known, "text" + side)
        ends = engine.collect(engine.select(rows, "row", *ENDS)).set_index("row")
        self._parts = pd.concat([self._parts, ends])

    def _in_parts(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """ENDS for each pair's parts, or for itself if it has none."""
        own = self._parts[np.isin(_pair_of(self._parts.index), pairs.index)]
        return pd.concat([pairs[ENDS].drop(np.unique(_pair_of(own.index))), own])

    def _pairs(self, ends: pd.DataFrame, nodes: Nodes) -> Pairs:
        """`Nodes.pairs`, for parts too. On Spark, steps of their own would cost seconds a round."""
        pairs = nodes.pairs(ends)
        if (ends["node1"] >= 0).all():
            return pairs
        return replace(pairs, texts=self.engine.concat(pairs.texts, *self._part_nodes))

    def _measured(self, pairs: pd.DataFrame, nodes: Nodes) -> pd.DataFrame:
        """Those that are similar enough: in each of their parts, or else whole."""
        similarity, lengths = pairs["similarity"], nodes.about["length"]
        is_long = pairs["node1"].map(lengths) + pairs["node2"].map(lengths) > LONG_PAIR
        unknown = is_long | similarity.isna() | pairs.index.isin(_pair_of(self._parts.index))
        if len(ends := self._in_parts(pairs[unknown])):
            each = _similarities(self._pairs(ends, nodes), self.scorer)
            # A part whose translation failed has none.
            each = each.reindex(ends.index, fill_value=-1.0)
            least = each.groupby(_pair_of(ends.index)).min()
            similarity = least.reindex(pairs.index).fillna(similarity)
        return pairs.assign(similarity=similarity)[similarity >= self.lowest]


def collect_sizes(engine: Engine, rows: Rows, **more: str) -> pd.DataFrame:
    """By node: `truncated`, `length`, `has_whole`, whether it `has_parts`, and `more`."""

    def sized(batch: pd.DataFrame) -> pd.DataFrame:
        texts = batch["text"]
        has_parts = texts.map(may_have_parts)
        return batch.assign(
            length=texts.map(len), has_whole=batch["whole"].notna(), has_parts=has_parts
        )

    schema = {"node": "bigint", "truncated": "boolean", **more}
    chosen = engine.select(rows, "text", "whole", *schema)
    schema |= {"length": "int", "has_whole": "boolean", "has_parts": "boolean"}
    return engine.collect(engine.map(chosen, sized, schema)).set_index("node").sort_index()


def _pair_of(parts: ArrayLike) -> Integers:
    return np.asarray(parts, np.int64) // MOST_PARTS * MOST_PARTS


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


def _split(pairs: Pairs, split: Callable[[str, str], Iterable[tuple[str, str]]]) -> Rows:
    """`text1` and `text2` for what each pair is split into, numbered from its own `row` on."""

    def each(batch: pd.DataFrame) -> pd.DataFrame:
        found = zip(batch["row"], map(split, batch["text1"], batch["text2"]), strict=True)
        rows = [(row + n, *texts) for row, own in found for n, texts in enumerate(own)]
        return pd.DataFrame(rows, columns=list(schema))

    schema = ROW | {"text1": "string", "text2": "string"}
    return pairs.engine.keep(pairs.map(each, schema))


def _similarities(pairs: Pairs, scorer: Scorer) -> pd.Series:
    """By `row`. For texts that share a long run of words, it goes by what differs."""
    engine, shortened = pairs.engine, scorer.reading.shortened

    def of(measured: Pairs) -> pd.Series:
        return engine.collect(measured.similarities()).set_index("row")["similarity"]

    whole, rows = of(pairs), _split(pairs, lambda a, b: filter(None, [shortened(a, b)]))
    if not (count := engine.count(rows)):
        return whole
    texts = encode(engine, distinct_texts(engine, rows, "text1", "text2"), scorer.encoder)
    return of(Pairs(engine, rows, texts, count)).reindex(whole.index).fillna(whole)
