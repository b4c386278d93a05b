"""A table of texts, and the corpus that it is once its copies are folded."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import ArrayLike

from paraspark.core.errors import UserError
from paraspark.core.options import with_values
from paraspark.core.progress import note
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
    named_columns,
    names_in,
    shown_names,
    usual_columns,
    without_answers,
)
from paraspark.io.table import Table
from paraspark.io.values import Derived, comparable, derived_rows, id_column
from paraspark.model.fields import (
    BREAK,
    NEXT,
    asked_in,
    has_unread,
    joined,
    outline,
    prose,
    texts_of,
)
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import EMPTY, MAX_CHARACTERS, OK, TOO_LONG
from paraspark.tasks.job import Run
from paraspark.tasks.options import (
    AgainstOptions,
    CorpusOptions,
    KeyOptions,
    TextColumns,
    TwoCorporaOptions,
)

MAX_ROWS = 50_000_000
NO_LABEL = 0
SPARKS_SEED = 42
NUMBERED = {"number": "bigint", "written": "string", "rank": "double", "keys": "array<string>"}
NUMBERED |= {"scope": "bigint", "label": "bigint", "too_long": "boolean"}


def first_of_each(rows: pd.DataFrame, of: list[str], *order: str, count: int = 1) -> pd.DataFrame:
    """The first `count` rows for each value of the columns `of`. "-x" puts the highest x first."""
    by, rising = [name.lstrip("-") for name in order], [name[0] != "-" for name in order]
    return rows.sort_values(by, ascending=rising).groupby(of).head(count)


def scope_of(keys: Sequence[str], written: str) -> int:
    """Rows can match only within one. A row whose key is unknown has one of its own."""
    if not all(map(str.strip, keys)):
        return hash_of(uuid.uuid4().hex)
    shared = *keys, *outline(written)
    return hash_of(*shared) if shared else 0


def hash_of(*texts: str) -> int:
    """Spark's `xxhash64`, by which stores know keys and labels."""
    value = SPARKS_SEED
    for text in texts:
        value = xxhash.xxh64_intdigest(text.encode(), value)
    return value - (value >> 63 << 64)


@dataclass(frozen=True)
class CorpusTable:
    """`columns` have the texts, and `ids` the ids. With `flat`, a row's fields are one text.
    `ranks` has each `row`'s `rank`, where the earliest is not the one to keep."""

    table: Table
    columns: Sequence[TextColumn]
    ids: str
    keys: Sequence[Derived]
    label: Derived | None
    ranks: Rows = None
    flat: Callable[[str], str] | None = None

    @classmethod
    def of(
        cls, table: Table, columns: Sequence[TextColumn], ids: str, marks: KeyOptions
    ) -> "CorpusTable":
        names = sorted(marks.keys, key=column_key)
        keys = [comparable(table, table.column(name, option="--within")) for name in names]
        label = marks.label and table.column(marks.label, option="--label")
        return cls(table, columns, ids, keys, comparable(table, label) if label else None)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.columns]

    @property
    def shape(self) -> list[bool]:
        """Rows of two corpora can be compared field by field if this is the same."""
        return [each.kind in (CHAT, PROMPT) for each in self.columns]

    def numbered(self, start: int = 0, longest: int | None = MAX_CHARACTERS) -> Rows:
        """`row`, its `number` from `start`, its fields as they were `written`, whether one is
        `too_long` to read, and its `rank`. Also its `keys`. Rows can match only within a `scope`,
        which is a hash, as `label` is."""
        columns, keys, label, flat = self.columns, self.keys, self.label, self.flat

        def written(*cells: str | None) -> str:
            fields = [f for own, cell in zip(columns, cells, strict=True) for f in own.fields(cell)]
            fields = [flat(BREAK.join(fields))] if flat else fields
            return joined(fields, longest) if longest else BREAK.join(fields)

        def read(batch: pd.DataFrame) -> pd.DataFrame:
            values = list(zip(*(key.read(batch) for key in keys), strict=True)) or [()] * len(batch)
            texts = list(map(written, *(batch[each.column] for each in columns)))
            labels = [hash_of(v) if v else NO_LABEL for v in label.read(batch)] if label else None
            return batch.assign(
                number=batch["row"] + start,
                written=texts,
                too_long=list(map(has_unread, texts)),
                rank=batch.get("rank", 0.0),
                keys=values,
                scope=list(map(scope_of, values, texts)),
                label=labels or NO_LABEL,
            )

        used = (column for each in (label, *keys) if each for column in each.columns)
        rows = self.table.texts(*dict.fromkeys([*(each.column for each in columns), *used]))
        if self.ranks is not None:
            rows = self.table.engine.join(rows, self.ranks, "row")
        return self.table.engine.map(rows, read, ROW | NUMBERED)

    def known(self, corpus: "Corpus") -> Rows:
        """Each row's `number`, `id` and `written` text."""
        engine = self.table.engine
        ids = engine.select(self.table.rows, "row", id=self.ids)
        return engine.select(engine.join(corpus.texts, ids, "row"), "number", "id", "written")

    def shown(self, corpus: "Corpus", rows: ArrayLike) -> pd.DataFrame:
        """By `row`, for a few: their `id` as text, and what was `written`."""
        engine, wanted = self.table.engine, np.asarray(rows, np.int64)
        texts = engine.where(engine.select(corpus.texts, "row", "written"), "row", wanted)
        return engine.collect(engine.join(texts, self.ids_as_text(), "row")).set_index("row")

    def ids_as_text(self) -> Rows:
        """`row` and `id`, as a store and `--keep` know it, and as a report shows it."""
        table, engine = self.table, self.table.engine
        ids = engine.select(table.rows, "row", id=self.ids)
        if self.ids == "row":
            return engine.cast(ids, id="string")
        if table.kind_of(self.ids) != "binary":
            return derived_rows(table, {"id": comparable(table, self.ids)}, {"id": "string"})
        return engine.assign(
            ids, lambda b: b.assign(id=b["id"].map(bytes.hex).str.upper()), id="string"
        )


