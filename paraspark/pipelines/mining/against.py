"""A corpus against another: each row goes to its best match there."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.pipelines.mining.findings import (
    KNOWN,
    PAIRED,
    PLACED,
    Findings,
    best,
    group_sizes,
    links_among,
)
from paraspark.pipelines.mining.matching import ENDS, Matcher, Nodes, is_match
from paraspark.steps.corpus import Corpus


def against(matcher: Matcher, corpus: Corpus, other: Corpus, count: int) -> Findings:
    """The other's numbers come after the corpus's."""
    edges, own = matches_in(matcher, corpus, other)
    with matcher.work.progress.stage("group"):
        rows = corpus.placed().join(own.rows.select("node", "truncated"), on="node", how="inner")
        pairs = edges.join(rows.select("node", "number").toDF("node1", "number1"), "node1", "inner")
        ends = {"number2": F.col("node2"), "weaker": F.col("number1"), "stronger": F.col("node2")}
        pairs = pairs.withColumns(
            ends | {"turn": F.lit(0), "choice": preference(), "first_is_weaker": F.lit(True)}
        )
        pairs = matcher.work.scratch.checkpoint(pairs.select(*PAIRED))
        merges = best(pairs.where(is_match()), ["weaker"], "choice", "stronger")
        placed = placed_by(rows, merges)
    known = corpus.rows.select(*KNOWN), other.rows.select(*KNOWN)
    return Findings(pairs, links_among(pairs), placed, *known, count)


def preference() -> Column:
    """Lowest for a copy, and then for the likeliest match."""
    lowest_first = ~F.col("is_copy"), -F.col("probability"), -F.col("similarity")
    return F.struct(*(value.alias(f"key{n}") for n, value in enumerate(lowest_first)))


def placed_by(rows: DataFrame, merges: DataFrame, *more: str) -> DataFrame:
    """`Findings.placed`, where each row has a fate of its own. `merges` are links."""
    merges = merges.select("weaker", "stronger", "similarity", "probability")
    rows = rows.join(merges.withColumnRenamed("weaker", "number"), on="number", how="left")
    rows = rows.withColumns({"node": F.col("number"), "leader": F.coalesce("stronger", "number")})
    sized = rows.join(group_sizes(rows), on="leader", how="inner")
    return sized.select("row", *PLACED, "group_size", *more)


def matches_in(matcher: Matcher, corpus: Corpus, other: Corpus) -> tuple[DataFrame, Nodes]:
    """The edges from the corpus's nodes to the other's, with `is_copy`. Also the corpus's nodes."""
    nodes = matcher.nodes(corpus.texts.union(other.texts))
    own, theirs = (Nodes.of(nodes.among(c.texts.select("node"))) for c in (corpus, other))
    near = matcher.near(own, theirs, itself=False).toDF(*ENDS, "similarity")
    # Texts that the encoder can't tell apart could crowd a copy out.
    first, second = (c.texts.select("key", "node") for c in (corpus, other))
    copies = (
        first.toDF("key", "node1").join(second.toDF("key", "node2"), "key", "inner").drop("key")
    )
    decided = matcher.decide(near.join(copies, on=ENDS, how="anti"), nodes, asking="first")
    edges = (matcher.no_edges() if decided is None else decided).withColumn("is_copy", F.lit(False))
    copies = copies.withColumns({"similarity": F.lit(1.0), "is_copy": F.lit(True)})
    return edges.unionByName(copies.withColumns(matcher.on_a_copy()), allowMissingColumns=True), own
