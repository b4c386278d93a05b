"""A corpus against itself, and against the representatives that earlier runs kept."""

from functools import reduce
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.pipelines.mining.findings import (
    KNOWN,
    PAIRED,
    PLACED,
    Findings,
    group_sizes,
    links_among,
)
from paraspark.pipelines.mining.grouping import IN_TURN, Grouping, with_leader
from paraspark.pipelines.mining.matching import RANKS, Matcher, Nodes
from paraspark.search.centres import Index
from paraspark.steps.corpus import Corpus


class Grouped(NamedTuple):
    """`pairs` has PAIRED. `rows` are the corpus's that could be read, with PLACED."""

    pairs: DataFrame
    rows: DataFrame
    nodes: Nodes


def within(matcher: Matcher, corpus: Corpus, count: int) -> Findings:
    pairs, rows, _ = group(matcher, corpus, count)
    sized = rows.join(group_sizes(rows), on="leader", how="inner")
    placed, known = sized.select("row", *PLACED, "group_size"), corpus.rows.select(*KNOWN)
    links = reduce(DataFrame.unionByName, map(_undecided, matcher.candidates), links_among(pairs))
    return Findings(pairs, links, placed, known, known, count)


def _undecided(candidates: DataFrame) -> DataFrame:
    """As links that only a cut on similarity can use, so that it is measured on them all."""
    stronger, weaker = F.least(*RANKS), F.greatest(*RANKS)
    links = candidates.select(weaker["w"], weaker["n"], stronger["w"], stronger["n"], "similarity")
    return links.toDF(*IN_TURN, "similarity").withColumn("probability", F.lit(None).cast("double"))


def group(
    matcher: Matcher,
    corpus: Corpus,
    count: int,
    stored: Nodes | None = None,
    index: Index | None = None,
) -> Grouped:
    """The `stored` are stronger than any text of the corpus, and are never merged."""
    scratch = matcher.work.scratch
    nodes = own = matcher.nodes(corpus.texts)
    pairs = near = matcher.near(own, own, itself=True)
    if stored and own.count:
        old = matcher.near(own, stored, itself=False, index=index)
        met = stored.among(old.select("member")).withColumn("weakness", F.lit(float("-inf")))
        nodes, pairs = own.joined(Nodes.of(scratch.checkpoint(met))), near.union(old)
    grouping = Grouping(matcher, nodes, count)
    if grouping.add(pairs) and matcher.summary()["capped_texts"] + own.truncated:
        grouping.merge_crowded(own, near)
    with matcher.work.progress.stage("group"):
        edges = grouping.edges.withColumnsRenamed({"first1": "number1", "first2": "number2"})
        edges = edges.withColumn("first_is_weaker", F.col("weaker") == F.col("node1"))
        merges = edges.select("weaker", "stronger", "similarity", "probability")
        merges = merges.withColumnsRenamed({"weaker": "node", "stronger": "leader"})
        led = with_leader(own.rows.select("node", "truncated"), grouping.chosen)
        led = scratch.checkpoint(led).join(merges, on=["node", "leader"], how="left")
        rows = scratch.checkpoint(
            as_copies(matcher, corpus.placed().join(led, on="node", how="inner"))
        )
        return Grouped(edges.select(*PAIRED).unionByName(copy_pairs(matcher, rows)), rows, own)


def as_copies(matcher: Matcher, rows: DataFrame) -> DataFrame:
    """A representative's copies are as like it as can be. It has no such figures itself."""
    is_member = F.col("number") != F.col("leader")
    alike = {"similarity": F.lit(1.0), "probability": matcher.on_a_copy()["probability"]}
    return rows.withColumns({n: F.when(is_member, F.coalesce(n, v)) for n, v in alike.items()})


def copy_pairs(matcher: Matcher, rows: DataFrame) -> DataFrame:
    """PAIRED for each row that is not the `first` with its text."""
    copies = rows.where("number != first").select("first", "number").toDF("number1", "number2")
    unlinked = {name: F.lit(None) for name in (*IN_TURN, "first_is_weaker")}
    return copies.withColumns({"similarity": F.lit(1.0), **matcher.on_a_copy(), **unlinked})
