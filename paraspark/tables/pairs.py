"""A table of pairs: its two text columns, its ids and its labels."""

from collections.abc import Callable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame

from paraspark.formats.columns import pair_columns
from paraspark.options.files import LabelOptions, PairColumns
from paraspark.progress import note
from paraspark.steps.texts import Rewrite, as_pairs
from paraspark.tables.columns import first_two, id_column
from paraspark.tables.labels import Labels, read_labels
from paraspark.tables.table import Table


@dataclass(frozen=True)
class PairTable:
    table: Table
    first: str
    second: str
    ids: Column
    labels: Labels

    @classmethod
    def of(
        cls,
        table: Table,
        columns: PairColumns,
        labelling: LabelOptions,
        warn: Callable[[str], None],
        *,
        headless: bool = False,
    ) -> "PairTable":
        usual = first_two(table) if headless and not (columns.text1 and columns.text2) else None
        first, second = pair_columns(table, columns.text1, columns.text2, usual=usual)
        ids = id_column(table, columns.id)
        labels = read_labels(table, labelling, warn, texts=(first, second))
        names = f'"{table.names[first]}" and "{table.names[second]}"'
        known = ", ".join([*labels.targets, *["rating"] * (labels.rating is not None)])
        note(f"{table.count:,} pairs in {names}; labels: {known or 'none'}")
        return cls(table, first, second, ids, labels)

    def with_texts(self, rows: DataFrame) -> DataFrame:
        """Add `text1` and `text2`, as written, to rows that have the input's columns."""
        texts = {"text1": self.table.text(self.first), "text2": self.table.text(self.second)}
        return rows.withColumns(texts)

    def pairs(self, rewrite: Rewrite | None = None) -> DataFrame:
        """The rows with `status`, `text1` and `text2`."""
        texts = self.table.text(self.first), self.table.text(self.second)
        return as_pairs(self.table.rows, *texts, rewrite=rewrite)
