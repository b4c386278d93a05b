"""A table of pairs: its two text columns, its ids and its labels."""

from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd
from numpy.typing import ArrayLike

from paraspark.core.progress import note
from paraspark.engine.base import Rows
from paraspark.io.columns import OWN, MaybePair, pair_columns
from paraspark.io.labels import Labels, read_labels
from paraspark.io.options import LabelOptions, PairColumns
from paraspark.io.spreadsheet import CHOSEN_BY, DOUBT, GUARD
from paraspark.io.table import Table
from paraspark.io.values import Derived, derived_rows, id_column


@dataclass(frozen=True)
class PairTable:
    table: Table
    first: str
    second: str
    ids: str
    labels: Labels

    @classmethod
    def of(
        cls,
        table: Table,
        columns: PairColumns,
        labelling: LabelOptions,
        *,
        headless: bool = False,
    ) -> "PairTable":
        usual = _first_two(table) if headless and not (columns.text1 and columns.text2) else None
        first, second = pair_columns(table, columns.text1, columns.text2, usual=usual)
        ids = id_column(table, columns.id)
        labels = read_labels(table, labelling, table.engine.progress.warn, texts=(first, second))
        names = f'"{table.names[first]}" and "{table.names[second]}"'
        known = ", ".join([*labels.targets, *(["rating"] if labels.rating else [])])
        note(f"{table.count:,} pairs in {names}; labels: {known or 'none'}")
        return cls(table, first, second, ids, labels)

    @cached_property
    def rows(self) -> Rows:
        """`row`; `text1` and `text2` as written; each of the labels' targets, and any `rating`; and
        `is_doubted`, for a spreadsheet that says that the pair was chosen by a model's doubt."""
        values: dict[str, Derived] = dict(self.labels.targets)
        schema = dict.fromkeys(values, "boolean") | {"text1": "string", "text2": "string"}
        if self.labels.rating:
            values["rating"], schema["rating"] = self.labels.rating, "double"
        if chosen_by := self.table.find([CHOSEN_BY]):
            values["is_doubted"] = Derived.of(chosen_by, lambda text: text.lower() == DOUBT)
            schema["is_doubted"] = "boolean"
        if not values:
            return self.table.texts(text1=self.first, text2=self.second)
        # Such a spreadsheet has an apostrophe before what would be a formula.
        as_written = partial(GUARD.sub, "") if chosen_by else str
        texts = {"text1": self.first, "text2": self.second}
        values |= {name: Derived.of(column, as_written) for name, column in texts.items()}
        return derived_rows(self.table, values, schema)

    def texts_of(self, rows: ArrayLike) -> pd.DataFrame:
        """`row`, `text1` and `text2` of a few rows."""
        engine = self.table.engine
        return engine.collect(
            engine.select(engine.where(self.rows, "row", rows), "row", "text1", "text2")
        )


def _first_two(table: Table) -> MaybePair:
    """Without a header, the texts come first, unless those columns look like ids or labels."""
    columns = table.of_origin(OWN)
    if len(columns) > 2:
        head = table.head(*columns[:2], rows=1000)
        if len(head) and not all(
            any(" " in (text or "").strip() for text in head[c]) for c in columns[:2]
        ):
            return None, None
    return (columns[0], columns[1]) if len(columns) > 1 else (None, None)
