"""Numbers on their way through the driver, which keeps them on its disk and not in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from paraspark.temporary import temporary_folder


@contextmanager
def spilled(rows: DataFrame, kind: np.dtype[np.void]) -> Iterator[NDArray[np.void]]:
    """The columns that `kind` names, which have no nulls, in the order of the rows."""
    names = list(kind.names or ())

    def pack(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            records = np.rec.fromarrays([batch[name].to_numpy() for name in names], dtype=kind)
            yield pd.DataFrame({"records": [records.tobytes()]})

    with temporary_folder() as folder:
        with (path := folder / "records").open("wb") as file:
            for (block,) in (
                rows.select(names).mapInPandas(pack, "records binary").toLocalIterator()
            ):
                file.write(block)
        yield np.memmap(path, kind) if path.stat().st_size else np.empty(0, kind)
