"""A table of texts, and the corpus that it is once its copies are folded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import xxhash

from paraspark.core.errors import UserError
from paraspark.core.options import with_values
from paraspark.core.progress import note
from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import key_of
from paraspark.engine.pairs import ROW
from paraspark.io.columns import USUAL_TEXTS, text_column
from paraspark.io.inputs import Input
from paraspark.io.records import column_key
from paraspark.io.table import Table
from paraspark.io.values import Derived, comparable, id_column, merit_in
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import MAX_CHARACTERS, OK, status_of
from paraspark.tasks.mine.options import MineOptions, MiningOptions

MAX_ROWS = 50_000_000
NO_LABEL = 0
SPARKS_SEED = 42
NUMBERED = {"number": "bigint", "written": "string", "rank": "double", "keys": "array<string>"}
NUMBERED |= {"scope": "bigint", "label": "bigint"}


def hash_of(*texts: str) -> int:
    """Spark's `xxhash64`, by which stores know keys and labels."""
    value = SPARKS_SEED
    for text in texts:
        value = xxhash.xxh64_intdigest(text.encode(), value)
    return value - (value >> 63 << 64)


@dataclass(frozen=True)
class CorpusTable:
    """`column` has the texts, and `ids` the ids."""

    table: Table
    column: str
    ids: str
    merit: Derived | None
    keys: Sequence[Derived]
    label: Derived | None

    @classmethod
    def of(cls, table: Table, asked: MineOptions) -> "CorpusTable":
        _check_size(table)
        columns = asked.columns
        text = text_column(table, columns.text)
        note(f'{table.count:,} texts in "{table.names[text]}"')
        merit = merit_in(table, columns.keep_by, option="--keep-by") if columns.keep_by else None
        return cls(table, text, id_column(table, columns.id), merit, *_marks(table, asked.mining))

    @classmethod
    def against(cls, table: Table, asked: MineOptions) -> "CorpusTable":
        """Unless told otherwise, it uses the names of the input's text and id, where it has
        them."""
        _check_size(table)

        def if_present(name: str | None) -> str | None:
            return name if name and table.find([name]) else None

        text_name = asked.other.against_text or if_present(asked.columns.text)
        id_name = asked.other.against_id or if_present(asked.columns.id)
        text = text_column(table, text_name, option="--against-text")
        note(f'against {table.count:,} texts in "{table.names[text]}", known by {id_name or "row"}')
        ids = id_column(table, id_name, option="--against-id")
        return cls(table, text, ids, None, *_marks(table, asked.mining))

    def numbered(self, start: int = 0) -> Rows:
        """`row`, its `number` from `start`, the text as it was `written`, and its `rank`. Also its
        `keys`, and hashes of those and of its label as `scope` and `label`."""
        text, merit, keys, label = self.column, self.merit, self.keys, self.label

        def read(batch: pd.DataFrame) -> pd.DataFrame:
            values = list(zip(*(key.read(batch) for key in keys), strict=True))
            return batch.assign(
                number=batch["row"] + start,
                written=batch[text],
                rank=(-merit.read(batch).astype(float)).fillna(np.inf) if merit else 0.0,
                keys=values or [()] * len(batch),
                scope=[hash_of(*own) for own in values] or 0,
                label=[hash_of(v) if v else NO_LABEL for v in label.read(batch)]
                if label
                else NO_LABEL,
            )

        used = (column for each in (merit, label, *keys) if each for column in each.columns)
        rows = self.table.texts(*dict.fromkeys([text, *used]))
        return self.table.engine.map(rows, read, ROW | NUMBERED)

    def known(self, corpus: "Corpus") -> Rows:
        """Each row's `number`, `id` and `written` text."""
        engine = self.table.engine
        ids = engine.select(self.table.rows, "row", id=self.ids)
        return engine.select(engine.join(corpus.texts, ids, "row"), "number", "id", "written")


