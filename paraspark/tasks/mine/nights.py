"""Which of a store's nights an input is, and which of its rows the store has already."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from rapidfuzz.distance import Prefix

from paraspark.core.errors import UserError, quoted
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.model.fields import outline, readable, texts_of
from paraspark.model.scorer import Scorer
from paraspark.tasks.mine.store import Manifest, Store

SEEN = {"row": "bigint", "number": "bigint", "leader": "bigint", "run": "int", "is_same": "boolean"}
CONTEXT = 20  # Characters before a difference.


@dataclass(frozen=True)
class Night:
    """Its `name` from `--night`, and its `output` as seen from the store. A release before format 4
    left only that folder's `run.json` to tell the `earlier` run."""

    name: str | None = None
    output: str | None = None
    earlier: int | None = None

    def recorded(self, manifest: Manifest, run: int) -> Manifest:
        nights = manifest.nights | ({self.name: run} if self.name else {})
        outputs = manifest.outputs | ({self.output: run} if self.output else {})
        return replace(manifest, nights=nights, outputs=outputs)


@dataclass(frozen=True)
class Known:
    """Tonight's rows belong to this `run`. `seen` has SEEN for those that the store has and keeps.
    The `withdrawn` numbers leave it. Tonight's input has them anew, unless they are `dropped`."""

    run: int
    seen: pd.DataFrame
    withdrawn: pd.Series
    dropped: pd.Series


def look_up(
    engine: Engine, store: Store, scorer: Scorer, night: Night, rows: Rows, usable: pd.DataFrame
) -> Known:
    """For `rows` with `row`, `id`, `written` and `keys`, of which some are `usable`, by `row` and
    `rank`. Raises if one has changed, unless its night is being replaced."""
    manifest, nothing = store.manifest, pd.Series(dtype=np.int64)
    run = manifest.nights.get(night.name or "", manifest.generation + 1)
    if not manifest.segments:
        return Known(run, pd.DataFrame(columns=list(SEEN)), nothing, nothing)
    stored = store.read("rows", keys=engine.select(rows, "id"))
    stored = engine.select(stored, "id", "number", "leader", "run", was="written", keys_were="keys")
    both = engine.join(engine.select(rows, "row", "id", "written", "keys"), stored, "id")
    seen = engine.collect(engine.map(both, lambda batch: _compared(batch, scorer), SEEN))

    @cache
    def own_rows(run: int) -> pd.Series:
        own = engine.where(store.read("rows"), "run", [run])
        return engine.collect(engine.select(own, "number"))["number"]

    def share(run: int, of: Callable[[int, int], int]) -> float:
        """Of that night's rows or of tonight's, how many are in both."""
        if night.name and run in manifest.nights.values():  # It has another name.
            return 0
        theirs = np.union1d(own_rows(run), store.repeats(run))
        # An older night's repeats were not recorded, so any stored row may be one of them.
        may_be_its = run < manifest.repeats_from and len(seen) == len(usable)
        tonights = len(theirs) if may_be_its else len(usable)
        return seen["number"].isin(theirs).sum() / max(of(len(theirs), tonights), 1)

    # One folder may also take each new night in turn.
    overwritten = manifest.outputs.get(night.output or "", night.earlier or 0)
    if run > manifest.generation and overwritten and share(overwritten, min) >= 0.5:
        run = overwritten
    own = own_rows(run) if run <= manifest.generation else nothing
    if len(changed := seen[~seen["is_same"] & ~seen["number"].isin(own)]):
        first = engine.collect(engine.where(both, "row", [changed["row"].min()])).iloc[0]
        raise _changed(first, len(changed), store)
    if run > manifest.generation and len(seen) and share(int(seen["run"].max()), max) == 1:
        return Known(int(seen["run"].max()), seen, nothing, nothing)

    dropped = own[~own.isin(seen["number"])]
    if len(dropped) and not night.name:
        engine.progress.warn(
            f"This input replaces the night that had this --output, and {len(dropped):,} of that "
            "night's rows leave the store. To tell nights apart, name each with --night."
        )
    # The output that kept a row is about to go, so tonight's must keep it.
    anew = ~seen["is_same"] | ((seen["run"] == overwritten) & (run != overwritten))
    ranks = seen["row"].map(usable.set_index("row")["rank"]).set_axis(seen["number"])
    outranks = ranks < seen["leader"].where(seen["leader"].isin(own)).map(ranks).to_numpy()
    has_changed = (
        len(dropped)
        or anew.any()
        or len(seen) < len(usable)
        or outranks[ranks.index.isin(own)].any()
    )
    if has_changed and usable["rank"].any():  # --keep-by may now choose other rows.
        anew |= seen["number"].isin(own)
    return Known(run, seen[~anew], pd.concat([dropped, seen["number"][anew]]), dropped)


def _compared(batch: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    clean, fold = scorer.rewrite or str, scorer.reading.identity or str

    def is_same(*texts: str | None) -> bool:
        first, second = (text or "" for text in texts)
        cleaned = (
            (outline(t), [fold(clean(field)) for field in texts_of(t)]) for t in (first, second)
        )
        return first == second or next(cleaned) == next(cleaned)

    same_texts = map(is_same, batch["written"], batch["was"])
    same_keys = map(np.array_equal, batch["keys"], batch["keys_were"])
    return batch.assign(is_same=list(map(min, same_texts, same_keys)))


def _changed(row: pd.Series, count: int, store: Store) -> UserError:
    was, now = readable(row["was"]), readable(row["written"] or "")
    start = max(Prefix.similarity(was, now) - CONTEXT, 0)
    was, now = (quoted(("…" if start else "") + text[start:]) for text in (was, now))
    has_keys = np.array_equal(row["keys"], row["keys_were"])
    other = f"another text, {was}, where the input has {now}" if has_keys else "other --within keys"
    more = f" So are {count - 1:,} more." if count > 1 else ""
    return UserError(
        f"The id {quoted(row['id'])} is in the store {shown(store.path)} with {other}.{more} "
        "Give a changed row a new id, or forget the old one first. The store was not changed."
    )


def names_of(manifest: Manifest, runs: Iterable[int]) -> list[str]:
    """Of the nights, for a message."""
    names = {
        run: name for known in (manifest.outputs, manifest.nights) for name, run in known.items()
    }
    return [names.get(run, f"the store's run {run}") for run in sorted(set(runs))]
