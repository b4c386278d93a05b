"""From pairs as they were written to their results, by the shortest way."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from paraspark.core.digests import digest_of_value
from paraspark.core.progress import Progress
from paraspark.engine.base import Engine, Rows, Schema
from paraspark.engine.cache import Step, cached
from paraspark.engine.local import LocalEngine
from paraspark.engine.pairs import ROW, Pairs, clean_pairs, statuses
from paraspark.engine.texts import distinct_texts, on_workers
from paraspark.model.scorer import TYPES, Scorer, typed


def score_pairs(
    engine: Engine, rows: Rows, scorer: Scorer, columns: Sequence[str], count: int
) -> Rows:
    """`row` and these `columns`, for `count` rows with `text1` and `text2` as they were written.
    The scorer has been through `on_workers`."""
    rows = engine.select(rows, "row", "text1", "text2")
    if scorer.key and engine.cache:
        return _through_cache(engine, rows, scorer, columns)
    if scorer.key and 0 < count <= engine.few_pairs:
        return _in_one_go(engine, rows, scorer, columns, count)
    return _step_by_step(engine, rows, scorer, columns, count)


def score_texts(
    engine: Engine,
    scorer: Scorer,
    texts1: Iterable[str | None],
    texts2: Iterable[str | None],
    columns: Sequence[str],
) -> pd.DataFrame:
    """The same for texts that this process holds: a row for each pair, in order."""
    given = pd.DataFrame({"text1": list(texts1), "text2": list(texts2)}, dtype=object)
    rows = engine.upload(given.assign(row=given.index), ROW | dict.fromkeys(given, "string"))
    scored = engine.collect(score_pairs(engine, rows, scorer, columns, len(given)))
    return typed(scored.sort_values("row", ignore_index=True), columns)


def all_on_a_worker(engine: Engine, scorer: Scorer) -> Callable[[], tuple[Engine, Scorer]]:
    """A function by which a task gets an engine of its own, and the whole model."""
    scorer.encoder.require_unchanged()
    scorer, device_for = on_workers(engine, scorer, whole=True), engine.device_for

    def opened() -> tuple[Engine, Scorer]:
        # The stamp is that of the driver's folder.
        encoder = replace(scorer.encoder, device=device_for(scorer.encoder.device), stamp=None)
        here = LocalEngine(
            progress=Progress(announces=False), threads=scorer.threads, find=scorer.find
        )
        return here, replace(scorer, encoder=encoder)

    return opened


def _schema(columns: Sequence[str]) -> Schema:
    return {name: TYPES.get(name, "float") for name in columns}


def _step_by_step(
    engine: Engine, rows: Rows, scorer: Scorer, columns: Sequence[str], count: int
) -> Rows:
    cleaned = clean_pairs(engine, rows, scorer.rewrite)
    pairs = Pairs.of(engine, cleaned, scorer, count).with_verdict(scorer)
    with engine.progress.stage("score"):
        decided = engine.keep(pairs.decide(scorer, [name for name in columns if name != "status"]))
    scored = engine.join(statuses(cleaned, pairs, scorer), decided, "row", "left")
    return engine.select(scored, "row", *columns)


def _in_one_go(
    engine: Engine, rows: Rows, scorer: Scorer, columns: Sequence[str], count: int
) -> Rows:
    opened, schema = all_on_a_worker(engine, scorer), ROW | dict(_schema(columns))

    def scored(batch: pd.DataFrame) -> pd.DataFrame:
        here, whole = opened()
        results = score_texts(here, whole, batch["text1"], batch["text2"], columns)
        counts = pd.Series([json.dumps(here.counts)])  # In the first row alone.
        return results.assign(row=batch["row"].to_numpy(), counts=counts)

    with engine.progress.stage("score"):
        found = engine.map_few(rows, scored, schema | {"counts": "string"}, count)
    for counts in found["counts"].dropna():
        engine.counts.update(json.loads(counts))
    return engine.upload(found, schema)


def _through_cache(engine: Engine, rows: Rows, scorer: Scorer, columns: Sequence[str]) -> Rows:
    """A pair that is there is not even cleaned again. For the others, each step has its cache."""

    def named(batch: pd.DataFrame) -> pd.DataFrame:
        texts = zip(batch["text1"], batch["text2"], strict=True)
        return batch.assign(text=list(map(digest_of_value, texts)))

    names = engine.keep(engine.map(rows, named, ROW | {"text": "string"}))

    def compute(chunk: Rows) -> Rows:
        firsts = engine.join(chunk, engine.group(names, "text", row="min"), "text")
        new = engine.keep(engine.join(firsts, rows, "row"))
        pairs = engine.select(new, "row", "text1", "text2")
        scored = _step_by_step(engine, pairs, scorer, columns, engine.count(new))
        return engine.join(scored, engine.select(new, "row", "key"), "row")

    maker = digest_of_value([scorer.key, columns])[:32]
    step = Step("results", maker, _schema(columns), compute, chunk=sys.maxsize)
    results = cached(engine, distinct_texts(engine, names, "text"), step)
    engine.counts.update(cached_pairs=results.texts - results.computed)
    engine.counts.update({"doubted_pairs": 0, "judged_pairs": 0} if scorer.network else {})
    engine.counts.update({"reread_pairs": 0} if scorer.second_network else {})
    return engine.select(engine.join(names, results.rows, "text"), "row", *columns)
