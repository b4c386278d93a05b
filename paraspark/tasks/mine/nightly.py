"""A night's rows against a store.

The new rows are added first, and all results are then read from the store. So an input that is run
again, whether the first run ended or was killed, gets the same ones.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError, listed
from paraspark.core.progress import note
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW
from paraspark.model.fields import readable
from paraspark.model.scorer import EXPLANATION
from paraspark.tasks.corpus import MAX_ROWS, NO_LABEL, Corpus, CorpusTable
from paraspark.tasks.mine.adding import OF_THE_TEXT, add, read_anew
from paraspark.tasks.mine.grouping import (
    NOBODY,
    PLACED,
    Findings,
    with_group_size,
    within,
)
from paraspark.tasks.mine.keeping import released, with_ids
from paraspark.tasks.mine.matching import (
    DETAILS,
    Matcher,
    with_scores,
)
from paraspark.tasks.mine.nights import Night, look_up, names_of
from paraspark.tasks.mine.store import Store
from paraspark.tasks.mine.withdrawing import put_back, senders, take_out


def nightly(
    matcher: Matcher,
    given: CorpusTable,
    corpus: Corpus,
    store: Store,
    night: Night,
    label: str | None,
    keep: set[str],
) -> tuple[Findings, set[str]]:
    """Also returns those of the ids to `keep` that the store has. `label` is a column's name."""
    engine, restored = matcher.engine, None
    ids, matcher.templates = engine.keep(given.ids_as_text()), store.manifest.templates
    named = engine.join(corpus.texts, ids, "row")
    with engine.progress.stage("look up ids", shown(store.path)):
        known = look_up(engine, store, matcher.scorer, night, named, corpus.placed)
    seen, before = known.seen, store.manifest
    if store.has_new_model:
        read_anew(matcher, store)
    if len(known.withdrawn):
        kept = engine.where(store.read("rows"), "number", before.kept)
        kept = engine.collect(engine.select(engine.join(kept, ids, "id"), "id"))["id"]
        waiting = senders(store, known.withdrawn)
        waiting = waiting[waiting["run"] != known.run]
        heirs = waiting[waiting["number"].isin(known.dropped)].groupby("number")["run"].min()
        with engine.progress.stage("replace the night", f"{len(known.dropped):,} row(s) go"):
            orphans, held = take_out(engine, store, known.withdrawn, heirs)
        # Tonight's own are placed as if for the first time.
        is_own = orphans["run"] == known.run
        seen, orphans = seen[~seen["number"].isin(orphans["number"][is_own])], orphans[~is_own]
        store.outdate(waiting["run"])

    fresh = corpus.placed[~corpus.placed["row"].isin(seen["row"])][corpus.rows.columns]
    if (total := before.numbers + len(fresh)) > MAX_ROWS:
        raise UserError(
            f"The store {shown(store.path)} would have {total:,} rows, and holds at most "
            f"{MAX_ROWS:,}. Keep a store for each key or period."
        )
    if len(fresh):
        fresh = fresh.assign(
            number=np.arange(before.numbers, total), run=known.run, label_name=label
        )
        numbers = engine.upload(fresh, ROW | {"number": "bigint"})
        texts = engine.join(numbers, engine.select(named, "row", "text", *OF_THE_TEXT), "row")
        id_types = tuple(sorted({*before.id_types, given.table.kind_of(given.ids)}))
        store.manifest = replace(store.manifest, numbers=total, id_types=id_types)
        store.added = len(add(matcher, Corpus(engine.keep(texts), fresh), store))
    if len(known.withdrawn):
        restored = _told(engine, store, orphans, put_back(matcher, store, orphans, held))
        if len(kept):
            _keep(engine, store, set(kept))
    again = seen["number"][seen["run"] != known.run]
    if known.run >= before.repeats_from or store.manifest.files != before.files:
        store.write_repeats(known.run, again)
    if store.manifest.files != before.files:
        store.manifest = night.recorded(store.manifest, known.run)
    store.night = known.run

    if not store.manifest.segments:  # Then no row has a text.
        nothing = Corpus(corpus.texts, corpus.rows[:0])
        return within(matcher, nothing, given.known(corpus))(None), set()
    found = _keep(engine, store, keep) if keep else pd.DataFrame(columns=["id", "number"])
    with engine.progress.stage("group"):
        findings = replace(_findings(engine, ids, corpus, store, label), restored=restored)
        again = again[~again.isin(found["number"])]
        return _without_repeats(engine, findings, again), set(found["id"])


def _keep(engine: Engine, store: Store, ids: set[str]) -> pd.DataFrame:
    """The store remembers the rows with these ids. Returns their `id` and `number`."""
    found = with_ids(engine, engine.select(store.read("rows"), "id", "number"), ids)
    kept = sorted({*store.manifest.kept, *found["number"].tolist()})
    store.manifest = replace(store.manifest, kept=tuple(kept))
    return found


