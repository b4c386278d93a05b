"""Each question's two nearest entries, and the probability that each is the right one.

A list's entries are all different requests. So the score of an entry with its nearest other shows
what a question scores that has no entry, and a match must stand out from that.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.model.scorer import Scorer
from paraspark.model.text.sentences import language_of
from paraspark.tasks.corpus import (
    Corpus,
    first_of_each,
)
from paraspark.tasks.request_vectors import Requests, Space

WORD_SHARE, FEW_ENTRIES = 0.3, 5
# Texts in two languages share no words. This makes up for about that part of their cosine.
OTHER_LANGUAGE = 1.2
NEIGHBOURS = (5, 50, 1000)  # The next is tried where all are examples of one entry.
SEARCH_RECALL = 0.99
SAMPLED_ENTRIES = 100
# A score is the cosine, and this much of the network's log odds.
REQUEST_WEIGHT = 0.1
# What different entries score: a guess, which counts as two of them, and the most that is
# believed. Above that the list has rewordings of one entry under several ids.
GUESS, HIGHEST = 0.1, 0.5
# Fitted by builders/match_blend.py, with the network and without. The `lead` is over what
# different entries score, and the `margin` over the runner-up.
BLENDS = {
    "network": {"lead": 4.133, "margin": 2.81, "few": 0.581, "arabic": -0.553, "bias": -1.959},
    "vectors": {"lead": 3.878, "margin": 6.799, "few": -0.493, "arabic": -1.154, "bias": -1.323},
}
ENDS = dict.fromkeys(("node1", "node2"), "bigint")


def candidates(
    corpora: tuple[Corpus, Corpus],
    questions: Requests,
    examples: Requests,
    entry_of: pd.Series,
    scorer: Scorer,
    seed: int,
) -> pd.DataFrame:
    """For each question, `node1`, its two nearest entries: the row of their nearest `example`,
    whether that `is_copy`, its `cosine`, and the network's log odds of the same `request`. The same
    for some of the list's rows and their nearest other entry, where `node1` is negative."""
    engine, placed = questions.engine, corpora[1].placed
    if not (len(questions.scopes) and len(examples.scopes)):
        names = ["node1", "example", "is_copy", "cosine", "request", "few", "arabic"]
        return pd.DataFrame(columns=names, dtype=float)
    rows = placed.assign(entry=placed["row"].map(entry_of)).drop_duplicates(["node", "entry"])
    rows = rows[["node", "row", "entry"]].set_axis(["node2", "example", "entry"], axis=1)
    with engine.progress.stage("search"):
        # The list alone shapes the space, so a question's result does not depend on the others.
        space = Space.of(examples, WORD_SHARE, FEW_ENTRIES, seed)
        points = space.points(examples)
        pairs = _nearest_entries(engine, space.points(questions), points, rows, seed)
        drawn = np.random.default_rng(seed).permutation(points.scopes.index)[:SAMPLED_ENTRIES]
        others = _nearest_entries(
            engine, _among(engine, points, np.sort(drawn)), points, rows, seed
        )
        others = others[others["entry"] != others["node1"].map(entry_of)].drop_duplicates("node1")
    keys = (
        pairs[end].map(c.rows["key"]).to_numpy(object) for end, c in zip(ENDS, corpora, strict=True)
    )
    both = [
        pairs.assign(is_copy=np.equal(*keys)),
        others.assign(is_copy=False, node1=~others["node1"]),
    ]
    pairs = pd.concat(both, ignore_index=True).assign(node2=lambda p: ~p["node2"])
    known = engine.assign(examples.rows, lambda batch: batch.assign(node=~batch["node"]))
    texts = engine.keep(engine.concat(questions.rows, known))
    languages = _languages(engine, texts)
    first, second = (pairs[end].map(languages) for end in ENDS)
    cosine = (pairs["cosine"] * np.where(first == second, 1, OTHER_LANGUAGE)).clip(upper=1)
    pairs = pairs.assign(cosine=cosine, few=1 - space.trust, arabic=first == "ar", request=np.nan)
    if "request_probability" not in scorer.on_a_copy:
        return pairs
    ends = engine.upload(pairs.assign(row=pairs.index), ROW | ENDS)
    asked = Pairs(engine, ends, texts, len(pairs), on="node").with_verdict(scorer)
    with engine.progress.stage("judge", f"{len(pairs):,} candidate pairs"):
        decided = engine.collect(asked.decide(scorer, ["request_probability"])).set_index("row")
    request = decided["request_probability"].astype(float).clip(1e-4, 1 - 1e-4)
    return pairs.assign(request=logit(request))


def _among(engine: Engine, points: Points, ids: np.ndarray) -> Points:
    return Points(engine.where(points.rows, "id", ids), points.scopes[ids])


def _nearest_entries(
    engine: Engine, questions: Points, examples: Points, rows: pd.DataFrame, seed: int
) -> pd.DataFrame:
    found = []
    for count in NEIGHBOURS:
        limits = NeighbourLimits(count, -0.99, itself=False)
        near = Search(engine, questions, examples, limits, seed).run(SEARCH_RECALL).found
        near = near.rename(columns={"query": "node1", "member": "node2", "similarity": "cosine"})
        best = first_of_each(near.merge(rows, on="node2"), ["node1", "entry"], "rank")
        found.append(best := first_of_each(best, ["node1"], "rank", "entry", count=2))
        crowded = np.setdiff1d(
            near["node1"][near["rank"] == count], best["node1"][best.duplicated("node1")]
        )
        if not len(crowded):
            break
        questions = _among(engine, questions, crowded)
    return pd.concat(found).drop_duplicates(["node1", "entry"], keep="last", ignore_index=True)


def _languages(engine: Engine, texts: Rows) -> pd.Series:
    schema = {"node": "bigint", "language": "string"}
    rows = engine.map(texts, lambda b: b.assign(language=b["text"].map(language_of)), schema)
    return engine.collect(rows).set_index("node")["language"]


def evidence(pairs: pd.DataFrame) -> pd.DataFrame:
    """The questions' candidates, with what a blend weighs and the name of their `blend`."""
    is_read = pairs["request"].notna().groupby(pairs["node1"]).transform("all").astype(bool)
    scores = pairs["cosine"] + REQUEST_WEIGHT * pairs["request"].fillna(0), pairs["cosine"]
    of_list = pairs["node1"] < 0
    usuals = (min((s[of_list].sum() + 2 * GUESS) / (of_list.sum() + 2), HIGHEST) for s in scores)
    score, usual = scores[0].where(is_read, scores[1]), np.where(is_read, *usuals)
    own = score.groupby(pairs["node1"])
    other = (own.transform("sum") - score).where(own.transform("size") > 1, usual)
    blend = np.where(is_read, "network", "vectors")
    return pairs.assign(lead=score - usual, margin=score - other, bias=1.0, blend=blend)[~of_list]


def with_probability(pairs: pd.DataFrame) -> pd.DataFrame:
    """The questions' candidates, with their `probability` and their `place` among its own."""
    pairs = evidence(pairs)
    weights = pd.DataFrame(BLENDS).T.loc[pairs["blend"]]
    odds = (pairs[weights.columns].to_numpy(float) * weights.to_numpy()).sum(axis=1)
    pairs = pairs.assign(probability=np.where(pairs["is_copy"], 1.0, expit(odds).round(7)))
    pairs = pairs.sort_values(["probability", "is_copy", "example"], ascending=[False, False, True])
    return pairs.assign(place=pairs.groupby("node1").cumcount())
