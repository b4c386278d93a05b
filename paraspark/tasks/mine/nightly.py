"""A night's rows against a store.

The new rows are added first, and all results are then read from the store. So an input that is run
again, whether the first run ended or was killed, gets the same ones.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError, quoted
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW
from paraspark.model.scorer import DECIDED, EXPLANATION
from paraspark.tasks.corpus import MAX_ROWS, NO_LABEL, Corpus, CorpusTable
from paraspark.tasks.mine.grouping import (
    NOBODY,
    PLACED,
    Findings,
    as_copies,
    group,
    led,
    with_copies,
    with_group_size,
    within,
)
from paraspark.tasks.mine.growth import grow
from paraspark.tasks.mine.keeping import released, with_ids
from paraspark.tasks.mine.matching import (
    DETAILS,
    Matcher,
    Nodes,
    collect_sizes,
    with_scores,
)
from paraspark.tasks.mine.store import STORED_PAIRS, STORED_ROWS, Store

OF_THE_TEXT = ("id", "written", "keys", "key", "label")  # The stored columns that the engine has.


def nightly(
    matcher: Matcher,
    given: CorpusTable,
    corpus: Corpus,
    store: Store,
    label: str | None,
    keep: set[str],
) -> tuple[Findings, set[str]]:
    """Also returns those of the ids to `keep` that the store has. `label` is a column's name."""
    engine, fresh = matcher.engine, corpus.placed
    ids, matcher.templates = engine.keep(given.ids_as_text()), store.manifest.templates
    named = engine.join(corpus.texts, ids, "row")
    if store.manifest.segments:
        with engine.progress.stage("look up ids", shown(store.path)):
            fresh = fresh[~fresh["row"].isin(_rows_in_store(engine, named, ids, store))]
    if store.has_new_model:
        _read_anew(matcher, store)
    if (total := store.manifest.numbers + len(fresh)) > MAX_ROWS:
        raise UserError(
            f"The store {shown(store.path)} would have {total:,} rows, and holds at most "
            f"{MAX_ROWS:,}. Keep a store for each key or period."
        )
    if len(fresh):
        fresh = fresh[corpus.rows.columns].assign(number=np.arange(store.manifest.numbers, total))
        numbers = engine.upload(fresh, ROW | {"number": "bigint"})
        texts = engine.join(numbers, engine.select(named, "row", "text", *OF_THE_TEXT), "row")
        if _add(matcher, Corpus(engine.keep(texts), fresh), total, store, label):
            id_types = tuple(sorted({*store.manifest.id_types, given.table.kind_of(given.ids)}))
            store.manifest = replace(
                store.manifest, numbers=total, id_types=id_types, templates=matcher.templates
            )
    if not store.manifest.segments:  # Then no row has a text.
        nothing = Corpus(corpus.texts, corpus.rows[:0])
        return within(matcher, nothing, given.known(corpus))(None), set()
    if keep:
        found = with_ids(engine, engine.select(store.read("rows"), "id", "number"), keep)
        kept, keep = sorted({*store.manifest.kept, *found["number"].tolist()}), set(found["id"])
        store.manifest = replace(store.manifest, kept=tuple(kept))
    with engine.progress.stage("group"):
        return _findings(engine, ids, corpus, store, label), keep


def _with_typed_id(engine: Engine, rows: Rows, store: Store) -> Rows:
    """Ids stay text where the nights' differ in type."""
    kind, *others = store.manifest.id_types
    if kind == "binary" and not others:
        return engine.assign(rows, lambda b: b.assign(id=b["id"].map(bytes.fromhex)), id="binary")
    return rows if others else engine.cast(rows, id=kind)


def _rows_in_store(engine: Engine, named: Rows, ids: Rows, store: Store) -> pd.Series:
    """The rows whose id it has. Raises if one of them has changed."""

    def compared(batch: pd.DataFrame) -> pd.DataFrame:
        same_keys = list(map(np.array_equal, batch["keys"], batch["keys_were"]))
        return batch.assign(same_text=batch["written"] == batch["was"], same_keys=same_keys)

    stored = store.read("rows", keys=engine.select(ids, "id"))
    stored = engine.select(stored, "id", was="written", keys_were="keys")
    both = engine.join(engine.select(named, "row", "id", "written", "keys"), stored, "id")
    seen = engine.collect(
        engine.map(both, compared, ROW | {"same_text": "boolean", "same_keys": "boolean"})
    )
    if len(changed := seen[~(seen["same_text"] & seen["same_keys"])]):
        first = engine.collect(engine.where(both, "row", [changed["row"].min()])).iloc[0]
        is_same = first["written"] == first["was"]
        other = "other --within keys" if is_same else f"another text, {quoted(first['was'])}"
        more = f", and so are {len(changed) - 1:,} more" if len(changed) > 1 else ""
        raise UserError(
            f"The id {quoted(first['id'])} is in the store {shown(store.path)} with {other}{more}. "
            "Give a changed row a new id. The store was not changed."
        )
    return seen["row"]


