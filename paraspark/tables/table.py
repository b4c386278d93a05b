"""A user's table, with its columns under names that are safe to use in Spark."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError, listed, quoted
from paraspark.formats.records import column_key


@dataclass(frozen=True)
class Table:
    """`rows` has `row` and the input's columns as `c1`, `c2`…, numbered by position.

    Users' names may hold dots, repeat, or clash with a result's; `names` has them for output.
    """

    source: str
    rows: DataFrame
    names: dict[str, str]
    count: int
    rejected: int = 0
    may_lack_header: bool = False

    def find(self, usual_names: Iterable[str]) -> str | None:
        """The first column that has one of these names."""
        return next((found[0] for name in usual_names if (found := self._named(name))), None)

    def column(self, wanted: str, *, option: str) -> str:
        """The column with this name, or at this position."""
        named = self._named(wanted)
        if len(named) > 1:
            places = " and ".join(column[1:] for column in named)
            raise UserError(
                f"{self.source} has {quoted(wanted)} as columns {places}. "
                f"Give the position of the one you mean with {option}."
            )
        if not named and f"c{wanted}" not in self.names:
            raise self.missing(f"no column {quoted(wanted)}", f"Name yours with {option}.")
        return named[0] if named else f"c{wanted}"

    def _named(self, name: str) -> list[str]:
        alike = [c for c, own in self.names.items() if column_key(own) == column_key(name)]
        return [column for column in alike if self.names[column] == name] or alike

    def missing(self, what: str, advice: str) -> UserError:
        columns = listed(self.names.values())
        return UserError(f"{self.source} has {what}. Its columns are: {columns}. {advice}")

    def text(self, column: str) -> Column:
        kind = self.rows.schema[column].dataType.simpleString()
        if re.match("array|map|struct", kind):
            name = quoted(self.names[column])
            raise UserError(f"Column {name} of {self.source} holds {kind}, not one value a row.")
        return F.col(column).cast("string")

    def output_names(self, results: Sequence[str]) -> dict[str, str]:
        """Distinct names for the input's columns, none of them a result's."""
        reserved = {name.casefold() for name in results}
        own = {name.casefold() for name in self.names.values()}
        taken: set[str] = set()
        chosen = {}
        for column, original in self.names.items():
            name = original
            while name.casefold() in reserved or (name != original and name.casefold() in own):
                name = f"input_{name}"
            while name.casefold() in taken:
                name = f"{name}_{column[1:]}"
            taken.add(name.casefold())
            chosen[column] = name
        return chosen


def numbered(names: Iterable[str]) -> dict[str, str]:
    return {f"c{n}": name if name.strip() else f"column_{n}" for n, name in enumerate(names, 1)}
