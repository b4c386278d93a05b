"""How a store takes a night's rows, and keeps its files few and its clusters small."""

from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.progress import note
from paraspark.search.centres import Index
from paraspark.steps.search import with_nearest_centre
from paraspark.store.folder import Store, Tables
from paraspark.store.manifest import Segment

# With fewer representatives, a night compares its texts with them all.
INDEXED_FROM = 20_000
# Clusters are fitted anew once there are so many times as many representatives. A segment is merged
# with the later ones unless it is so many times as large. So a row is seldom rewritten.
GROWTH = 2
ROWS_PER_FILE = 100_000

# From representatives and their count to their clusters.
Fit = Callable[[DataFrame, int], Index]


def add(store: Store, new: Tables, sizes: Segment, fit: Fit | None) -> None:
    """`sizes` are those of `new`. Without `fit` the store keeps no index."""
    manifest, index = store.manifest, store.index()
    total = manifest.representatives + sizes.representatives
    due = GROWTH * manifest.index.representatives if manifest.index else INDEXED_FROM
    fit = fit if total >= due else None
    kept, merged = list(manifest.segments), []
    while kept and (fit or kept[-1].rows < GROWTH * sizes.rows):
        merged.append(kept.pop())
        sizes = _together(merged[-1], sizes)
    representatives = new.representatives.withColumn("cluster", F.lit(0))
    if index and not fit:
        representatives = with_nearest_centre(representatives, index.centres)
    new = new._replace(representatives=representatives)
    if merged:
        note(f"Compacting {sizes.rows:,} rows")
        old = (store.read(table, tuple(merged)) for table in Tables._fields)
        new = Tables(*(a.unionByName(b) for a, b in zip(old, new, strict=True)))
    if fit:
        note(f"Clustering {total:,} representatives")
        index = fit(new.representatives, total)
        manifest = replace(manifest, index=store.write_index(index, total))
        new = new._replace(representatives=with_nearest_centre(new.representatives, index.centres))
    name = store.write_segment(_in_files(new, sizes))
    store.manifest = replace(manifest, segments=(*kept, replace(sizes, name=name)))


def _together(first: Segment, second: Segment) -> Segment:
    return Segment(
        "",
        first.rows + second.rows,
        first.representatives + second.representatives,
        first.truncated + second.truncated,
        max(first.longest, second.longest),
    )


def _in_files(tables: Tables, sizes: Segment) -> Tables:
    """Sorted by cluster, so that a small night can pass over most of a file."""
    files = 1 + sizes.rows // ROWS_PER_FILE
    representatives = tables.representatives.repartition(files, "node")
    return Tables(
        tables.rows.repartition(files, "number").sortWithinPartitions("number"),
        representatives.sortWithinPartitions("cluster", "node"),
        tables.pairs.repartition(files, "number2").sortWithinPartitions("number1", "number2"),
    )
