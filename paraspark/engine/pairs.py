"""The decide step: the network reads each distinct pair once, and the model decides each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import pandas as pd

from paraspark.engine.base import BatchFunction, Engine, Rows, Schema
from paraspark.engine.cache import Step, cached
from paraspark.engine.pace import Pace
from paraspark.engine.search.centres import Integers
from paraspark.engine.texts import describe, distinct_texts
from paraspark.model.network.files import NetworkFiles
from paraspark.model.packing import cosines, unpack
from paraspark.model.scorer import TYPES, Rewrite, Scorer
from paraspark.model.text.status import OK, TRANSLATION_FAILED, status_of

CHUNK_PER_CORE = 400
MOST_CHUNKS = 100
SMALL_SHARE = 0.2  # Of the large network's time.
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

    def with_verdict(self, scorer: Scorer) -> "Pairs":
        """Add the outputs of each of the scorer's networks. They are null where the scorer gives
        a pair no `network_input`."""
        pairs = self
        for column, network in scorer.networks.items():
            pairs = pairs._read_by(network, scorer, column)
        return pairs

    def _read_by(self, network: NetworkFiles, scorer: Scorer, column: str) -> "Pairs":
        engine, is_first = self.engine, network is scorer.network

        def asked(batch: pd.DataFrame) -> pd.DataFrame:
            inputs = scorer.decide(batch, ["network_input"])["network_input"]
            return batch[["row"]].assign(text=inputs).dropna()

        stage = "read pairs" if is_first else "reread doubtful pairs"
        with engine.progress.stage(stage, f"{scorer.name or network.name}, {scorer.effort}"):
            rows = engine.keep(self.map(asked, ROW | {"text": "string"}))
            per_core = round(CHUNK_PER_CORE / _share(network))
            chunk = per_core * engine.possible_cores * engine.threads
            chunk = max(chunk, math.ceil(self.count / MOST_CHUNKS))
            run, watch = partial(_run_network, engine, network), partial(_pace, engine, network)
            step = Step("verdicts", network.key, VERDICT, run, chunk, per_core, watch)
            results = cached(engine, distinct_texts(engine, rows, "text"), step)
        counts = {"doubted_pairs": results.texts, "judged_pairs": results.computed}
        engine.counts.update(counts if is_first else {"reread_pairs": results.computed})
        verdicts = engine.join(rows, results.rows, "text")
        verdicts = engine.select(verdicts, "row", **{column: "verdict"})
        return replace(self, rows=engine.join(self.rows, verdicts, "row", "left"))

    def decide(self, scorer: Scorer, columns: Sequence[str]) -> Rows:
        """`row` and these `columns`, for pairs that have been through `with_verdict`."""
        return self.map(
            lambda batch: scorer.decide(batch, columns).assign(row=batch["row"]),
            ROW | {name: TYPES.get(name, "float") for name in columns},
        )


def _run_network(engine: Engine, network: NetworkFiles, chunk: Rows) -> Rows:
    find, threads = engine.ship({network.folder: network.folder.name}), engine.threads

    def read(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(verdict=network.load(find).verdicts(batch["text"], threads=threads))

    return engine.assign(chunk, read, **VERDICT)


def _pace(engine: Engine, network: NetworkFiles, texts: Rows) -> Pace:
    def sizes(batch: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"pairs": [len(batch)], "size": [batch["text"].str.len().sum()]})

    # A row for each batch.
    total = engine.collect(engine.map(texts, sizes, {"pairs": "bigint", "size": "bigint"})).sum()
    return Pace(total["pairs"], total["size"] * _share(network), engine.cores * engine.threads)


def _share(network: NetworkFiles) -> float:
    return SMALL_SHARE if network == network.small else 1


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
