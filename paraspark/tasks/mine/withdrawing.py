"""Takes rows out of a store. Those that were deleted in their favour are placed anew."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError
from paraspark.engine.base import Engine, Rows
from paraspark.tasks.corpus import Corpus, scope_of
from paraspark.tasks.mine.adding import add
from paraspark.tasks.mine.matching import Matcher, collect_sizes
from paraspark.tasks.mine.store import Segment, Store, Tables

LINKS = ["number", "first", "node", "leader"]


def take_out(engine: Engine, store: Store, numbers: pd.Series) -> tuple[pd.DataFrame, Rows]:
    """Rewrites the store without these rows, and without the orphans whose place depends on them.
    Returns the orphans' LINKS and `run`, and their stored rows."""
    rows, manifest = store.read("rows"), store.manifest
    links = engine.collect(engine.select(rows, *LINKS, "run"))
    gone = np.asarray(numbers, np.int64)
    while len(more := links["number"][links[LINKS].isin(gone).any(axis=1)].to_numpy()) > len(gone):
        gone = more
    orphans = links[links["number"].isin(gone) & ~links["number"].isin(numbers)]
    held = engine.keep(engine.where(rows, "number", orphans["number"]))
    unwanted = engine.upload(pd.DataFrame({"number": gone}), {"number": "bigint"})

    def without(table: Rows, *columns: str) -> Rows:
        for name in columns:
            table = engine.join(table, engine.select(unwanted, **{name: "number"}), name, "anti")
        return table

    segments: tuple[Segment, ...] = ()
    if count := len(links) - len(gone):
        leaders = engine.keep(without(store.read("representatives"), "node"))
        left = Tables(
            without(rows, "number"), leaders, without(store.read("pairs"), "number1", "number2")
        )
        segments = (
            Segment.of(count, collect_sizes(engine, leaders), store.write_segment(left, count)),
        )
    store.manifest = replace(
        manifest,
        segments=segments,
        index=manifest.index if count else None,
        kept=tuple(sorted(set(manifest.kept).difference(numbers))),
    )
    return orphans.sort_values("number"), held


def put_back(matcher: Matcher, store: Store, orphans: pd.DataFrame, held: Rows) -> Rows:
    """Returns the `id`, `written` text and `run` of those that were deleted, and now stay."""
    engine = matcher.engine

    def scoped(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(scope=list(map(scope_of, batch["keys"], batch["written"])), rank=0.0)

    restored = np.array([], np.int64)
    if len(orphans):
        rows = engine.select(held, "number", "id", "written", "keys", "label", "run", "label_name")
        rows = engine.assign(
            engine.where(rows, "number", orphans["number"]), scoped, scope="bigint", rank="double"
        )
        placed = add(matcher, Corpus.of(engine, rows, matcher.scorer), store)
        if len(placed) < len(orphans):
            raise UserError("The translator failed on a stored row. The store was not changed.")
        was_deleted = orphans.query("number != leader")["number"]
        restored = np.intersect1d(placed.query("number == leader")["number"], was_deleted)
        restored = np.setdiff1d(restored, store.manifest.kept)
    return engine.select(engine.where(held, "number", restored), "id", "written", "run")
