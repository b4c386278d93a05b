"""`--keep-by`: the number or the date by which one of a group's rows is kept."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from paraspark.engine.base import Rows
from paraspark.engine.pairs import ROW
from paraspark.io.dates import dates_in
from paraspark.io.table import Table
from paraspark.io.values import Derived, as_number, first_rows, plain_value, refuse

MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


def ranks_by(table: Table, wanted: str, *, option: str) -> Rows:
    """`row` and `rank`, from 1 for the highest number or the latest date. An empty cell is last.
    One double would make two long numbers equal, so each is the sum of two."""
    values = _values(table, wanted, option)

    def split(batch: pd.DataFrame) -> pd.DataFrame:
        exact = values.read(batch).dropna().map(Decimal)
        rest = [float(value - Decimal(float(value))) for value in exact]
        return batch.assign(rough=exact.astype(float), rest=pd.Series(rest, exact.index, float))

    engine, schema = table.engine, ROW | {"rough": "double", "rest": "double"}
    rows = engine.collect(engine.map(table.texts(*values.columns), split, schema))
    ranks = rows.groupby(["rough", "rest"]).ngroup().rank(method="dense", ascending=False)
    return engine.upload(rows.assign(rank=ranks.fillna(np.inf)), ROW | {"rank": "double"})


def _values(table: Table, wanted: str, option: str) -> Derived:
    """The column's numbers, or its dates as seconds."""
    column = table.column(wanted, option=option)
    first = first_rows(
        table,
        column,
        no_number=lambda text: as_number(text) is None,
        decimal_comma=lambda text: "," in text and not MAYBE_THOUSANDS.fullmatch(text),
        decimal_point=lambda text: "." in text and not MAYBE_THOUSANDS.fullmatch(text),
        whole=lambda text: "." not in text,
        point=lambda text: "." in text and MAYBE_THOUSANDS.fullmatch(text),
        comma=lambda text: "," in text and MAYBE_THOUSANDS.fullmatch(text),
    )
    if "no_number" in first:
        return dates_in(table, wanted, option=option, rule="numbers, or dates").seconds
    rule = f"{option} %s may not have a mark that could be for decimals or for thousands"
    if "decimal_comma" not in first:
        refuse(table, column, first.get("comma"), rule)
    if "whole" in first and "decimal_point" not in first and table.kind_of(column) == "string":
        refuse(table, column, first.get("point"), rule)
    return Derived.of(column, _exact)


def _exact(text: str) -> Decimal | None:
    plain = plain_value(text)
    return None if as_number(plain) is None else Decimal(plain.replace(",", "."))
