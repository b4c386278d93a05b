"""What a format is given, to split one file in two."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from paraspark.engine.search.centres import Integers
from paraspark.io.columns import Header, numbered
from paraspark.io.json_output import plain_values
from paraspark.io.records import Layout

ADDED = ("duplicate_of", "duplicate_text", "probability")


class Removals:
    """It is asked about each of the input's rows in turn, and notes their `places` in their files.
    The `batches` have `row` and `ADDED`, in order, and the first has no rows."""

    def __init__(self, batches: Iterator[pa.Table]) -> None:
        self._batches, self._held = batches, next(batches)
        self._plain: dict[int, list[Any]] = {}
        self.places = array("q")

    def of_row(self, place: int) -> list[Any] | None:
        """`ADDED` as plain values, if the next row is removed."""
        while not self._plain and (batch := next(self._batches, None)) is not None:
            columns = (plain_values(batch[name].combine_chunks()) for name in ("row", *ADDED))
            self._plain = {row: rest for row, *rest in zip(*columns, strict=True)}
        self.places.append(place)
        return self._plain.pop(len(self.places) - 1, None)

    def of_rows(self, places: range) -> tuple[Integers, pa.Table]:
        """Which of the next rows are removed, counted from the first, and their `ADDED`."""
        start, held = len(self.places), self._held
        self.places.extend(places)
        while not len(held) or held["row"][-1].as_py() < len(self.places):
            if (batch := next(self._batches, None)) is None:
                break
            held = pa.concat_tables([held, batch])
        rows = held["row"].to_numpy()
        count = int(np.searchsorted(rows, len(self.places)))
        self._held = held[count:]
        return rows[:count] - start, held[:count].select(ADDED)

    @property
    def schema(self) -> pa.Schema:
        return self._held.select(ADDED).schema


@dataclass(frozen=True)
class Split:
    """The file at `path`, which its user calls `name`, goes to `kept` and `removed`."""

    path: Path
    name: str
    kind: str
    layout: Layout
    kept: Path
    removed: Path
    removals: Removals


def beside_added(names: Sequence[str]) -> list[str]:
    """The input's names, of which any that `ADDED` has gives way."""
    own = Header("", numbered(names)).output_names(ADDED).values()
    return [new if old.casefold() in ADDED else old for old, new in zip(names, own, strict=False)]
