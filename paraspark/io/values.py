"""Columns that are checked by their values: ids, keys and numbers."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
import regex

from paraspark.core.errors import UserError, quoted
from paraspark.engine.base import Rows, Schema
from paraspark.io.arrow_files import SPARKS_DIGITS
from paraspark.io.table import Table

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
PADDING = regex.compile(r"^[\s\p{Z}\p{Cf}]+|[\s\p{Z}\p{Cf}]+$")
ASCII_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩٫", "0123456789.")
SPARKS_NUMBERS = ("float", "double", "decimal")


class Derived(NamedTuple):
    """`read` gives a value for each row of a batch that has these `columns` as text."""

    columns: tuple[str, ...]
    read: Callable[[pd.DataFrame], pd.Series]

    @classmethod
    def of(cls, column: str, each: Callable[[str], Any]) -> "Derived":
        return cls((column,), lambda batch: batch[column].map(each, na_action="ignore"))


def derived_rows(table: Table, values: Mapping[str, Derived], schema: Schema) -> Rows:
    """`row` and these `values`."""
    columns = dict.fromkeys(column for value in values.values() for column in value.columns)

    def read(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(**{name: value.read(batch) for name, value in values.items()})

    return table.engine.map(table.texts(*columns), read, {"row": "bigint", **schema})


def id_column(table: Table, name: str | None, *, option: str = "--id") -> str:
    """The named column, checked to be unique, or else `row`."""
    if name is None:
        return "row"
    column, engine = table.column(name, option=option), table.engine

    def faults(ids: pd.DataFrame) -> pd.DataFrame:
        ids = ids.fillna({"id": ""})
        return ids[(ids["count"] > 1) | (ids["id"].str.strip(" ") == "")].sort_values("id")[:2]

    counted = engine.group(table.texts(id=column), "id", count="count")
    faulty = engine.collect(engine.map(counted, faults, {"id": "string", "count": "bigint"}))
    for value, count in faulty.groupby("id")["count"].sum().items():
        raise UserError(
            f"{option} needs a different id in every row, but {quoted(table.names[column])} "
            f"has {quoted(value) if value.strip() else 'no value'} in {count:,} row(s)."
        )
    return column


def comparable(table: Table, column: str) -> Derived:
    """As text, so that a CSV's 7 agrees with Parquet's 7 or 7.0. A missing value is empty."""

    def whole(text: str) -> str:
        if (number := Decimal(text)).is_nan():
            return ""
        return (
            str(int(number)) if abs(number) < 10**SPARKS_DIGITS and number == int(number) else text
        )

    read = Derived.of(
        column, whole if table.kind_of(column).startswith(SPARKS_NUMBERS) else str
    ).read
    return Derived((column,), lambda batch: read(batch).fillna(""))


def numbers_in(table: Table, wanted: str, *, option: str) -> Derived:
    """Doubles, with either script's digits and a decimal point or comma."""
    column = table.column(wanted, option=option)
    first = first_rows(table, column, other=lambda text: as_number(text) is None)
    refuse(table, column, first.get("other"), f"{option} %s must hold numbers")
    return Derived.of(column, lambda text: as_number(plain_value(text)))


def plain_value(text: str) -> str:
    return PADDING.sub("", text.translate(ASCII_DIGITS))


def as_number(text: str) -> float | None:
    number = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


def first_rows(table: Table, column: str, **tests: Callable[[str], object]) -> dict[str, Any]:
    """For each test that a cell passes, the first such row and its text. An empty one passes
    none."""

    def firsts(batch: pd.DataFrame) -> pd.DataFrame:
        batch = batch.dropna().sort_values("row")
        cells = [
            (row, text, plain_value(text))
            for row, text in zip(batch["row"], batch["text"], strict=True)
        ]
        found: list[tuple[str, int, str]] = []
        for name, test in tests.items():
            passing = (
                (name, *cell[:2]) for cell in cells if cell[2] not in ("", "NaN") and test(cell[2])
            )
            found += islice(passing, 1)
        return pd.DataFrame(found, columns=list(schema))

    schema, engine = {"test": "string", "row": "bigint", "text": "string"}, table.engine
    found = engine.collect(engine.map(table.texts(text=column), firsts, schema))
    return {each.test: each for each in found.sort_values("row", ascending=False).itertuples()}


def refuse(table: Table, column: str, faulty: Any, rule: str) -> None:
    if faulty is not None:
        raise UserError(
            f"{rule % quoted(table.names[column])}, but data row {faulty.row + 1} of "
            f"{table.source} has {quoted(faulty.text)}."
        )
