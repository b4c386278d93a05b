"""The names of a user's columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from paraspark.errors import UserError, listed, quoted
from paraspark.formats.records import column_key


@dataclass(frozen=True)
class Header:
    """Columns go by their positions, as `c1`, `c2`…, since users' names may hold dots, repeat, or
    clash with a result's. `names` has those for output."""

    source: str
    names: dict[str, str]
    may_lack_header: bool = field(default=False, kw_only=True)

    def find(self, usual_names: Iterable[str]) -> str | None:
        """The first column that has one of these names."""
        return next((columns[0] for name in usual_names if (columns := self._named(name))), None)

    def column(self, name: str, *, option: str) -> str:
        """The column with this name, or at this position."""
        named = self._named(name)
        if len(named) > 1:
            places = " and ".join(column[1:] for column in named)
            raise UserError(
                f"{self.source} has {quoted(name)} as columns {places}. "
                f"Give the position of the one you mean with {option}."
            )
        if not named and f"c{name}" not in self.names:
            raise self.missing(f"no column {quoted(name)}", f"Name yours with {option}.")
        return named[0] if named else f"c{name}"

    def _named(self, name: str) -> list[str]:
        alike = [c for c, title in self.names.items() if column_key(title) == column_key(name)]
        return [column for column in alike if self.names[column] == name] or alike

    def missing(self, what: str, advice: str) -> UserError:
        columns = listed(self.names.values())
        return UserError(f"{self.source} has {what}. Its columns are: {columns}. {advice}")

    def nested(self, column: str, kind: str) -> UserError:
        name = quoted(self.names[column])
        return UserError(f"Column {name} of {self.source} holds {kind}, not one value a row.")

    def output_names(
        self, results: Sequence[str], yielding: Collection[str] = ()
    ) -> dict[str, str]:
        """Distinct names for the input's columns, and then for the results. In a clash the input's
        column gives way, unless the result is `yielding`."""
        names = self._input_names([name for name in results if name not in yielding])
        taken = {name.casefold() for name in names.values()}
        for result in results:
            names[result] = result
            while result in yielding and names[result].casefold() in taken:
                names[result] = f"result_{names[result]}"
        return names

    def _input_names(self, results: Sequence[str]) -> dict[str, str]:
        reserved = {name.casefold() for name in results}
        given = {name.casefold() for name in self.names.values()}
        taken: set[str] = set()
        chosen = {}
        for column, original in self.names.items():
            name = original
            while name.casefold() in reserved or (name != original and name.casefold() in given):
                name = f"input_{name}"
            while name.casefold() in taken:
                name = f"{name}_{column[1:]}"
            taken.add(name.casefold())
            chosen[column] = name
        return chosen


def numbered(names: Iterable[str]) -> dict[str, str]:
    return {f"c{n}": name if name.strip() else f"column_{n}" for n, name in enumerate(names, 1)}
