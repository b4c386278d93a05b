"""A user's table in an engine, with its columns under names that are safe to use there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from paraspark.engine.base import Engine, Rows
from paraspark.io.columns import ADDED, Header, Traits
from paraspark.io.json_output import plain_values, to_json
from paraspark.io.records import Layout
from paraspark.io.sources import Partition, Source
from paraspark.io.staging import Originals

NESTED = ("array", "map", "struct")
SAMPLED_ROWS = 200
SAMPLED_CHARACTERS = 200


@dataclass(frozen=True)
class Table(Header):
    """`rows` has `row` and the input's columns as `c1`, `c2`… Of those in `originals`, it has
    only a stand-in."""

    engine: Engine
    rows: Rows
    count: int
    rejected: int = 0
    originals: Originals | None = None
    read_from: tuple[Source, Layout] | None = None

    def kind_of(self, column: str) -> str:
        return self.engine.types(self.rows)[column]

    def texts(self, *columns: str, **renamed: str) -> Rows:
        """`row`, and these columns as text."""
        for column in (*columns, *renamed.values()):
            if (kind := self.kind_of(column)).startswith(NESTED):
                raise self.nested(
                    column, "nested values" if self.traits_of(column).fields else kind
                )
        chosen = self.engine.select(self.rows, "row", *columns, **renamed)
        raw = [name for name, kind in self.engine.types(chosen).items() if kind == "binary"]
        if raw:  # A cast would make two different ids or keys the same.
            spelled = partial(_spelled, raw)
            chosen = self.engine.assign(chosen, spelled, **dict.fromkeys(raw, "string"))
        return self.engine.cast(chosen, **dict.fromkeys((*columns, *renamed), "string"))

    def as_text(self, column: str, *, option: str) -> str:
        """Older Parquet writers don't mark text as such, so in a file bytes may be UTF-8."""
        column, engine = super().as_text(column, option=option), self.engine
        if self.kind_of(column) == "binary":
            rows = engine.select(self.rows, "row", raw=column)
            if not self.read_from or engine.count(engine.map(rows, _not_utf8, {"row": "bigint"})):
                raise self.not_text(column)
        return column

    def with_json(self) -> Rows:
        """The `rows`, with JSON in the place of a nested value's stand-in. For a small table."""
        engine, originals = self.engine, self.originals
        nested = (
            [c for c in originals.schema.names if self.kind_of(c).startswith(NESTED)]
            if originals
            else []
        )
        if not (originals and nested):
            return self.rows
        values = originals.taker(engine.storage)(pa.array(np.arange(self.count)))
        plain = {c: plain_values(values[c].combine_chunks()) for c in nested}
        texts = pd.DataFrame(
            {c: [v if v is None else to_json(v) for v in own] for c, own in plain.items()}
        )
        uploaded = engine.upload(
            texts.assign(row=texts.index), {"row": "bigint"} | dict.fromkeys(nested, "string")
        )
        others = (name for name in engine.types(self.rows) if name not in nested)
        return engine.join(engine.select(self.rows, *others), uploaded, "row")

    def head(self, *columns: str, rows: int = SAMPLED_ROWS) -> pd.DataFrame:
        return self.engine.collect(self.texts(*columns), rows)

    def first_values(self) -> dict[str, list[str]]:
        texts = [
            column for column, kind in self.engine.types(self.rows).items() if kind == "string"
        ]
        head = self.head(*texts)
        return {
            column: [text[:SAMPLED_CHARACTERS] for text in head[column] if text] for column in texts
        }

    def with_partitions(self, partitions: Sequence[Partition]) -> "Table":
        """They replace `file`, the number of each row's file. A column that every file has wins."""
        taken = {name.casefold(): self.traits_of(c).lacking for c, name in self.names.items()}
        new = [
            replace(each, name=f"{each.name}_folder") if each.name.casefold() in taken else each
            for each in partitions
            if taken.get(each.name.casefold(), True)
        ]
        last = max(int(column[1:]) for column in self.names)
        added = {f"c{number}": each for number, each in enumerate(new, last + 1)}
        engine, rows = self.engine, self.rows
        if added:
            files = pd.DataFrame({c: each.values for c, each in added.items()}, dtype=object)
            schema = {"file": "bigint", **dict.fromkeys(added, "string")}
            values = engine.upload(files.assign(file=files.index), schema)
            values = engine.cast(values, **{c: each.kind for c, each in added.items()})
            rows = engine.join(rows, values, "file")
        return replace(
            self,
            names=self.names | {column: each.name for column, each in added.items()},
            rows=engine.select(rows, "row", *self.names, *added),
            traits={**self.traits, **dict.fromkeys(added, Traits(ADDED))},
        )


def _spelled(columns: Sequence[str], batch: pd.DataFrame) -> pd.DataFrame:
    decode = partial(bytes.decode, errors="backslashreplace")
    return batch.assign(**{name: batch[name].map(decode, na_action="ignore") for name in columns})


def _not_utf8(batch: pd.DataFrame) -> pd.DataFrame:
    return batch[
        [bool(raw) and raw.decode(errors="ignore").encode() != raw for raw in batch["raw"]]
    ]
