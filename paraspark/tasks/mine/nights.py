"""Which of a store's nights an input is, and which of its rows the store has already."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from rapidfuzz.distance import Prefix

from paraspark.core.errors import UserError, quoted
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.model.fields import outline, readable, texts_of
from paraspark.model.scorer import Scorer
from paraspark.tasks.mine.store import Manifest, Store

SEEN = {"row": "bigint", "number": "bigint", "run": "int", "is_same": "boolean"}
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
    The `withdrawn` numbers are that run's rows that tonight's input has dropped or changed."""

    run: int
    seen: pd.DataFrame
    withdrawn: pd.Series


def look_up(
    engine: Engine, store: Store, scorer: Scorer, night: Night, rows: Rows, usable: pd.Series
) -> Known:
    """For `rows` with `row`, `id`, `written` and `keys`. Raises if one has changed, unless its
    night is being replaced."""
    manifest, nothing = store.manifest, pd.Series(dtype=np.int64)
    new_run = manifest.nights.get(night.name or "", manifest.generation + 1)
    if not manifest.segments:
        return Known(new_run, pd.DataFrame(columns=list(SEEN)), nothing)
    stored = store.read("rows", keys=engine.select(rows, "id"))
    stored = engine.select(stored, "id", "number", "run", was="written", keys_were="keys")
    both = engine.join(engine.select(rows, "row", "id", "written", "keys"), stored, "id")
    seen = engine.collect(engine.map(both, lambda batch: _compared(batch, scorer), SEEN))

    def numbers_of(run: int) -> pd.Series:
        own = engine.where(store.read("rows"), "run", [run])
        return engine.collect(engine.select(own, "number"))["number"]

    def is_free(run: int) -> bool:
        return not (night.name and run in manifest.nights.values())

    run, own = new_run, nothing
    if night.name in manifest.nights:
        own = numbers_of(run)
    elif (last := manifest.outputs.get(night.output or "", night.earlier or 0)) and is_free(last):
        # One folder may also take each new night in turn.
        numbers = numbers_of(last)
        if 2 * (seen["run"] == last).sum() > min(len(numbers), len(usable)):
            run, own = last, numbers
    if len(changed := seen[~seen["is_same"] & ~seen["number"].isin(own)]):
        raise _changed(
            engine.collect(engine.where(both, "row", [changed["row"].min()])).iloc[0],
            len(changed),
            store,
        )
    seen = seen[seen["is_same"].astype(bool)]
    if (
        run > manifest.generation
        and len(seen) == len(usable) > 0
        and is_free(last := int(seen["run"].max()))
    ):
        run = last if numbers_of(last).isin(seen["number"]).all() else run
    return Known(run, seen, own[~own.isin(seen["number"])])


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


def names_of(manifest: Manifest, runs: pd.Series) -> list[str]:
    """Of the nights, for a message."""
    names = {
        run: name for known in (manifest.outputs, manifest.nights) for name, run in known.items()
    }
    return [names.get(run, f"the store's run {run}") for run in sorted(set(runs))]
