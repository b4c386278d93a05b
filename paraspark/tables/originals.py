"""Input values that Spark would change or can't hold. They wait on disk, and are put back into the
output by their row numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from paraspark.runtime.storage import Storage


@dataclass(frozen=True)
class Originals:
    """`parts` has each file's first row and path. With `as_json`, the values are JSON text, for
    which other formats have nothing better than the text that Spark was given."""

    schema: pa.Schema
    parts: Sequence[tuple[int, str]]
    as_json: bool = False

    def taker(self, storage: Storage) -> Callable[[pa.Array], pa.Table]:
        """From ascending row numbers to those rows. It holds one file at a time."""
        starts = np.array([start for start, _ in self.parts])

        @lru_cache(maxsize=1)
        def part(number: int) -> pa.Table:
            with storage.local_copy(self.parts[number][1]) as path, pa.OSFile(str(path)) as file:
                table = pa.ipc.open_stream(file).read_all().combine_chunks()
            return table if table.schema == self.schema else table.cast(self.schema)

        def take(row_numbers: pa.Array) -> pa.Table:
            rows = row_numbers.to_numpy()
            numbers = np.searchsorted(starts, rows, side="right") - 1
            taken = (part(n).take(rows[numbers == n] - starts[n]) for n in np.unique(numbers))
            return pa.concat_tables([part(0).slice(0, 0)] if not len(rows) else taken)

        return take
