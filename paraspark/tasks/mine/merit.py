"""`--keep-by`: the number or the date by which one of a group's rows is kept."""

import re

from paraspark.io.dates import dates_in
from paraspark.io.table import Table
from paraspark.io.values import Derived, as_number, first_rows, plain_value, refuse

MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


def merit_in(table: Table, wanted: str, *, option: str) -> Derived:
    """The column's numbers, or its dates as seconds."""
    column = table.column(wanted, option=option)
    first = first_rows(
        table,
        column,
        no_number=lambda text: as_number(text) is None,
        decimal_comma=lambda text: "," in text and not MAYBE_THOUSANDS.fullmatch(text),
        point=lambda text: "." in text and MAYBE_THOUSANDS.fullmatch(text),
        comma=lambda text: "," in text and MAYBE_THOUSANDS.fullmatch(text),
    )
    if "no_number" in first:
        return dates_in(table, wanted, option=option, rule="numbers, or dates").seconds
    rule = f"{option} %s may not have a mark that could be for decimals or for thousands"
    refuse(table, column, first.get("point" if "decimal_comma" in first else "comma"), rule)
    return Derived.of(column, lambda text: as_number(plain_value(text)))
