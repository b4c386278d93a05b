"""A table of texts: its text column, its ids, and each row's merit, keys and label."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.formats.columns import text_column
from paraspark.formats.records import column_key
from paraspark.options.files import AgainstOptions, CorpusColumns, MiningOptions
from paraspark.progress import note
from paraspark.search.deletions import NO_LABEL
from paraspark.tables.columns import id_column
from paraspark.tables.numbers import merit_in, without_zero_decimals
from paraspark.tables.table import Table

# The driver and each worker hold four bytes a row.
MAX_ROWS = 50_000_000


@dataclass(frozen=True)
class CorpusTable:
    table: Table
    column: str
    ids: Column
    merit: Column | None = None
    keys: Sequence[Column] = field(default=())
    label: Column | None = None

    def numbered(self, start: int = 0) -> DataFrame:
        """`row`, its `number` from `start`, `id`, the text as it was `written`, and `weakness`.
        Also its `keys`, and hashes of those and of its label as `scope` and `label`."""
        keys = F.array(*self.keys).cast("array<string>")
        label = F.lit("") if self.label is None else self.label
        weakness = (
            F.lit(0.0) if self.merit is None else F.coalesce(-self.merit, F.lit(float("inf")))
        )
        return self.table.rows.select(
            "row",
            (F.col("row") + start).alias("number"),
            self.ids.alias("id"),
            self.table.text(self.column).alias("written"),
            weakness.alias("weakness"),
            keys.alias("keys"),
            (F.xxhash64(keys) if self.keys else F.lit(0).cast("bigint")).alias("scope"),
            F.when(label != "", F.xxhash64(label)).otherwise(NO_LABEL).alias("label"),
        )


def corpus_table(table: Table, columns: CorpusColumns, mining: MiningOptions) -> CorpusTable:
    _check_size(table)
    text = text_column(table, columns.text)
    note(f'{table.count:,} texts in "{table.names[text]}"')
    merit = merit_in(table, columns.keep_by, option="--keep-by") if columns.keep_by else None
    return CorpusTable(table, text, id_column(table, columns.id), merit, *_marks(table, mining))


def against_table(
    table: Table, columns: CorpusColumns, against: AgainstOptions, mining: MiningOptions
) -> CorpusTable:
    """Unless told otherwise, it uses the names of the input's text and id, where it has them."""
    _check_size(table)

    def if_present(name: str | None) -> str | None:
        return name if name and table.find([name]) else None

    text_name = against.against_text or if_present(columns.text)
    id_name = against.against_id or if_present(columns.id)
    text = text_column(table, text_name, option="--against-text")
    note(f'against {table.count:,} texts in "{table.names[text]}", known by {id_name or "row"}')
    ids = id_column(table, id_name, option="--against-id")
    return CorpusTable(table, text, ids, None, *_marks(table, mining))


def _marks(table: Table, mining: MiningOptions) -> tuple[list[Column], Column | None]:
    keys = [_comparable(table, name, "--within") for name in sorted(mining.keys, key=column_key)]
    return keys, _comparable(table, mining.label, "--label") if mining.label else None


def _comparable(table: Table, name: str, option: str) -> Column:
    """As text, so that a CSV's 7 agrees with Parquet's 7 or 7.0. A missing value is empty."""
    text = table.text(column := table.column(name, option=option))
    return F.coalesce(without_zero_decimals(table.rows, column, text), F.lit(""))


def _check_size(table: Table) -> None:
    if table.count > MAX_ROWS:
        raise UserError(
            f"{table.source} has {table.count:,} rows, and mine takes at most {MAX_ROWS:,}. "
            "Mine it in parts, and match them with --against."
        )
