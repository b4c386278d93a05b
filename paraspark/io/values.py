"""Columns that are checked by their values: ids, keys, numbers and dates."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import pandas as pd
import regex
from dateutil import parser

from paraspark.core.errors import UserError, quoted
from paraspark.engine.base import Rows, Schema
from paraspark.io.arrow_files import SPARKS_DIGITS
from paraspark.io.table import Table

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", re.ASCII)
DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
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
    first = _first_rows(table, column, other=lambda text: _as_number(text) is None)
    _refuse(table, column, first.get("other"), f"{option} %s must hold numbers")
    return Derived.of(column, lambda text: _as_number(_plain(text)))


def merit_in(table: Table, wanted: str, *, option: str) -> Derived:
    """The column's numbers, or its dates as seconds."""
    column = table.column(wanted, option=option)
    first = _first_rows(
        table,
        column,
        date=DATE.match,
        no_date=lambda text: _as_seconds(text) is None,
        no_number=lambda text: _as_number(text) is None,
        decimal_comma=lambda text: "," in text and not MAYBE_THOUSANDS.fullmatch(text),
        point=lambda text: "." in text and MAYBE_THOUSANDS.fullmatch(text),
        comma=lambda text: "," in text and MAYBE_THOUSANDS.fullmatch(text),
    )
    rule = f"{option} %s must hold numbers, or dates such as 2024-12-31"
    _refuse(table, column, first.get("no_date" if "date" in first else "no_number"), rule)
    rule = f"{option} %s may not have a mark that could be for decimals or for thousands"
    _refuse(table, column, first.get("point" if "decimal_comma" in first else "comma"), rule)
    value = _as_seconds if "date" in first else _as_number
    return Derived.of(column, lambda text: value(_plain(text)))


def _plain(text: str) -> str:
    return PADDING.sub("", text.translate(ASCII_DIGITS))


def _as_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def _as_seconds(text: str) -> float | None:
    """A time without a zone is taken as UTC, so that no machine's own zone changes the order."""

    def zone(name: str | None, offset: int | None) -> Any:
        return ZoneInfo(name or "UTC") if offset is None else offset

    with suppress(ValueError, KeyError, OverflowError):
        if DATE.match(text) and date.fromisoformat(text[:10]):  # dateutil would swap 13 and 01.
            # It also reads UTC+3 the other way, as POSIX does.
            return parser.parse(re.sub("(UTC|GMT)(?=[+-])", "", text), tzinfos=zone).timestamp()
    return None


def _first_rows(table: Table, column: str, **tests: Callable[[str], object]) -> dict[str, Any]:
    """For each test that a cell passes, the first such row and its text. An empty one passes
    none."""

    def firsts(batch: pd.DataFrame) -> pd.DataFrame:
        batch = batch.dropna().sort_values("row")
        cells = [
            (row, text, _plain(text)) for row, text in zip(batch["row"], batch["text"], strict=True)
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


def _refuse(table: Table, column: str, faulty: Any, rule: str) -> None:
    if faulty is not None:
        raise UserError(
            f"{rule % quoted(table.names[column])}, but data row {faulty.row + 1} of "
            f"{table.source} has {quoted(faulty.text)}."
        )
