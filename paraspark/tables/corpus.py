"""A table of texts: its text column, its ids and each row's merit."""

from dataclasses import dataclass

from pyspark.sql import Column

from paraspark.errors import UserError
from paraspark.formats.columns import text_column
from paraspark.options.files import AgainstOptions, CorpusColumns
from paraspark.progress import note
from paraspark.tables.columns import id_column
from paraspark.tables.numbers import merit_in
from paraspark.tables.table import Table

# The driver and each worker hold four bytes a row.
MAX_ROWS = 50_000_000


@dataclass(frozen=True)
class CorpusTable:
    table: Table
    column: str
    ids: Column
    merit: Column | None = None

    @property
    def text(self) -> Column:
        return self.table.text(self.column)


def corpus_table(table: Table, columns: CorpusColumns) -> CorpusTable:
    _check_size(table)
    text = text_column(table, columns.text)
    note(f'{table.count:,} texts in "{table.names[text]}"')
    merit = merit_in(table, columns.keep_by, option="--keep-by") if columns.keep_by else None
    return CorpusTable(table, text, id_column(table, columns.id), merit)


def against_table(table: Table, columns: CorpusColumns, against: AgainstOptions) -> CorpusTable:
    """Unless told otherwise, it uses the names of the input's text and id, where it has them."""
    _check_size(table)

    def if_present(name: str | None) -> str | None:
        return name if name and table.find([name]) else None

    text_name = against.against_text or if_present(columns.text)
    id_name = against.against_id or if_present(columns.id)
    text = text_column(table, text_name, option="--against-text")
    note(f'against {table.count:,} texts in "{table.names[text]}", known by {id_name or "row"}')
    return CorpusTable(table, text, id_column(table, id_name, option="--against-id"))


def _check_size(table: Table) -> None:
    if table.count > MAX_ROWS:
        raise UserError(
            f"{table.source} has {table.count:,} rows, and mine takes at most {MAX_ROWS:,}. "
            "Mine it in parts, and match them with --against."
        )
