"""A night's rows against a store.

The new rows are added first, and all results are then read from the store. So an input that is run
again, whether the first run ended or was killed, gets the same ones.
"""

from dataclasses import replace
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError, quoted
from paraspark.model.text.status import OK
from paraspark.pipelines.mining.findings import (
    KNOWN,
    PAIRED,
    PLACED,
    Findings,
    group_sizes,
    links_among,
)
from paraspark.pipelines.mining.matching import Matcher, Nodes
from paraspark.pipelines.mining.within import as_copies, copy_pairs, group, within
from paraspark.runtime.storage import shown
from paraspark.search.centres import Index
from paraspark.search.deletions import NO_LABEL
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.corpus import Corpus, Folding, renumbered
from paraspark.steps.neighbours import Points, Search
from paraspark.store import growth
from paraspark.store.folder import Store, Tables
from paraspark.store.manifest import Segment
from paraspark.tables.corpus import MAX_ROWS
from paraspark.tables.numbers import without_zero_decimals

STORED = (*PLACED, "first", "id", "written", "keys", "key", "label")
# Where similarity alone decides, no two representatives are above the cut. Pairs that are this much
# below it then stand in, to tell how many clusters a text must search.
BELOW_THE_CUT = 0.1


def nightly(matcher: Matcher, rows: DataFrame, store: Store, label: str | None) -> Findings:
    """`rows` are as a `Corpus` takes them. `label` is the name of their labels' column."""
    scratch, id_type = matcher.work.scratch, rows.schema["id"].dataType.simpleString()
    as_text = F.hex("id") if id_type == "binary" else F.col("id").cast("string")
    named = rows.withColumn("id", without_zero_decimals(rows, "id", as_text))
    fresh = named.where(F.col("status") == OK)
    if store.manifest.segments:
        with matcher.work.progress.stage("look up ids", shown(store.path)):
            _refuse_changed(named, store)
            fresh = scratch.checkpoint(fresh.join(store.read("rows"), on="id", how="anti"))
    if store.has_new_model:
        _read_anew(matcher, store)
    fresh, count = renumbered(fresh, store.manifest.numbers)
    if (total := store.manifest.numbers + count) > MAX_ROWS:
        raise UserError(
            f"The store {shown(store.path)} would have {total:,} rows, and holds at most "
            f"{MAX_ROWS:,}. Keep a store for each key or period."
        )
    if count and _add(matcher, scratch.checkpoint(fresh), total, store, label):
        id_types = tuple(sorted({*store.manifest.id_types, id_type}))
        store.manifest = replace(store.manifest, numbers=total, id_types=id_types)
    if not store.manifest.segments:  # Then no row has a text.
        return within(matcher, Corpus.of(rows.limit(0), scratch), 0)
    with matcher.work.progress.stage("group"):
        return _findings(matcher, named, store, label)


def _refuse_changed(rows: DataFrame, store: Store) -> None:
    stored = store.read("rows").select("id", "written", "keys").toDF("id", "was", "keys_were")
    same_text = F.col("written").eqNullSafe(F.col("was"))
    changed = rows.join(stored, on="id", how="inner").where(
        ~same_text | F.expr("keys != keys_were")
    )
    if first := changed.orderBy("row").select("id", "was", same_text.alias("same_text")).head():
        other = (
            "other --within keys" if first["same_text"] else f"another text, {quoted(first['was'])}"
        )
        more = f", and so are {count - 1:,} more" if (count := changed.count()) > 1 else ""
        raise UserError(
            f"The id {quoted(first['id'])} is in the store {shown(store.path)} with {other}{more}. "
            "Give a changed row a new id. The store was not changed."
        )


def _add(matcher: Matcher, fresh: DataFrame, total: int, store: Store, label: str | None) -> int:
    """Returns how many rows it added. One whose translation failed is left for another night."""
    scratch, stored, copies = matcher.work.scratch, None, None
    if store.manifest.segments:
        stored, copies = _representatives(store), scratch.checkpoint(_copies(matcher, fresh, store))
        fresh = fresh.join(copies, on="number", how="anti")
    pairs, rows, nodes = group(matcher, Corpus.of(fresh, scratch), total, stored, store.index())
    with matcher.work.progress.stage("store", shown(store.path)):
        leaders = Nodes.of(nodes.among(rows.where("number = leader").select("node")))
        rows = rows.select(*STORED)
        if copies is not None:
            rows = rows.unionByName(copies.select(*STORED))
            pairs = pairs.unionByName(copy_pairs(matcher, copies))
        if count := rows.count():
            run = F.lit(store.manifest.generation + 1)
            rows = rows.withColumns({"run": run, "label_name": F.lit(label).cast("string")})
            _grow(matcher, store, rows, count, leaders, pairs.withColumn("run", run))
        return count


