"""From findings, which are numbers, to mine's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from paraspark.engine.base import Engine, Rows, Schema
from paraspark.engine.pairs import ROW
from paraspark.io.subsets import ADDED
from paraspark.model.fields import readable
from paraspark.model.scorer import EXPLANATION
from paraspark.model.text.status import OK, TOO_LONG, TRANSLATION_FAILED
from paraspark.tasks.corpus import Corpus, CorpusTable
from paraspark.tasks.mine.grouping import Findings
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.passages import OFFSETS

PAIR_COLUMNS = (
    *("id1", "id2", "text1", "text2", "similarity"),
    *("probability", "is_paraphrase", "relation", "decided_by"),
)
GROUP_COLUMNS = {"is_representative": "boolean", "status": "string", "group_size": "bigint"}
GROUP_COLUMNS |= {"truncated": "boolean", "similarity": "double", "probability": "double"}
LONGEST_CELL = 32_000  # Excel's hold little more.


@dataclass(frozen=True)
class Mining:
    """`pairs` and `groups` have `row`, and their `…_columns`. `removed` has `row` and `ADDED`."""

    pairs: Rows
    pair_columns: tuple[str, ...]
    groups: Rows
    group_columns: tuple[str, ...]
    removed: Rows
    found: Findings
    search: dict[str, Any]


@dataclass(frozen=True)
class Results:
    given: CorpusTable
    corpus: Corpus
    asked: MineOptions

    @property
    def _engine(self) -> Engine:
        return self.given.table.engine

    def of(self, found: Findings, search: dict[str, Any], threshold: float | None) -> Mining:
        """With a `threshold`, it is not the one at which the pairs were decided."""
        mining, by = self.asked.mining, [n for n in ("at1", "at2") if n in found.pairs]
        ordered = found.pairs.sort_values(["number1", "number2", *by], ignore_index=True)
        found = replace(found, pairs=ordered)
        offsets, explained = OFFSETS if mining.passages else (), EXPLANATION * mining.explain
        pair_columns = *PAIR_COLUMNS, *offsets, *explained, "request_probability"
        schema = GROUP_COLUMNS | ({"matched_share": "double"} if mining.passages else {})
        pairs, groups = self._pairs(found, [*by, *offsets], threshold), self._groups(found, schema)
        columns = "representative", *schema
        return Mining(pairs, pair_columns, groups, columns, self._removed(found), found, search)

    def _pairs(self, found: Findings, more: Sequence[str], threshold: float | None) -> Rows:
        """With their rows' ids, and those rows' texts or passages."""

        def finished(batch: pd.DataFrame) -> pd.DataFrame:
            batch = batch.assign(**{name: batch[name].map(readable) for name in ("text1", "text2")})
            if threshold is None:
                return batch
            # How two texts differ was worked out only for a no.
            relation = batch["relation"].where(batch["relation"] != "same", None)
            yes = batch["is_match"]
            return batch.assign(is_paraphrase=yes, relation=relation.mask(yes, "same"))

        schema = dict.fromkeys(("row", "number1", "number2", "pair", *more), "bigint")
        schema |= {"similarity": "double", "is_match": "boolean"}
        engine = self._engine
        pairs = engine.upload(found.pairs.assign(row=found.pairs.index), schema)
        pairs = engine.join(pairs, found.details, "pair")
        for side, known in (("1", found.first), ("2", found.second)):
            named = {f"number{side}": "number", f"id{side}": "id"}
            if more:
                passages = {f"at{side}": "number", f"text{side}": "written"}
                pairs = engine.join(pairs, engine.select(found.sentences, **passages), f"at{side}")
            else:
                named[f"text{side}"] = "written"
            pairs = engine.join(pairs, engine.select(known, **named), f"number{side}")
        return engine.keep(engine.assign(pairs, finished))

    def _groups(self, found: Findings, schema: Schema) -> Rows:
        """A row that could not be read represents itself."""
        engine, given, rows = self._engine, self.given, self.corpus.rows
        placed = found.placed.drop(columns="status", errors="ignore")
        placed = placed.assign(is_representative=placed["leader"] == placed["number"], status=OK)
        is_unread = placed["row"].isin(rows["row"][rows["too_long"]]) & (placed["group_size"] == 1)
        rest = rows[~rows["row"].isin(placed["row"])][["row", "status"]]
        rest = rest.replace({"status": {OK: TRANSLATION_FAILED}})
        rest = pd.concat([rest, placed[is_unread][["row"]].assign(status=TOO_LONG)])
        placed, rest = placed[~is_unread], rest.assign(is_representative=True, group_size=1)
        if self.asked.other.against:  # Only the other corpus's rows are among the leaders.
            rest = pd.concat([placed[placed["is_representative"]], rest])
            placed = placed[~placed["is_representative"]]
        leaders = engine.select(found.second, leader="number", representative="id")
        own = engine.select(given.table.rows, "row", representative=given.ids)
        if engine.types(leaders)["representative"] != engine.types(own)["representative"]:
            leaders, own = (engine.cast(ids, representative="string") for ids in (leaders, own))
        led = engine.join(
            engine.upload(placed, {**ROW, **schema, "leader": "bigint"}), leaders, "leader"
        )
        alone = engine.join(engine.upload(rest, {**ROW, **schema}), own, "row")
        return engine.concat(alone, engine.select(led, *engine.types(alone)))

    def _removed(self, found: Findings) -> Rows:
        def shortened(batch: pd.DataFrame) -> pd.DataFrame:
            texts = batch["duplicate_text"].map(readable)
            return batch.assign(duplicate_text=texts.str[:LONGEST_CELL])

        engine, schema = self._engine, ROW | {"leader": "bigint", "probability": "double"}
        rows = engine.upload(found.placed.query("number != leader"), schema)
        named = {"leader": "number", "duplicate_of": "id", "duplicate_text": "written"}
        rows = engine.join(rows, engine.select(found.second, **named), "leader")
        return engine.assign(engine.select(rows, "row", *ADDED), shortened)
