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


def senders(store: Store, numbers: pd.Series) -> pd.DataFrame:
    """Each `run` that sent one of these `number`s again, the earliest first."""
    runs = sorted(map(int, store.manifest.repeats))
    found = [(run, n) for run in runs for n in np.intersect1d(store.repeats(run), numbers)]
    return pd.DataFrame(found, columns=["run", "number"], dtype=np.int64)


def take_out(
    engine: Engine, store: Store, numbers: pd.Series, heirs: pd.Series | None = None
) -> tuple[pd.DataFrame, Rows]:
    """Rewrites the store without these rows, and without the orphans whose place depends on them.
    A row that `heirs` gives to another night is one of those too. Returns the orphans' LINKS and
    `run`, whether each `was_deleted`, and their stored rows."""
    heirs = pd.Series(dtype=np.int64) if heirs is None else heirs
    leaving = numbers[~numbers.isin(heirs.index)]
    rows, manifest = store.read("rows"), store.manifest
    links = engine.collect(engine.select(rows, *LINKS, "run"))
    gone = np.asarray(numbers, np.int64)
    while len(more := links["number"][links[LINKS].isin(gone).any(axis=1)].to_numpy()) > len(gone):
        gone = more
    orphans = links[links["number"].isin(gone) & ~links["number"].isin(leaving)]
    heir = orphans["number"].map(heirs)
    was_deleted = (orphans["number"] != orphans["leader"]) & ~orphans["number"].isin(manifest.kept)
    orphans = orphans.assign(
        run=heir.fillna(orphans["run"]).astype(int), was_deleted=was_deleted | heir.notna()
    )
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
        kept=tuple(sorted(set(manifest.kept).difference(leaving))),
    )
    for run in set(senders(store, numbers)["run"]):
        store.write_repeats(
            run, np.setdiff1d(store.repeats(run), [*leaving, *heirs.index[heirs == run]])
        )
    return orphans.sort_values("number"), held


def put_back(matcher: Matcher, store: Store, orphans: pd.DataFrame, held: Rows) -> Rows:
    """Returns the `id`, `written` text and `run` of those that were deleted, and now stay."""
    engine = matcher.engine

    def scoped(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(scope=list(map(scope_of, batch["keys"], batch["written"])), rank=0.0)

    restored = orphans[:0]
    if len(orphans):
        rows = engine.select(held, "number", "id", "written", "keys", "label", "label_name")
        runs = engine.upload(orphans, {"number": "bigint", "run": "int"})
        rows = engine.assign(
            engine.join(rows, runs, "number"), scoped, scope="bigint", rank="double"
        )
        placed = add(matcher, Corpus.of(engine, rows, matcher.scorer), store)
        if len(placed) < len(orphans):
            raise UserError("The translator failed on a stored row. The store was not changed.")
        restored = orphans[orphans["was_deleted"] & orphans["number"].isin(placed["leader"])]
    runs = engine.upload(restored, {"number": "bigint", "run": "int"})
    return engine.join(engine.select(held, "number", "id", "written"), runs, "number")
