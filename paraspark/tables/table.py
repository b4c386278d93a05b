"""A user's table, with its columns under names that are safe to use in Spark."""

import re
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.formats.header import Header


@dataclass(frozen=True)
class Table(Header):
    """`rows` has `row` and the input's columns as `c1`, `c2`…"""

    rows: DataFrame
    count: int
    rejected: int = 0

    def text(self, column: str) -> Column:
        kind = self.rows.schema[column].dataType.simpleString()
        if re.match("array|map|struct", kind):
            raise self.nested(column, kind)
        return F.col(column).cast("string")
