"""A user's table, with its columns under names that are safe to use in Spark."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.formats.header import ADDED, Header, Traits
from paraspark.formats.partitions import Partition
from paraspark.tables.originals import Originals

SAMPLED_ROWS = 200
SAMPLED_CHARACTERS = 200


@dataclass(frozen=True)
class Table(Header):
    """`rows` has `row` and the input's columns as `c1`, `c2`… Of those in `originals`, it has
    only a likeness."""

    rows: DataFrame
    count: int
    rejected: int = 0
    originals: Originals | None = None

    def text(self, column: str) -> Column:
        kind = self.rows.schema[column].dataType.simpleString()
        if re.match("array|map|struct", kind):
            raise self.nested(column, "nested values" if self.traits_of(column).fields else kind)
        return F.col(column).cast("string")

    def first_values(self) -> dict[str, list[str]]:
        texts = [column for column, kind in self.rows.dtypes if kind == "string"]
        starts = (F.substring(column, 1, SAMPLED_CHARACTERS).alias(column) for column in texts)
        rows = self.rows.select(*starts).head(SAMPLED_ROWS)
        return {column: [row[column] for row in rows if row[column]] for column in texts}

    def with_partitions(self, partitions: Sequence[Partition]) -> "Table":
        """They replace `file`, the number of each row's file. A column that every file has wins."""
        taken = {name.casefold(): self.traits_of(c).lacking for c, name in self.names.items()}
        new = [
            replace(each, name=f"{each.name}_folder") if each.name.casefold() in taken else each
            for each in partitions
            if taken.get(each.name.casefold(), True)
        ]
        last = max(int(column[1:]) for column in self.names)
        added = {f"c{number}": each for number, each in enumerate(new, last + 1)}
        values = {c: by_file(p.values, "string").cast(p.kind) for c, p in added.items()}
        return replace(
            self,
            names=self.names | {column: each.name for column, each in added.items()},
            rows=self.rows.withColumns(values).drop("file"),
            traits={**self.traits, **dict.fromkeys(added, Traits(ADDED))},
        )


def by_file(values: Sequence[object], kind: str) -> Column:
    """The value for each row's `file`. JSON takes one call to Java, and a literal one a value."""
    return F.get(F.from_json(F.lit(json.dumps(values)), f"array<{kind}>"), F.col("file"))