def _told(engine: Engine, store: Store, orphans: pd.DataFrame, restored: Rows) -> Rows:
    """The orphans' nights name a row that has now gone, so they no longer count as finished.
    Returns the `id` and `text` of their rows that should have been kept, if there are any."""
    store.outdate([*orphans["run"], *senders(store, orphans["number"])["run"]])
    if count := engine.count(restored):
        engine.progress.warn(
            f"{count:,} row(s) of other nights were deleted in favour of a row that has now gone. "
            "They are in restored/. Run those nights again, to have them in their own files: "
            f"{listed(names_of(store.manifest, engine.tally(restored, 'run')))}."
        )
    texts = engine.map(
        restored,
        lambda b: b.assign(text=b["written"].map(readable)),
        {"id": "string", "text": "string"},
    )
    return engine.keep(_with_typed_id(engine, texts, store)) if count else None


def _without_repeats(engine: Engine, found: Findings, numbers: pd.Series) -> Findings:
    """A row that an earlier night has kept is a copy of itself, under a number of its own."""
    placed, start = found.placed, len(found.labels)
    repeats = placed["number"].isin(numbers) & (placed["number"] == placed["leader"])
    if not repeats.any():
        return found
    note(f"{repeats.sum():,} row(s) were kept on an earlier night, and so are not kept again")
    own = placed["number"][repeats]
    copies = pd.DataFrame({"old": own, "number": start + np.arange(len(own))})
    placed = placed.copy()
    placed.loc[repeats, "number"] = copies["number"]
    placed.loc[repeats, ["similarity", "probability"]] = 1.0
    placed.loc[placed["leader"].isin(own), "group_size"] += 1
    texts = engine.select(found.first, "id", "written", old="number")
    texts = engine.join(engine.upload(copies, dict.fromkeys(copies, "bigint")), texts, "old")
    known = engine.concat(found.first, engine.select(texts, *engine.types(found.first)))
    return replace(found, placed=placed, first=known, labels=np.r_[found.labels, found.labels[own]])


def _with_typed_id(engine: Engine, rows: Rows, store: Store) -> Rows:
    """Ids stay text where the nights' differ in type."""
    kind, *others = store.manifest.id_types
    if kind == "binary" and not others:
        return engine.assign(rows, lambda b: b.assign(id=b["id"].map(bytes.fromhex)), id="binary")
    return rows if others else engine.cast(rows, id=kind)


def _findings(
    engine: Engine, ids: Rows, corpus: Corpus, store: Store, label: str | None
) -> Findings:
    """All is kept, since a later run may compact the files that it comes from."""
    stored = store.read("rows")
    ours = engine.collect(engine.select(engine.join(stored, ids, "id"), "run", *PLACED))
    # The groups as they were when the last of these rows came.
    grouped = engine.where(stored, "leader", ours["leader"])
    grouped = engine.collect(engine.select(grouped, "run", *PLACED[1:]))
    grouped = released(grouped[grouped["run"] <= ours["run"].max()], store.manifest.kept)
    placed = with_group_size(ours[["row", "number"]].merge(grouped, on="number"), grouped)

    details = engine.keep(_pairs_of(engine, store, ours["number"]))
    held = (name for name in engine.types(details) if name not in (*EXPLANATION, "relation"))
    pairs = with_scores(engine.collect(engine.select(details, *held)))
    for name in ("weaker", "stronger"):
        pairs[name] = pairs[name].astype(float).fillna(NOBODY).astype(np.int64)
    links = pairs[pairs["weaker"] != NOBODY].sort_values(
        ["run", "turn", "weaker", "choice", "stronger"]
    )

    ends = (
        pairs[["number1", "number2", "stronger"]].to_numpy(),
        placed[["number", "leader"]].to_numpy(),
    )
    known = engine.keep(engine.where(stored, "number", np.concatenate(ends, axis=None)))
    labels = np.full(store.manifest.numbers, NO_LABEL)
    if label:
        earlier = engine.collect(engine.select(known, "number", "label", "label_name"))
        labels[earlier["number"]] = earlier["label"].where(earlier["label_name"] == label, NO_LABEL)
        labels[ours["number"]] = corpus.rows["label"].to_numpy()[ours["row"]]
    known = _with_typed_id(engine, engine.select(known, "number", "id", "written"), store)
    details = engine.select(details, *DETAILS)
    return Findings(pairs, details, links, placed, known, known, labels, kept=store.manifest.kept)


def _pairs_of(engine: Engine, store: Store, numbers: pd.Series) -> Rows:
    """A pair belongs to its later row, and to the one that it could delete."""

    def numbered(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(pair=batch["number1"] * MAX_ROWS + batch["number2"])

    stored = store.read("pairs")
    later, weaker = (
        engine.assign(engine.where(stored, end, numbers), numbered, pair="bigint")
        for end in ("number2", "weaker")
    )
    return engine.concat(later, engine.join(weaker, engine.select(later, "pair"), "pair", "anti"))
