"""A table of texts, and the corpus that it is once its copies are folded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import xxhash

from paraspark.core.errors import UserError, listed
from paraspark.core.options import with_values
from paraspark.core.progress import note
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import key_of
from paraspark.engine.pairs import ROW
from paraspark.io.inputs import Input
from paraspark.io.records import column_key
from paraspark.io.row_text import (
    CHAT,
    PROMPT,
    USUAL_NAMES,
    TextColumn,
    has_columns,
    left_out,
    named_columns,
    names_in,
    shown_names,
    single_column,
    usual_columns,
)
from paraspark.io.table import Table
from paraspark.io.values import Derived, comparable, derived_rows, id_column, merit_in
from paraspark.model.fields import BREAK, NEXT, has_unread, joined, outline, readable, texts_of
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import EMPTY, MAX_CHARACTERS, OK, TOO_LONG
from paraspark.tasks.mine.options import MineOptions, MiningOptions
from paraspark.tasks.mine.store import Store

MAX_ROWS = 50_000_000
NO_LABEL = 0
SPARKS_SEED = 42
NUMBERED = {"number": "bigint", "written": "string", "rank": "double", "keys": "array<string>"}
NUMBERED |= {"scope": "bigint", "label": "bigint", "too_long": "boolean"}


def hash_of(*texts: str) -> int:
    """Spark's `xxhash64`, by which stores know keys and labels."""
    value = SPARKS_SEED
    for text in texts:
        value = xxhash.xxh64_intdigest(text.encode(), value)
    return value - (value >> 63 << 64)


@dataclass(frozen=True)
class CorpusTable:
    """`columns` have the texts, and `ids` the ids. If it is `flat`, a row's fields are one text."""

    table: Table
    columns: Sequence[TextColumn]
    ids: str
    merit: Derived | None
    keys: Sequence[Derived]
    label: Derived | None
    flat: bool = False

    @classmethod
    def of(cls, table: Table, asked: MineOptions, store: Store | None = None) -> "CorpusTable":
        _check_size(table)
        given, mining = asked.columns, asked.mining
        others = list(filter(None, [given.id, given.keep_by, mining.label, *mining.keys]))
        taken = [column for name in others if (column := table.find([name]))]
        columns = _text_columns(table, given.text, taken, store)
        note(f"{table.count:,} texts in {shown_names(columns)}")
        if store and not given.text and (unread := set(left_out(table, columns)) - set(others)):
            table.engine.progress.warn(
                f"The store was made without {listed(sorted(unread))}, so rows that differ only "
                "there are duplicates. To compare all of their text, start another store."
            )
        if mining.keep and not given.id and table.find(["id"]):
            table.engine.progress.warn(
                "--keep has rows' places from 0, as the report saves them. If it has values of the "
                "input's column id, add --id id."
            )
        merit = merit_in(table, given.keep_by, option="--keep-by") if given.keep_by else None
        return cls(table, columns, id_column(table, given.id), merit, *_marks(table, mining))

    @classmethod
    def against(cls, table: Table, asked: MineOptions, given: "CorpusTable") -> "CorpusTable":
        """Unless told otherwise, it uses the names of the input's text and id, where it has
        them."""
        _check_size(table)
        option, own_id = "--against-text", asked.columns.id
        if names := asked.other.against_text or (has_columns(table, given.names) and given.names):
            columns = named_columns(table, names, option)
        else:
            columns = usual_columns(table, option)
        id_name = asked.other.against_id or (own_id if own_id and table.find([own_id]) else None)
        known_by = id_name or "row"
        note(f"against {table.count:,} texts in {shown_names(columns)}, known by {known_by}")
        ids = id_column(table, id_name, option="--against-id")
        return cls(table, columns, ids, None, *_marks(table, asked.mining))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.columns]

    @property
    def shape(self) -> list[bool]:
        """Rows of two corpora can be compared field by field if this is the same."""
        return [each.kind in (CHAT, PROMPT) for each in self.columns]

    def numbered(self, start: int = 0, longest: int = MAX_CHARACTERS) -> Rows:
        """`row`, its `number` from `start`, its fields as they were `written`, whether one is
        `too_long` to read, and its `rank`. Also its `keys`. Rows can match only within a `scope`,
        which is a hash, as `label` is."""
        columns, merit, keys, label = self.columns, self.merit, self.keys, self.label
        flat = self.flat

        def written(*cells: str | None) -> str:
            fields = [f for own, cell in zip(columns, cells, strict=True) for f in own.fields(cell)]
            return joined([readable(BREAK.join(fields))] if flat else fields, longest)

        def read(batch: pd.DataFrame) -> pd.DataFrame:
            values = list(zip(*(key.read(batch) for key in keys), strict=True)) or [()] * len(batch)
            texts = list(map(written, *(batch[each.column] for each in columns)))
            scopes = ((*own, *outline(text)) for own, text in zip(values, texts, strict=True))
            labels = [hash_of(v) if v else NO_LABEL for v in label.read(batch)] if label else None
            return batch.assign(
                number=batch["row"] + start,
                written=texts,
                too_long=list(map(has_unread, texts)),
                rank=(-merit.read(batch).astype(float)).fillna(np.inf) if merit else 0.0,
                keys=values,
                scope=[hash_of(*own) if own else 0 for own in scopes],
                label=labels or NO_LABEL,
            )

        used = (column for each in (merit, label, *keys) if each for column in each.columns)
        rows = self.table.texts(*dict.fromkeys([*(each.column for each in columns), *used]))
        return self.table.engine.map(rows, read, ROW | NUMBERED)

    def known(self, corpus: "Corpus") -> Rows:
        """Each row's `number`, `id` and `written` text."""
        engine = self.table.engine
        ids = engine.select(self.table.rows, "row", id=self.ids)
        return engine.select(engine.join(corpus.texts, ids, "row"), "number", "id", "written")

    def ids_as_text(self) -> Rows:
        """`row` and `id`, as a store and `--keep` know it."""
        table, engine = self.table, self.table.engine
        ids = engine.select(table.rows, "row", id=self.ids)
        if self.ids == "row":
            return engine.cast(ids, id="string")
        if table.kind_of(self.ids) != "binary":
            return derived_rows(table, {"id": comparable(table, self.ids)}, {"id": "string"})
        return engine.assign(
            ids, lambda b: b.assign(id=b["id"].map(bytes.hex).str.upper()), id="string"
        )