def read_table(given: Input, columns: TextColumns, marks: KeyOptions, *more: str | None) -> Table:
    needed = *names_in(columns.text), columns.id, *more, marks.label, *marks.keys
    return given.read(needed, USUAL_NAMES, whole_rows=True)


def read_other(
    given: Input, columns: TextColumns, other: AgainstOptions, marks: KeyOptions
) -> Table:
    if (encoding := given.options.encoding) and not other.against_encoding:
        note(f"{given.source.name} is read as {encoding} too. If it differs: --against-encoding.")
    own = {"encoding": other.against_encoding or encoding, "header_row": other.against_header_row}
    names = TextColumns(other.against_id or columns.id, other.against_text or columns.text)
    return read_table(replace(given, options=with_values(given.options, own)), names, marks)


def other_id(table: Table, columns: TextColumns, other: AgainstOptions) -> str | None:
    """Unless told otherwise, a second corpus uses the name of the input's id, if it has that."""
    return other.against_id or (columns.id if columns.id and table.find([columns.id]) else None)


def columns_named(table: Table, *names: str | None) -> list[str]:
    return [column for name in names if name and (column := table.find([name]))]


def check_size(table: Table, most: int = MAX_ROWS) -> None:
    if table.count > most:
        raise UserError(
            f"{table.source} has {table.count:,} rows, and the job takes at most {most:,}. "
            "Run it in parts."
        )


def questions_in(table: Table, asked: CorpusOptions, most: int = MAX_ROWS) -> CorpusTable:
    """The input of match, topics or leaks. A row is one text, by default without its answer."""
    check_size(table, most)
    given, marks = asked.columns, asked.marks
    if given.text:
        columns = named_columns(table, given.text, "--text")
    else:
        taken = columns_named(table, given.id, marks.label, *marks.keys)
        columns = without_answers(usual_columns(table, "--text", taken))
    note(f"{table.count:,} texts in {shown_names(columns)}")
    return replace(CorpusTable.of(table, columns, id_column(table, given.id), marks), flat=asked_in)


def others_in(table: Table, asked: TwoCorporaOptions, *, answers: bool) -> CorpusTable:
    """The `--against` of match or leaks. Its ids may repeat, and a list's stand in for a label."""
    option, marks, names = "--against-text", asked.marks, asked.other.against_text
    id_name, own = other_id(table, asked.columns, asked.other), asked.columns.text
    if names or (own and has_columns(table, names_in(own)[: own.count(",") + 1])):
        columns = named_columns(table, str(names or own), option)
        if answers and not names and table.find(USUAL_NAMES):  # A leak may be in any of them.
            columns = list(
                {c.column: c for c in (*columns, *usual_columns(table, option))}.values()
            )
    else:
        columns = usual_columns(
            table, option, columns_named(table, id_name, marks.label, *marks.keys)
        )
        columns = columns if answers else without_answers(columns)
    note(f"against {table.count:,} texts in {shown_names(columns)}, known by {id_name or 'row'}")
    if not table.count:
        table.engine.progress.warn(f"{table.source} has no rows, so nothing can match it.")
    if marks.label and id_name and not answers and not columns_named(table, marks.label):
        marks = replace(marks, label=id_name)
    ids = table.column(id_name, option="--against-id") if id_name else "row"
    return replace(CorpusTable.of(table, columns, ids, marks), flat=prose if answers else asked_in)


def read_both(
    run: Run, asked: TwoCorporaOptions, *, answers: bool, most: int = MAX_ROWS
) -> tuple[CorpusTable, CorpusTable]:
    """A job's `questions_in` and `others_in`."""
    assert run.second_input
    given = questions_in(read_table(run.input, asked.columns, asked.marks), asked, most)
    table = read_other(run.second_input, asked.columns, asked.other, asked.marks)
    other = others_in(table, asked, answers=answers)
    run.input.record_texts(*given.names)
    run.second_input.record_texts(*other.names)
    return given, other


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
    def row_statuses(self) -> pd.Series:
        """For a flat corpus, where a text that is too long is not read at all."""
        return self.rows["status"].mask(self.rows["too_long"], TOO_LONG)

    @property
    def distinct(self) -> pd.DataFrame:
        """The strongest row of each text."""
        return self.placed[self.placed["number"] == self.placed["node"]]