def read_corpus(given: Input, asked: MineOptions) -> CorpusTable:
    columns, mining = asked.columns, asked.mining
    needed = columns.text or "text", columns.id, columns.keep_by, mining.label, *mining.keys
    corpus = CorpusTable.of(given.read(needed, USUAL_TEXTS, lines=True), asked)
    given.record_texts(corpus.table, corpus.column)
    return corpus


def read_against(given: Input, asked: MineOptions) -> CorpusTable:
    columns, other, mining = asked.columns, asked.other, asked.mining
    if (encoding := given.options.encoding) and not other.against_encoding:
        note(f"{given.source.name} is read as {encoding} too. If it differs: --against-encoding.")
    own = {"encoding": other.against_encoding or encoding, "header_row": other.against_header_row}
    given = replace(given, options=with_values(given.options, own))
    needed = other.against_text or columns.text or "text", other.against_id or columns.id
    table = given.read([*needed, mining.label, *mining.keys], USUAL_TEXTS, lines=True)
    corpus = CorpusTable.against(table, asked)
    given.record_texts(table, corpus.column)
    return corpus


def _marks(table: Table, mining: MiningOptions) -> tuple[list[Derived], Derived | None]:
    names = sorted(mining.keys, key=column_key)
    keys = [comparable(table, table.column(name, option="--within")) for name in names]
    label = mining.label and table.column(mining.label, option="--label")
    return keys, comparable(table, label) if label else None


def _check_size(table: Table) -> None:
    if table.count > MAX_ROWS:
        raise UserError(
            f"{table.source} has {table.count:,} rows, and mine takes at most {MAX_ROWS:,}. "
            "Mine it in parts, and match them with --against."
        )


@dataclass(frozen=True)
class Corpus:
    """`texts` is kept. It has each row's `number`, `scope` and `status`; its text as it was
    `written` and as the model reads it, `text`; and a `key` that its copies share. The last three
    are null unless the status is ok. `rows` has all its columns but the texts, in order."""

    texts: Rows
    rows: pd.DataFrame

    @classmethod
    def of(
        cls, engine: Engine, rows: Rows, scorer: Scorer | None, longest: int = MAX_CHARACTERS
    ) -> "Corpus":
        """From rows with a `number`, `rank`, `scope` and `written` text. Without a `scorer`, only
        equal texts are copies."""
        rewrite, identity = (scorer.rewrite, scorer.reading.identity) if scorer else (None, None)

        def folded(batch: pd.DataFrame) -> pd.DataFrame:
            batch = batch.assign(
                status=[status_of(text, longest=longest) for text in batch["written"]]
            )
            usable = batch[batch["status"] == OK]
            texts = usable["written"].map(cache(rewrite or str))
            scoped = map("{} {}".format, usable["scope"], texts.map(cache(identity or str)))
            keys = pd.Series(map(key_of, scoped), usable.index, dtype=object)
            return batch.assign(written=usable["written"], text=texts, key=keys)

        texts = engine.keep(
            engine.assign(rows, folded, status="string", text="string", key="binary")
        )
        held = (name for name in engine.types(texts) if name not in ("written", "text", "keys"))
        return cls(
            texts,
            engine.collect(engine.select(texts, *held)).sort_values("number", ignore_index=True),
        )

    @property
    def statuses(self) -> dict[str, int]:
        return dict(self.rows["status"].value_counts().to_dict())

    @cached_property
    def placed(self) -> pd.DataFrame:
        """The rows that have a text, with that text's `node` and the number where it is `first`."""
        rows = self.rows[self.rows["status"] == OK]
        by_text = rows.assign(key=pd.factorize(rows["key"])[0])
        first = by_text.groupby("key")["number"].transform("min")
        node = (
            by_text.sort_values("rank", kind="stable").groupby("key")["number"].transform("first")
        )
        return rows.assign(first=first, node=node)

    @property
    def distinct(self) -> pd.DataFrame:
        """The strongest row of each text."""
        return self.placed[self.placed["number"] == self.placed["node"]]