def _add(matcher: Matcher, fresh: Corpus, total: int, store: Store, label: str | None) -> int:
    """Returns how many rows it added. One whose translation failed is left for another night."""
    engine, stored, copies, new = matcher.engine, None, [], fresh
    if store.manifest.segments:
        stored, copies = _representatives(engine, store), [_copies(matcher, fresh, store)]
        new = Corpus(fresh.texts, fresh.rows[~fresh.rows["number"].isin(copies[0]["number"])])
    edges, nodes = group(matcher, new, total, stored, store.index())
    rows = led(matcher, nodes.rows_of(new), edges, total)
    leaders = nodes.among(rows["node"][rows["number"] == rows["leader"]])
    rows, run = pd.concat([rows, *copies], ignore_index=True), store.manifest.generation + 1
    if not len(rows):
        return 0
    with engine.progress.stage("store", shown(store.path)):
        schema = {name: kind for name, kind in STORED_ROWS.items() if name not in OF_THE_TEXT}
        placed = engine.upload(rows.assign(run=run, label_name=label), schema)
        placed = engine.join(placed, engine.select(fresh.texts, "number", *OF_THE_TEXT), "number")

        pairs = with_copies(matcher, edges, rows)
        pairs = pairs.rename(columns={"weaker_rank": "turn", "stronger_rank": "choice"})
        for name in ("weaker", "stronger", "first_is_weaker"):
            pairs[name] = pairs[name].astype(object).where(pairs["turn"].notna(), None)
        schema = {name: kind for name, kind in STORED_PAIRS.items() if name not in DECIDED}
        decided = engine.upload(pairs.assign(run=run), schema | {"pair": "bigint"})
        decided = engine.select(engine.join(decided, matcher.details, "pair"), *STORED_PAIRS)
        grow(matcher, store, engine.select(placed, *STORED_ROWS), len(rows), leaders, decided)
    return len(rows)


def _representatives(engine: Engine, store: Store) -> Nodes:
    rows = store.read("representatives")
    about = collect_sizes(engine, rows, first="bigint", scope="bigint")
    if not store.manifest.index:
        rows = engine.select(rows, *(name for name in engine.types(rows) if name != "cluster"))
    return Nodes(engine, rows, about)


def _copies(matcher: Matcher, fresh: Corpus, store: Store) -> pd.DataFrame:
    """The rows whose text the store has. Each goes where that one went."""
    engine, names = (
        matcher.engine,
        ("key", "first", "leader", "truncated", "similarity", "probability"),
    )
    alike = engine.select(
        store.read("rows", keys=engine.select(fresh.texts, "key")), "number", *names
    )
    firsts = engine.map(
        alike, lambda b: b.query("number == first"), {n: STORED_ROWS[n] for n in names}
    )
    rows = fresh.rows.merge(engine.collect(firsts), on="key")
    return as_copies(matcher, rows.assign(node=rows["leader"]))


def _read_anew(matcher: Matcher, store: Store) -> None:
    """Rewrites the store for another model, which cleans texts in its own way. No row changes its
    group. Only representatives keep a key, so that no later copy repeats the old model's choice."""
    engine, scorer = matcher.engine, matcher.scorer
    with engine.progress.stage("change model", f"{shown(store.path)}, to {scorer.name}"):
        rows, pairs, count = store.read("rows"), store.read("pairs"), store.manifest.rows
        texts = engine.select(
            store.read("representatives"), "scope", number="node", rank="weakness"
        )
        corpus = Corpus.of(
            engine, engine.join(texts, engine.select(rows, "number", "written"), "number"), scorer
        )
        keys = engine.upload(
            corpus.rows.drop_duplicates("key"), {"number": "bigint", "key": "binary"}
        )
        others = (name for name in STORED_ROWS if name not in ("key", "first"))
        rows = engine.join(engine.select(rows, *others, first="number"), keys, "number", "left")
        apart = replace(corpus, rows=corpus.rows.assign(key=corpus.rows["number"]))
        store.manifest = replace(store.manifest, segments=(), index=None)
        grow(matcher, store, engine.select(rows, *STORED_ROWS), count, matcher.nodes(apart), pairs)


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
