"""Columns that are chosen or checked by their values."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from paraspark.errors import UserError, quoted
from paraspark.formats.columns import MaybePair
from paraspark.formats.header import OWN
from paraspark.tables.table import Table


def first_two(table: Table) -> MaybePair:
    """Without a header, the texts come first, unless those columns look like ids or labels."""
    columns = table.of_origin(OWN)
    if len(columns) > 2:
        first_rows = table.rows.select(*map(table.text, columns[:2])).head(1000)
        if not all(
            any(" " in (text or "").strip() for text in texts)
            for texts in zip(*first_rows, strict=True)
        ):
            return None, None
    return (columns[0], columns[1]) if len(columns) > 1 else (None, None)


def id_column(table: Table, name: str | None, *, option: str = "--id") -> Column:
    """Each row's id: the named column, checked to be unique, or else `row`."""
    if name is None:
        return F.col("row")
    column = table.column(name, option=option)
    ids = table.rows.groupBy(F.coalesce(table.text(column), F.lit("")).alias("id")).count()
    if faulty := ids.where((F.col("count") > 1) | (F.trim("id") == "")).orderBy("id").head():
        value = quoted(faulty["id"]) if faulty["id"].strip() else "no value"
        raise UserError(
            f"{option} needs a different id in every row, but {quoted(table.names[column])} "
            f"has {value} in {faulty['count']:,} row(s)."
        )
    return F.col(column)
