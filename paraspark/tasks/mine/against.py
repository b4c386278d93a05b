"""A corpus against another. Each row goes to a copy there, or else to its most probable match, or
else to a long text that holds all of its sentences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.tasks.corpus import Corpus, CorpusTable
from paraspark.tasks.mine.grouping import Findings, Policy, placed_by, with_group_size
from paraspark.tasks.mine.matching import Matcher, at_threshold
from paraspark.tasks.mine.passages import LONGEST_DOCUMENT, by_passages


def against(
    matcher: Matcher,
    tables: Sequence[CorpusTable],
    corpora: Sequence[Corpus],
    known: Sequence[Rows],
    language: str | None,
) -> Policy:
    engine, (corpus, other) = matcher.engine, corpora
    edges, nodes = matcher.matches_in(corpus, other)
    rows = nodes.rows_of(corpus)
    pairs = edges.merge(rows[["node", "number"]].set_axis(["node1", "number1"], axis=1), on="node1")
    pairs = pairs.assign(weaker=pairs["number1"], first_is_weaker=True)
    pairs = pairs.assign(number2=pairs["node2"], stronger=pairs["node2"])
    order = ["weaker", "is_copy", "probability", "similarity", "stronger"]
    pairs = pairs.sort_values(order, ascending=[True, False, False, False, True])
    labels = np.concatenate([corpus.rows["label"], other.rows["label"]])

    def whole(threshold: float | None) -> Findings:
        links = at_threshold(pairs, threshold)
        placed = placed_by(rows, links[links["is_match"]].drop_duplicates("weaker"))
        return Findings(links, matcher.details, links, placed, known[0], known[1], labels)

    long = nodes.rows_of(other).query("number == node and (truncated or too_long)")["number"]
    alone = whole(None).placed.query("number == leader")["number"]
    if not (len(long) and len(alone)):
        return whole
    documents = [
        Corpus.of(engine, engine.where(table.numbered(n, LONGEST_DOCUMENT), "number", own), None)
        for table, n, own in zip(tables, (0, len(corpus.rows)), (alone, long), strict=True)
    ]
    inside = by_passages(matcher, documents, known, language, in_one=True)
    return lambda threshold: _together(engine, whole(threshold), inside(threshold))


def _together(engine: Engine, whole: Findings, inside: Findings) -> Findings:
    found = inside.placed.query("number != leader")
    found = found[found["number"].isin(whole.placed.query("number == leader")["number"])]
    placed = pd.concat([whole.placed[~whole.placed["number"].isin(found["number"])], found])
    # Among the sentences, a whole text is known by its number's complement.
    sides = (engine.select(side, "number", "written") for side in (whole.first, whole.second))
    texts = engine.assign(engine.concat(*sides), lambda b: b.assign(number=~b["number"]))
    pairs = whole.pairs.assign(at1=~whole.pairs["number1"], at2=~whole.pairs["number2"])
    return replace(
        whole,
        pairs=pd.concat([pairs, inside.pairs[inside.pairs["weaker"].isin(found["number"])]]),
        links=pd.concat([whole.links, inside.links]),
        placed=with_group_size(placed.reset_index(drop=True)),
        sentences=engine.concat(texts, inside.sentences),
    )