def _text_columns(
    table: Table, given: str | None, taken: Sequence[str], store: Store | None
) -> list[TextColumn]:
    """A store's columns may come under other names, but never in the place of others."""
    stored = store.manifest.columns if store else ()
    if store and store.manifest.generation and not stored:  # Before format 3 there was only one.
        return [single_column(table, given, "--text")]
    is_there = bool(stored) and has_columns(table, stored)
    if names := given or (is_there and stored):
        columns = named_columns(table, names, "--text")
    else:
        columns = usual_columns(table, "--text", taken)
    if not (store and stored and table.count):
        return columns
    own = named_columns(table, stored, "--text") if is_there else columns
    if len(columns) != len(stored) or set(own) != set(columns):
        raise UserError(
            f"The store {shown(store.path)} compares {listed(stored)}, and {table.source} would be "
            f"compared by {shown_names(columns)}. Name the same columns with --text, or start "
            "another store."
        )
    return own


def read_corpus(given: Input, asked: MineOptions, store: Store | None = None) -> CorpusTable:
    columns, mining = asked.columns, asked.mining
    needed = *names_in(columns.text), columns.id, columns.keep_by, mining.label, *mining.keys
    corpus = CorpusTable.of(given.read(needed, USUAL_NAMES, whole_rows=True), asked, store)
    given.record_texts(*corpus.names)
    return corpus


def read_against(given: Input, asked: MineOptions, first: CorpusTable) -> CorpusTable:
    columns, other, mining = asked.columns, asked.other, asked.mining
    if (encoding := given.options.encoding) and not other.against_encoding:
        note(f"{given.source.name} is read as {encoding} too. If it differs: --against-encoding.")
    own = {"encoding": other.against_encoding or encoding, "header_row": other.against_header_row}
    given = replace(given, options=with_values(given.options, own))
    needed = *names_in(other.against_text or columns.text), other.against_id or columns.id
    table = given.read([*needed, mining.label, *mining.keys], USUAL_NAMES, whole_rows=True)
    corpus = CorpusTable.against(table, asked, first)
    given.record_texts(*corpus.names)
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
    def of(cls, engine: Engine, rows: Rows, scorer: Scorer | None) -> "Corpus":
        """From rows with a `number`, `rank`, `scope` and `written` text.
        Without a `scorer`, only equal texts are copies."""
        rewrite, identity = (scorer.rewrite, scorer.reading.identity) if scorer else (None, None)

        def folded(batch: pd.DataFrame) -> pd.DataFrame:
            fields = batch["written"].map(texts_of)
            is_usable = fields.map(bool) | batch["written"].map(has_unread)
            clean, fold = cache(rewrite or str), cache(identity or str)
            # What is too long to read can still have copies.
            cleaned = [list(map(clean, own or [TOO_LONG])) for own in fields[is_usable]]
            usable = batch[is_usable].assign(text=list(map(NEXT.join, cleaned)))
            folds = (NEXT.join(map(fold, own)) for own in cleaned)
            scoped = map("{} {}".format, usable["scope"], folds)
            keys = pd.Series(map(key_of, scoped), usable.index, dtype=object)
            batch = batch.assign(status=np.where(is_usable, OK, EMPTY), key=keys)
            return batch.assign(written=usable["written"], text=usable["text"])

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