def _grow(
    matcher: Matcher, store: Store, rows: DataFrame, count: int, leaders: Nodes, pairs: DataFrame
) -> None:
    sizes = Segment("", count, leaders.count, leaders.truncated, leaders.longest)
    fit = partial(_fit, matcher) if matcher.search.search_recall < 1 else None
    growth.add(store, Tables(rows, leaders.rows, pairs), sizes, fit)


def _read_anew(matcher: Matcher, store: Store) -> None:
    """Rewrites the store for another model, which cleans texts in its own way. No row changes its
    group. Only representatives keep a key, so that no later copy repeats the old model's choice."""
    with matcher.work.progress.stage(
        "change model", f"{shown(store.path)}, to {matcher.scorer.name}"
    ):
        rows, pairs, count = store.read("rows"), store.read("pairs"), store.manifest.rows
        written = rows.select(F.col("number").alias("node"), "written")
        texts = store.read("representatives").select("node", "first", "weakness", "scope")
        texts = Folding.of(matcher.scorer).read(texts.join(written, on="node", how="inner"))
        texts = matcher.work.scratch.checkpoint(texts.drop("written", "status"))
        keys = texts.groupBy("key").agg(F.min("node").alias("number"))
        rows = (
            rows.drop("key")
            .join(keys, on="number", how="left")
            .withColumn("first", F.col("number"))
        )
        store.manifest = replace(store.manifest, segments=(), index=None)
        _grow(matcher, store, rows, count, matcher.nodes(texts), pairs)


def _representatives(store: Store) -> Nodes:
    rows, segments = store.read("representatives"), store.manifest.segments
    return Nodes(
        rows if store.manifest.index else rows.drop("cluster"),
        store.manifest.representatives,
        sum(segment.truncated for segment in segments),
        max(segment.longest for segment in segments),
    )


def _copies(matcher: Matcher, fresh: DataFrame, store: Store) -> DataFrame:
    """The rows whose text the store has. Each goes where that one went."""
    alike = store.read("rows").join(fresh, on="key", how="semi").where("number = first")
    fates = alike.select("key", "first", "leader", "truncated", "similarity", "probability")
    rows = fresh.join(fates, on="key", how="inner")
    return as_copies(matcher, rows.withColumn("node", F.col("leader")))


def _fit(matcher: Matcher, representatives: DataFrame, count: int) -> Index:
    points = Points(matcher.points(representatives.drop("cluster"), "vector"), count)
    lowest = matcher.lowest - BELOW_THE_CUT * (matcher.scorer.threshold is None)
    limits = NeighbourLimits(matcher.search.neighbours, lowest, True)
    search = Search(points, points, limits, matcher.work.scratch, matcher.seed)
    return search.fit_index(matcher.search.search_recall)


def _findings(matcher: Matcher, named: DataFrame, store: Store, label: str | None) -> Findings:
    """All is kept, since a later run may compact the files that it comes from."""
    keep, stored = matcher.work.scratch.checkpoint, store.read("rows")
    given = named.select("id", "row", F.col("label").alias("given"))
    ours = keep(stored.select("id", "run", *PLACED).join(given, on="id", how="inner"))
    # The groups as they were when the last of these rows came.
    latest = ours.agg(F.max("run")).collect()[0][0] or 0
    sizes = group_sizes(stored.where(F.col("run") <= latest).join(ours, on="leader", how="semi"))
    placed = keep(ours.join(sizes, on="leader", how="inner").select("row", *PLACED, "group_size"))
    # A pair belongs to the later row, and to the one that it could delete.
    later, pairs = F.greatest("number1", "number2"), store.read("pairs")
    by_later = pairs.withColumn("number", later)
    by_weaker = pairs.where(F.col("weaker") != later).withColumn("number", F.col("weaker"))
    pairs = by_later.union(by_weaker).join(ours, on="number", how="semi")
    pairs = pairs.dropDuplicates(["number1", "number2", "weaker"])
    pairs = pairs.withColumn("turn", F.struct("run", "turn"))
    pairs = keep(pairs.select(*PAIRED))
    ends = pairs.select(F.explode(F.array("number1", "number2", "stronger")).alias("number"))
    ends = ends.union(ours.select(F.explode(F.array("number", "leader"))))
    known = stored.join(ends, on="number", how="semi")
    known = known.join(ours.select("number", "given"), on="number", how="left")
    earlier = F.when(F.col("label_name") == F.lit(label), F.col("label")).otherwise(NO_LABEL)
    known = known.withColumns({"label": F.coalesce("given", earlier), "id": _typed_id(store)})
    known = keep(known.select(*KNOWN))
    return Findings(pairs, links_among(pairs), placed, known, known, store.manifest.numbers)


def _typed_id(store: Store) -> Column:
    """Ids stay text where the nights' differ in type."""
    if store.manifest.id_types == ("binary",):
        return F.unhex("id")
    kind, *others = store.manifest.id_types
    return F.col("id") if others else F.col("id").cast(kind)
