"""A caller's table on its way into Spark, and results on their way back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import accumulate
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.api.frames import SOURCE, header_of, is_spark, nested_kind, texts_in, with_columns
from paraspark.formats.header import numbered
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import Progress
from paraspark.runtime.portable import from_arrow, to_arrow
from paraspark.runtime.session import job_session, use_this_python
from paraspark.steps.texts import ROW_BITS
from paraspark.tables.table import Table


@contextmanager
def workspace(frame: Any, job: str, cache: str | None) -> Iterator[Workspace]:
    """On the DataFrame's session. For pandas, on the active one, or on one for this call."""
    session = nullcontext(frame.sparkSession) if is_spark(frame) else job_session(job, connect=True)
    with session as spark:
        use_this_python(spark)
        work = Workspace.open(spark, Progress(), cache=cache, scratch=None)
        try:
            yield work
        finally:
            if not is_spark(frame):
                work.scratch.keep_only()


def as_table(frame: Any, work: Workspace, source: str = SOURCE) -> Table:
    """Read once: a sample, a limit or a shuffle need not give the same rows in the same order."""
    if not is_spark(frame):
        names = header_of(frame).names
        columns = {column: _as_arrow(frame, column) for column in names}
        rows = from_arrow(
            work.spark, pa.table({"row": pa.array(range(len(frame)), pa.int64()), **columns})
        )
        return Table(source, names, work.scratch.keep(rows), len(frame))
    names = numbered(frame.columns)
    kept = frame.toDF(*names).withColumn("row", F.monotonically_increasing_id())
    kept = work.scratch.checkpoint(kept)
    part = F.shiftright("row", ROW_BITS)
    sizes: dict[int, int] = dict(sorted(kept.groupBy(part).count().collect()))
    starts = [0, *accumulate(sizes.values())]
    offsets = F.map_from_arrays(
        *(F.lit(numbers).cast("array<bigint>") for numbers in (list(sizes), starts[:-1]))
    )
    row = offsets[part] + F.col("row").bitwiseAND(2**ROW_BITS - 1)
    return Table(source, names, kept.withColumn("row", row), starts[-1])


def _as_arrow(frame: pd.DataFrame, column: str) -> pa.Array:
    """Only to be read from: results are put beside the caller's own values."""
    values = frame.iloc[:, int(column[1:]) - 1]
    if values.dtype.kind in "bif":
        wide = {"b": pa.bool_(), "i": pa.int64(), "f": pa.float64()}[values.dtype.kind]
        return pa.array(values).cast(wide)
    if nested_kind(values):
        return pa.nulls(len(values), pa.list_(pa.string()))
    return pa.array(texts_in(frame, column), pa.string())


def beside(frame: Any, table: Table, rows: DataFrame, results: Sequence[str]) -> Any:
    """The caller's columns and these `results`, in its order and in its kind of DataFrame.
    `rows` is kept, and has `row`."""
    ordered = rows.orderBy("row")
    if not is_spark(frame):
        return with_columns(frame, as_pandas(ordered.select(*results)))
    names = table.output_names(results)
    return ordered.select(*names).toDF(*names.values())


def as_pandas(rows: DataFrame) -> pd.DataFrame:
    return to_arrow(rows).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
