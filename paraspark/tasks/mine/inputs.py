"""mine's input and its `--against`, as corpora."""

from collections.abc import Sequence
from dataclasses import replace

from paraspark.core.errors import UserError, listed
from paraspark.core.progress import note
from paraspark.core.storage import shown
from paraspark.io.inputs import Input
from paraspark.io.row_text import (
    TextColumn,
    has_columns,
    left_out,
    named_columns,
    shown_names,
    single_column,
    usual_columns,
)
from paraspark.io.table import Table
from paraspark.io.values import id_column
from paraspark.tasks.corpus import (
    CorpusTable,
    check_size,
    columns_named,
    other_id,
    read_other,
    read_table,
)
from paraspark.tasks.mine.merit import ranks_by
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.store import Store


def read_corpus(given: Input, asked: MineOptions, store: Store | None = None) -> CorpusTable:
    table = read_table(given, asked.columns, asked.mining, asked.columns.keep_by)
    corpus = corpus_in(table, asked, store)
    given.record_texts(*corpus.names)
    return corpus


def read_against(given: Input, asked: MineOptions, first: CorpusTable) -> CorpusTable:
    corpus = against_in(read_other(given, asked.columns, asked.other, asked.mining), asked, first)
    given.record_texts(*corpus.names)
    return corpus


def corpus_in(table: Table, asked: MineOptions, store: Store | None = None) -> CorpusTable:
    check_size(table)
    given, mining = asked.columns, asked.mining
    others = list(filter(None, [given.id, given.keep_by, mining.label, *mining.keys]))
    columns = _text_columns(table, given.text, columns_named(table, *others), store)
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
    ranks = ranks_by(table, given.keep_by, option="--keep-by") if given.keep_by else None
    return replace(CorpusTable.of(table, columns, id_column(table, given.id), mining), ranks=ranks)


def against_in(table: Table, asked: MineOptions, given: CorpusTable) -> CorpusTable:
    """Unless told otherwise, it uses the names of the input's text columns, where it has them."""
    check_size(table)
    option, id_name = "--against-text", other_id(table, asked.columns, asked.other)
    if names := asked.other.against_text or (has_columns(table, given.names) and given.names):
        columns = named_columns(table, names, option)
    else:
        columns = usual_columns(table, option)
    note(f"against {table.count:,} texts in {shown_names(columns)}, known by {id_name or 'row'}")
    ids = id_column(table, id_name, option="--against-id")
    return CorpusTable.of(table, columns, ids, asked.mining)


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
