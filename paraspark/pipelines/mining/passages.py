"""Documents, matched by their sentences. A `holder` is a document in which another's are found."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from paraspark.model.text.status import OK
from paraspark.pipelines.mining.against import matches_in, placed_by
from paraspark.pipelines.mining.findings import KNOWN, Findings, best, score
from paraspark.pipelines.mining.grouping import IN_TURN, with_leader
from paraspark.pipelines.mining.matching import RESULTS, Matcher, is_match
from paraspark.pipelines.mining.sentences import START_BITS, matches_within, sentences_of
from paraspark.search.deletions import SCORED, in_blocks, matches
from paraspark.search.groups import representatives
from paraspark.steps.corpus import Corpus
from paraspark.steps.spilling import spilled

# Shares of a document's characters: more than the first is most, and the second is nearly all.
MOST, NEARLY_ALL = 0.5, 0.9
OFFSETS = ("start1", "end1", "start2", "end2")
BOTH = ["document", "holder"]


def by_passages(
    matcher: Matcher, corpus: Corpus, other: Corpus | None, count: int, language: str | None
) -> Findings:
    keep = matcher.work.scratch.checkpoint
    with matcher.work.progress.stage("split into sentences"):
        own = sentences_of(matcher, corpus, count, language)
        theirs = sentences_of(matcher, other, count, language) if other else own
    edges, nodes = matches_in(matcher, own, theirs) if other else matches_within(matcher, own)
    with matcher.work.progress.stage("group"):
        ours = own.placed().join(nodes.rows.select("node", "truncated"), on="node", how="inner")
        asking = ours.select("number", "document", "length", "total", F.col("node").alias("node1"))
        edges = edges.withColumn("flipped", F.lit(False)) if other else edges
        edges = edges.select("node1", "node2", "similarity", *RESULTS, "flipped", "is_copy")
        found, places = keep(asking.join(edges, on="node1", how="inner")), keep(_places(theirs))
        held = keep(_held(matcher, found, places, None if other else corpus))
        if other:
            links, merges = _most_of_each(found, held)
        else:
            links, merges = _nearly_all_of_each(matcher, held, corpus, count)
        merges = keep(merges.join(_means(held), on=["weaker", "stronger"], how="inner"))
        listed = keep(_occurrences(found, places, merges))
        rows = corpus.rows.where(F.col("status") == OK)
        rows = rows.join(_shares(ours, listed), on="number", how="inner")
        placed = keep(placed_by(rows, merges, "matched_share"))
        pairs = _pairs(listed, own, theirs, itself=not other)
    known = corpus.rows.select(*KNOWN), (other or corpus).rows.select(*KNOWN)
    return Findings(pairs, links, placed, *known, count)


def _places(sentences: Corpus) -> DataFrame:
    """For each `node2` and `holder`: where it is first there, and the share of it that it makes."""
    rows = sentences.placed().withColumnsRenamed({"node": "node2", "document": "holder"})
    share = F.sum(F.col("length") / F.col("total")).alias("part")
    return rows.groupBy("node2", "holder", "weakness").agg(F.min("number").alias("there"), share)


def _held(
    matcher: Matcher, found: DataFrame, places: DataFrame, itself: Corpus | None
) -> DataFrame:
    """`found` in each of a document's likeliest holders. A sentence that a million documents have
    proposes only the strongest few, so the work stays in step with the input. It only breaks
    ties, or a long footer would crowd out the document that has the rest."""
    most = matcher.search.neighbours
    few = best(places, ["node2"], "weakness", "holder", count=most + 1)
    few = few.join(places.groupBy("node2").count(), on="node2", how="inner")
    proposed = (
        found.where(is_match()).join(few, on="node2", how="inner").where("holder != document")
    )
    rare = F.max(F.when(F.col("count") <= most + 1, F.col("length")).otherwise(0)).alias("rare")
    proposed = proposed.groupBy(*BOTH, "weakness", "number", "length").agg(rare)
    sums = (F.sum(name).alias(name) for name in ("rare", "length"))
    likeliest = F.desc("rare"), F.desc("length"), "weakness", "holder"
    proposed = proposed.groupBy(*BOTH, "weakness").agg(*sums)
    proposed = best(proposed, ["document"], *likeliest, count=most).select(BOTH)
    if itself:
        copies = itself.placed().where("number != node").select("number", "node")
        proposed = proposed.union(copies).distinct()
    rows = found.join(proposed, on="document", how="inner")
    return rows.join(places.drop("weakness"), on=["node2", "holder"], how="inner")


def _cuts(found: DataFrame, of: list[str], is_enough: Column) -> DataFrame:
    """For each value of `of`: the highest `similarity` and `probability` at which the `share` that
    matches `is_enough`, or -1; and the `share` that did match."""
    scores = {"similarity": F.col("similarity"), "probability": score(), "matches": is_match()}
    highest = (F.max(value).alias(name) for name, value in scores.items())
    rows = found.groupBy(*of, "number", "length", "total").agg(*highest)
    for name in ("similarity", "probability"):
        so_far = F.sum("length").over(Window.partitionBy(*of).orderBy(F.desc(name)))
        rows = rows.withColumn("share", so_far / F.col("total"))
        rows = rows.withColumn(name, F.when(is_enough, F.col(name)).otherwise(-1.0))
    share = F.sum(F.when(F.col("matches"), F.col("length")).otherwise(0)) / F.max("total")
    cuts = (F.max(name).alias(name) for name in ("similarity", "probability"))
    return rows.groupBy(*of).agg(*cuts, share.alias("share"))


def _most_of_each(found: DataFrame, held: DataFrame) -> tuple[DataFrame, DataFrame]:
    """Links and merges. A row is matched if most of it is found, in any number of documents. Its
    representative is the one that has the most."""
    is_most = F.col("share") > MOST
    parts = held.where(is_match()).groupBy(*BOTH, "number", "length").agg(F.max(score()).alias("p"))
    parts = parts.groupBy(BOTH).agg(F.sum("length").alias("length"), F.avg("p").alias("p"))
    holders = best(parts, ["document"], F.desc("length"), F.desc("p"), "holder").select(BOTH)
    node = F.max(F.struct("similarity", "node2"))["node2"]
    nearest = found.groupBy("document").agg(F.shiftright(node, START_BITS).alias("nearest"))
    links = _cuts(found, ["document"], is_most).join(holders, on="document", how="left")
    links = links.join(nearest, on="document", how="inner")
    turn = F.lit(0), F.col("document"), F.lit(0), F.coalesce("holder", "nearest")
    links = links.withColumns(dict(zip(IN_TURN, turn, strict=True)))
    return links, links.where(is_most).select("weaker", "stronger")


def _nearly_all_of_each(
    matcher: Matcher, held: DataFrame, corpus: Corpus, count: int
) -> tuple[DataFrame, DataFrame]:
    """Links and merges. An excerpt, whose holder says more, is weaker than any whole document."""
    keep, is_nearly_all = matcher.work.scratch.checkpoint, F.col("share") >= NEARLY_ALL
    back = held.where(is_match()).select(*BOTH, "node2", "part").distinct()
    back = back.groupBy(BOTH).agg(F.sum("part").alias("back"))
    links = keep(_cuts(held, BOTH, is_nearly_all).join(back, on=BOTH, how="left"))
    excerpts = (
        links.where(is_nearly_all & (F.col("back") < NEARLY_ALL)).select("document").distinct()
    )
    excerpts = excerpts.select(F.col("document").alias("number"), F.lit(True).alias("is_excerpt"))
    ranks = corpus.rows.join(excerpts, on="number", how="left").fillna(False, "is_excerpt")
    ranks = ranks.select(F.struct("is_excerpt", "weakness", "number"), "number")
    links = links.withColumnsRenamed({"document": "weaker", "holder": "stronger"})
    links = links.join(ranks.toDF("turn", "weaker"), on="weaker", how="inner")
    links = links.join(ranks.toDF("choice", "stronger"), on="stronger", how="inner")
    links = keep(links.where("choice < turn"))
    merging = links.where(is_nearly_all)
    with spilled(merging.withColumn("score", F.lit(1.0)).orderBy(*IN_TURN), SCORED) as ordered:
        blocks = (matches(block, block["score"] > 0) for block in in_blocks(ordered))
        chosen = representatives(count, blocks)
    merges = with_leader(merging.select("weaker", "stronger"), chosen, "weaker")
    return links, merges.where("leader = stronger").drop("leader")


def _means(held: DataFrame) -> DataFrame:
    """`similarity` and `probability` over the sentences that a holder matches, by length."""
    names = "similarity", "probability"
    sentences = held.where(is_match()).groupBy(*BOTH, "number", "length")
    rows = sentences.agg(*(F.max(name).alias(name) for name in names))
    means = ((F.sum(F.col(name) * F.col("length")) / F.sum("length")).alias(name) for name in names)
    return rows.groupBy(BOTH).agg(*means).toDF("weaker", "stronger", *names)


def _occurrences(found: DataFrame, places: DataFrame, merges: DataFrame) -> DataFrame:
    """`found` in one other document each: the row's representative, or else the earliest."""
    led = found.join(merges.select("weaker", "stronger").toDF(*BOTH), on="document", how="inner")
    led = led.join(places, on=["node2", "holder"], how="inner").withColumn("is_led", F.lit(True))
    earliest = found.join(best(places, ["node2"], "holder", count=2), on="node2", how="inner")
    earliest = earliest.where("holder != document").withColumn("is_led", F.lit(False))
    return best(led.unionByName(earliest), ["number", "node2"], F.desc("is_led"), "holder")


