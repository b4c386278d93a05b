"""How a store takes a night's rows, and keeps its files few and its clusters small."""

from dataclasses import replace

import pandas as pd

from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows
from paraspark.engine.search.centres import Index
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.model.packing import unpack
from paraspark.tasks.mine.matching import Matcher, Nodes
from paraspark.tasks.mine.store import Segment, Store, Tables

# With fewer representatives, a night compares its texts with them all.
INDEXED_FROM = 20_000
# Clusters are fitted anew once there are so many times as many representatives. A segment is merged
# with the later ones unless it is so many times as large. So a row is seldom rewritten.
GROWTH = 2
# Where similarity alone decides, no two representatives are above the cut. Pairs that are this much
# below it then stand in, to tell how many clusters a text must search.
BELOW_THE_CUT = 0.1


def grow(
    matcher: Matcher, store: Store, rows: Rows, count: int, leaders: Nodes, pairs: Rows
) -> None:
    """Add `count` rows, the representatives among them, and their pairs."""
    engine, manifest, index, about = matcher.engine, store.manifest, store.index(), leaders.about
    sizes = Segment.of(count, about)
    total = manifest.representatives + len(about)
    due = GROWTH * manifest.index.representatives if manifest.index else INDEXED_FROM
    refit = total >= due and matcher.search.search_recall < 1
    kept, merged = list(manifest.segments), []
    while kept and (refit or kept[-1].rows < GROWTH * sizes.rows):
        merged.append(kept.pop())
        sizes = _together(merged[-1], sizes)

    ranks = about.reset_index().assign(weakness=about["rank"].to_numpy())
    ranks = engine.upload(ranks, {"node": "bigint", "first": "bigint", "weakness": "double"})
    ranked = engine.join(leaders.rows, ranks, "node")
    new = Tables(rows, _with_cluster(engine, ranked, None if refit else index), pairs)
    if merged:
        note(f"Compacting {sizes.rows:,} rows")
        old = (store.read(table, merged) for table in Tables._fields)
        new = Tables(*map(engine.concat, new, old))
    if refit:
        note(f"Clustering {total:,} representatives")
        index = _fitted(matcher, every := engine.keep(new.representatives))
        manifest = replace(manifest, index=store.write_index(index, total))
        new = new._replace(representatives=_with_cluster(engine, every, index))
    name = store.write_segment(new, sizes.rows)
    store.manifest = replace(manifest, segments=(*kept, replace(sizes, name=name)))


def _together(first: Segment, second: Segment) -> Segment:
    return Segment(
        "",
        first.rows + second.rows,
        first.representatives + second.representatives,
        first.truncated + second.truncated,
        max(first.longest, second.longest),
    )


def _with_cluster(engine: Engine, rows: Rows, index: Index | None) -> Rows:
    def placed(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(cluster=index.centres.nearest(unpack(batch["vector"])) if index else 0)

    return engine.assign(rows, placed, cluster="int")


def _fitted(matcher: Matcher, rows: Rows) -> Index:
    engine = matcher.engine
    scopes = engine.collect(engine.select(rows, "node", "scope")).set_index("node")["scope"]
    points = Points(engine.select(rows, "vector", "scope", id="node"), scopes.sort_index())
    lowest = matcher.lowest - (BELOW_THE_CUT if matcher.scorer.threshold is None else 0)
    limits = NeighbourLimits(matcher.search.neighbours, lowest, True)
    return Search(engine, points, points, limits, matcher.seed).fit_index(
        matcher.search.search_recall
    )
