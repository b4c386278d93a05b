"""Columns that people fill with numbers or dates."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError, quoted
from paraspark.tables.table import Table

NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?$"
DATE = r"^\d{4}-\d\d-\d\d"
MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def numbers_in(table: Table, wanted: str, *, option: str) -> Column:
    """The column as doubles, with either script's digits and a decimal point or comma."""
    column = table.column(wanted, option=option)
    text = _plain(table, column)
    _require(table, column, text.rlike(NUMBER), f"{option} %s must hold numbers")
    return _as_number(text)


def merit_in(table: Table, wanted: str, *, option: str) -> Column:
    """The column's numbers, or its dates as seconds."""
    column = table.column(wanted, option=option)
    text = _plain(table, column)
    kinds = [F.bool_or(sign) for sign in (text.rlike(DATE), _shows_decimal_comma(text))]
    has_dates, has_decimal_commas = table.rows.agg(*kinds).collect()[0]
    seconds = F.when(text.rlike(DATE), F.try_to_timestamp(text).cast("double"))
    valid = seconds.isNotNull() if has_dates else text.rlike(NUMBER)
    _require(table, column, valid, f"{option} %s must hold numbers, or dates such as 2024-12-31")
    if has_dates:
        return seconds
    doubtful = text.rlike(MAYBE_THOUSANDS) & text.contains("." if has_decimal_commas else ",")
    rule = f"{option} %s may not have a mark that could be for decimals or for thousands"
    _require(table, column, ~doubtful, rule)
    return _as_number(text)


def _plain(table: Table, column: str) -> Column:
    text = F.translate(table.text(column), "٠١٢٣٤٥٦٧٨٩٫", "0123456789.")
    return F.regexp_replace(text, r"^[\s\p{Z}\p{Cf}]+|[\s\p{Z}\p{Cf}]+$", "")


def _shows_decimal_comma(text: Column) -> Column:
    return text.contains(",") & ~text.rlike(MAYBE_THOUSANDS)


def _as_number(text: Column) -> Column:
    return F.when(text.rlike(NUMBER), F.translate(text, ",", ".")).cast("double")


def _require(table: Table, column: str, valid: Column, rule: str) -> None:
    """An empty cell breaks no rule."""
    faulty = table.rows.where(~valid & ~_plain(table, column).isin("", "NaN")).orderBy("row")
    if first := faulty.select("row", column).head():
        raise UserError(
            f"{rule % quoted(table.names[column])}, but data row {first['row'] + 1} of "
            f"{table.source} has {quoted(first[column])}."
        )


def without_zero_decimals(rows: DataFrame, column: str, text: Column) -> Column:
    """The column's `text`, but 7 where it holds the number 7.0, and null for NaN."""
    if rows.schema[column].dataType.typeName() not in ("float", "double", "decimal"):
        return text
    exact = F.expr(f"try_cast({column} as decimal(38,0))")
    return F.when(exact == F.col(column), exact.cast("string")).when(text != "NaN", text)
