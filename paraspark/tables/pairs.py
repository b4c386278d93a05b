"""A table of pairs: its two text columns, its ids and its labels."""

from collections.abc import Callable
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.formats.columns import pair_columns
from paraspark.formats.suggestions import CHOSEN_BY, GUARD, RANDOM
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
        return rows.withColumns(dict(zip(("text1", "text2"), self._texts(), strict=True)))

    def pairs(self, rewrite: Rewrite | None = None, *, rows: DataFrame | None = None) -> DataFrame:
        """The table's rows, or these with its columns, with `status`, `text1` and `text2`."""
        return as_pairs(self.table.rows if rows is None else rows, *self._texts(), rewrite=rewrite)

    @property
    def is_random(self) -> Column:
        """Whether `suggest` drew a pair by chance."""
        column = self._chosen_by
        return F.lower(self.table.text(column)).eqNullSafe(RANDOM) if column else F.lit(False)

    @property
    def _chosen_by(self) -> str | None:
        return self.table.find([CHOSEN_BY])

    def _texts(self) -> list[Column]:
        """A spreadsheet of `suggest`'s has an apostrophe before what would be a formula."""
        texts = [self.table.text(column) for column in (self.first, self.second)]
        return [F.regexp_replace(text, GUARD, "") for text in texts] if self._chosen_by else texts
