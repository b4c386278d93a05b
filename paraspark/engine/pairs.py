"""The decide step: the network reads each distinct pair once, and the model decides each row."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import pandas as pd

from paraspark.engine.base import BatchFunction, Engine, Rows, Schema
from paraspark.engine.cache import Step, cached
from paraspark.engine.pace import Pace
from paraspark.engine.search.centres import Integers
from paraspark.engine.texts import describe, distinct_texts
from paraspark.model.network.files import NetworkFiles
from paraspark.model.network.runtime import load_network
from paraspark.model.packing import cosines, unpack
from paraspark.model.scorer import TYPES, Rewrite, Scorer, typed
from paraspark.model.text.status import OK, TRANSLATION_FAILED, status_of

CHUNK_PER_CORE = 400
MOST_CHUNKS = 100
ROW = {"row": "bigint"}
VERDICT = {"verdict": "binary"}


@dataclass(frozen=True)
class Pairs:
    """About `count` pairs. `rows` has `row`, and names each one's two `texts` by `{on}1` and
    `{on}2`. Those have a `text`, and what `describe` adds."""

    engine: Engine
    rows: Rows
    texts: Rows
    count: int
    on: str = "text"

    @classmethod
    def of(cls, engine: Engine, cleaned: Rows, scorer: Scorer, count: int) -> "Pairs":
        """Those of `clean_pairs` that can be scored, encoded."""
        rows = engine.select(engine.where(cleaned, "status", [OK]), "row", "text1", "text2")
        texts = describe(engine, distinct_texts(engine, rows, "text1", "text2"), scorer)
        return cls(engine, rows, texts, count)

    def map(self, function: BatchFunction, schema: Schema) -> Rows:
        return self.engine.map_pairs(self.rows, self.texts, self.on, function, schema, self.count)

    def among(self, rows: Integers) -> "Pairs":
        return replace(self, rows=self.engine.where(self.rows, "row", rows), count=len(rows))

    def similarities(self) -> Rows:
        """`row`, and the cosine of its vectors as `similarity`."""

        def measured(batch: pd.DataFrame) -> pd.DataFrame:
            return batch.assign(similarity=cosines(*(unpack(batch[f"vector{n}"]) for n in "12")))

        return self.map(measured, ROW | {"similarity": "double"})

    def with_verdict(self, scorer: Scorer, wanted: BatchFunction | None = None) -> "Pairs":
        """Add `verdict`, the outputs of the scorer's network if it has one. It is null where the
        scorer, or else `wanted`, gives a pair no `network_input`."""
        engine, network = self.engine, scorer.network
        if not network:
            return self
        inputs = wanted or partial(scorer.decide, columns=["network_input"])

        def asked(batch: pd.DataFrame) -> pd.DataFrame:
            return batch[["row"]].assign(text=inputs(batch)["network_input"]).dropna()

        with engine.progress.stage(
            "ask the judge", f"{scorer.name or network.name}, {scorer.effort}"
        ):
            rows = engine.keep(self.map(asked, ROW | {"text": "string"}))
            chunk = max(
                CHUNK_PER_CORE * engine.possible_cores * engine.threads,
                math.ceil(engine.count(rows) / MOST_CHUNKS),
            )
            run, watch = partial(_run_network, engine, network), partial(_pace, engine)
            step = Step("verdicts", network.key, VERDICT, run, chunk, CHUNK_PER_CORE, watch)
            results = cached(engine, distinct_texts(engine, rows, "text"), step)
        engine.counts.update(doubted_pairs=results.texts, judged_pairs=results.computed)
        verdicts = engine.select(engine.join(rows, results.rows, "text"), "row", "verdict")
        return replace(self, rows=engine.join(self.rows, verdicts, "row", "left"))

    def decide(self, scorer: Scorer, columns: Sequence[str]) -> Rows:
        """`row` and these `columns`, for pairs that have been through `with_verdict`."""
        return self.map(
            lambda batch: scorer.decide(batch, columns).assign(row=batch["row"]),
            ROW | {name: TYPES.get(name, "float") for name in columns},
        )


def _run_network(engine: Engine, network: NetworkFiles, chunk: Rows) -> Rows:
    find, threads = engine.ship({network.folder: network.key}), engine.threads

    def read(batch: pd.DataFrame) -> pd.DataFrame:
        runtime = load_network(find(network.folder))
        return batch.assign(verdict=runtime.verdicts(batch["text"], threads=threads))

    return engine.assign(chunk, read, **VERDICT)


def _pace(engine: Engine, texts: Rows) -> Pace:
    def sizes(batch: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"pairs": [len(batch)], "size": [batch["text"].str.len().sum()]})

    # A row for each batch.
    total = engine.collect(engine.map(texts, sizes, {"pairs": "bigint", "size": "bigint"})).sum()
    return Pace(total["pairs"], total["size"], engine.cores * engine.threads)


def clean_pairs(engine: Engine, rows: Rows, rewrite: Rewrite | None) -> Rows:
    """Add `status`. `text1` and `text2` become what the model is handed, or null unless it is
    ok."""

    def cleaned(batch: pd.DataFrame) -> pd.DataFrame:
        batch = batch.assign(status=list(map(status_of, batch["text1"], batch["text2"])))
        usable, once = batch[batch["status"] == OK], cache(rewrite or str)
        return batch.assign(text1=usable["text1"].map(once), text2=usable["text2"].map(once))

    return engine.keep(engine.assign(rows, cleaned, status="string"))


def statuses(cleaned: Rows, pairs: Pairs, scorer: Scorer) -> Rows:
    """`row` and `status` for all of `clean_pairs`, now that the `pairs` have been described."""
    engine, rows = pairs.engine, pairs.engine.select(cleaned, "row", "status")
    if not scorer.text_analysis:
        return rows
    described = pairs.map(lambda batch: batch.assign(whole=True), ROW | {"whole": "boolean"})

    def updated(batch: pd.DataFrame) -> pd.DataFrame:
        failed = (batch["status"] == OK) & batch["whole"].isna()
        return batch.assign(status=batch["status"].mask(failed, TRANSLATION_FAILED))

    return engine.map(engine.join(rows, described, "row", "left"), updated, engine.types(rows))


def score_pairs(
    engine: Engine, rows: Rows, scorer: Scorer, columns: Sequence[str], count: int
) -> Rows:
    """`row` and these `columns`, for `count` rows with `text1` and `text2` as they were written.
    The scorer has been through `on_workers`."""
    cleaned = clean_pairs(engine, engine.select(rows, "row", "text1", "text2"), scorer.rewrite)
    pairs = Pairs.of(engine, cleaned, scorer, count).with_verdict(scorer)
    with engine.progress.stage("score"):
        decided = engine.keep(pairs.decide(scorer, [name for name in columns if name != "status"]))
    scored = engine.join(statuses(cleaned, pairs, scorer), decided, "row", "left")
    return engine.select(scored, "row", *columns)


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
