"""Gives new rows their places in a store."""

from dataclasses import replace

import pandas as pd

from paraspark.core.storage import shown
from paraspark.engine.base import Engine
from paraspark.model.scorer import DECIDED
from paraspark.tasks.corpus import Corpus
from paraspark.tasks.mine.grouping import (
    as_copies,
    group,
    led,
    with_copies,
)
from paraspark.tasks.mine.growth import grow
from paraspark.tasks.mine.matching import (
    Matcher,
    Nodes,
    collect_sizes,
)
from paraspark.tasks.mine.store import STORED_PAIRS, STORED_ROWS, Store

OF_THE_TEXT = ("id", "written", "keys", "key", "label")  # The stored columns that the engine has.


def add(matcher: Matcher, fresh: Corpus, store: Store) -> pd.DataFrame:
    """For rows with a `run` and a `label_name`, whose numbers the manifest counts already. Returns
    them with PLACED. One whose translation failed is left out."""
    total = store.manifest.numbers
    engine, stored, copies, new = matcher.engine, None, [], fresh
    if store.manifest.segments:
        stored, copies = _representatives(engine, store), [_copies(matcher, fresh, store)]
        new = Corpus(fresh.texts, fresh.rows[~fresh.rows["number"].isin(copies[0]["number"])])
    edges, nodes = group(matcher, new, total, stored, store.index())
    rows = led(matcher, nodes.rows_of(new), edges, total)
    leaders = nodes.among(rows["node"][rows["number"] == rows["leader"]])
    rows = pd.concat([rows, *copies], ignore_index=True)
    if not len(rows):
        return rows
    with engine.progress.stage("store", shown(store.path)):
        schema = {name: kind for name, kind in STORED_ROWS.items() if name not in OF_THE_TEXT}
        placed = engine.upload(rows, schema)
        placed = engine.join(placed, engine.select(fresh.texts, "number", *OF_THE_TEXT), "number")

        pairs = with_copies(matcher, edges, rows)
        pairs = pairs.rename(columns={"weaker_rank": "turn", "stronger_rank": "choice"})
        for name in ("weaker", "stronger", "first_is_weaker"):
            pairs[name] = pairs[name].astype(object).where(pairs["turn"].notna(), None)
        schema = {name: kind for name, kind in STORED_PAIRS.items() if name not in DECIDED}
        runs = rows.set_index("number")["run"]
        run = pairs["number2"].map(runs).fillna(pairs["number1"].map(runs))
        decided = engine.upload(pairs.assign(run=run), schema | {"pair": "bigint"})
        decided = engine.select(engine.join(decided, matcher.details, "pair"), *STORED_PAIRS)
        grow(matcher, store, engine.select(placed, *STORED_ROWS), len(rows), leaders, decided)
    store.manifest = replace(store.manifest, templates=matcher.templates)
    return rows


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


def read_anew(matcher: Matcher, store: Store) -> None:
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