def _shares(sentences: DataFrame, listed: DataFrame) -> DataFrame:
    """Each document's `number`, `matched_share`, and whether a sentence of it was `truncated`."""
    matched = listed.where(is_match()).select("number", F.lit(1).alias("is_matched")).distinct()
    rows = sentences.join(matched, on="number", how="left").fillna(0, "is_matched")
    share = F.sum(F.col("length") * F.col("is_matched")) / F.max("total")
    shares = rows.groupBy("document").agg(share, F.bool_or("truncated"))
    return shares.toDF("number", "matched_share", "truncated")


def _pairs(listed: DataFrame, own: Corpus, theirs: Corpus, *, itself: bool) -> DataFrame:
    """The passages come in the order in which they were judged, and each pair once."""
    flipped = F.when(F.col("is_copy"), F.col("there") < F.col("number")).otherwise(F.col("flipped"))
    ends = F.array("number", "there")
    ends = F.when(flipped, F.reverse(ends)).otherwise(ends)
    pairs = listed.withColumns({"at1": ends[0], "at2": ends[1], "first_is_weaker": ~flipped})
    if itself:
        pairs = best(pairs, ["at1", "at2"], F.desc("is_led"), F.desc("document"))
    about = F.col("document").alias("weaker"), F.col("holder").alias("stronger"), "first_is_weaker"
    pairs = pairs.select("at1", "at2", "similarity", *RESULTS, *about)
    for side, sentences in (("1", own), ("2", theirs)):
        start = F.col("number").bitwiseAND(2**START_BITS - 1)
        texts = sentences.rows.select(
            "number", "document", start, start + F.col("length"), "written"
        )
        names = (name + side for name in ("at", "number", "start", "end", "text"))
        pairs = pairs.join(texts.toDF(*names), on=f"at{side}", how="inner")
    return pairs
