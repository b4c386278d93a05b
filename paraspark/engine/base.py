"""What an engine does. The steps (encode, neighbours, decide) and each job are written once on it.

Texts and vectors stay in the engine's own tables, `Rows`: Arrow's in this process, or Spark's.
Whatever is computed from them is a function of a pandas batch, the same on both. Row numbers and
scores come to the driver, where a job's policy works on them.
"""

import uuid
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage, reason_of, shown
from paraspark.engine.search.plan import Plan
from paraspark.engine.search.shard import NeighbourLimits

Rows = Any
# Columns' names, and Spark's names for their types.
Schema = Mapping[str, str]
BatchFunction = Callable[[pd.DataFrame], pd.DataFrame]
# From a folder of the driver's to its place on the machine that asks.
Find = Callable[[Path], Path]

BATCH_ROWS = 2_000  # What a function makes of so many vectors stays small.
ROWS_PER_FILE = 200_000
ARROW_TYPES = {
    "string": pa.string(),
    "binary": pa.binary(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}


class TooLargeError(Exception):
    """The input is past what the command takes on in its own process."""


def arrow_type(kind: str) -> pa.DataType:
    if kind.startswith("array<"):
        return pa.list_(arrow_type(kind[6:-1]))
    if kind.startswith("decimal("):
        return pa.decimal128(*map(int, kind[8:-1].split(",")))
    return ARROW_TYPES[kind]


def arrow_schema(schema: Schema) -> pa.Schema:
    return pa.schema({name: arrow_type(kind) for name, kind in schema.items()})


def as_arrow(frame: pd.DataFrame, schema: Schema) -> pa.Table:
    """These columns. NaN becomes null, and so does a column that is missing."""
    kinds = arrow_schema(schema)
    columns = [
        pa.array(frame[f.name], f.type, from_pandas=True)
        if len(frame) and f.name in frame
        else pa.nulls(len(frame), f.type)
        for f in kinds
    ]
    return pa.table(columns, schema=kinds)


def as_pandas(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    return table.to_pandas(integer_object_nulls=True)


class Engine(ABC):
    """`counts` adds up the texts and pairs that the steps were given, and had to compute. `cores`
    is how many tasks run at once, and `threads` how many each may use. Up to `few_pairs` are scored
    sooner by `map_few` than by starting each step."""

    name: ClassVar[str]
    few_pairs: ClassVar[int] = 0
    cores: int
    threads: int

    def __init__(self, storage: Storage, progress: Progress, cache: str | None) -> None:
        self.storage, self.progress = storage, progress
        self.counts: Counter[str] = Counter(distinct=0, encoded=0)
        self.cache = storage.qualify(cache) if cache else None

    def check_cache(self) -> None:
        if not self.cache:
            return
        try:
            self.storage.write_text(probe := f"{self.cache}/.probe-{uuid.uuid4().hex}", "")
            self.require_shared(probe)
        except OSError as error:
            reason = reason_of(error)
            raise UserError(f"--cache {shown(self.cache)} can't be written: {reason}") from None
        finally:
            self.storage.delete(probe)

    # Computing.

    @abstractmethod
    def map(self, rows: Rows, function: BatchFunction, schema: Schema) -> Rows:
        """What the function makes of each batch, which is never empty."""

    def assign(self, rows: Rows, function: BatchFunction, **added: str) -> Rows:
        """For a function that adds these columns to the rows' own."""
        return self.map(rows, function, {**self.types(rows), **added})

    @abstractmethod
    def map_pairs(
        self, pairs: Rows, texts: Rows, on: str, function: BatchFunction, schema: Schema, count: int
    ) -> Rows:
        """`map` for about `count` pairs. Each finds its two `texts` by `{on}1` and `{on}2`, and is
        given their columns `x` as `x1` and `x2`. A pair that lacks one is left out."""

    @abstractmethod
    def chunks(self, texts: Rows, count: int, chunks: int, per_task: int) -> Iterator[Rows]:
        """`count` rows with a `text`, in so many parts, each shared evenly among the cores."""

    @abstractmethod
    def nearest(
        self, queries: Rows, members: Rows, plan: Plan, limits: NeighbourLimits
    ) -> pd.DataFrame:
        """`query`, `member`, `similarity` and the member's `cluster`, in any order, with each
        query's best among them. Both have `id`, `vector` and `scope`; members perhaps `cluster`."""

    # Arranging. These are SQL's, and none keeps the rows' order.

    @abstractmethod
    def types(self, rows: Rows) -> dict[str, str]: ...

    @abstractmethod
    def count(self, rows: Rows) -> int: ...

    @abstractmethod
    def select(self, rows: Rows, /, *names: str, **renamed: str) -> Rows:
        """`new="old"` renames a column."""

    @abstractmethod
    def cast(self, rows: Rows, /, **kinds: str) -> Rows:
        """To or from "string", with Spark's spelling of each value."""

    @abstractmethod
    def where(self, rows: Rows, column: str, values: ArrayLike) -> Rows:
        """The rows that have one of these whole numbers, or one of a few strings."""

    @abstractmethod
    def join(self, rows: Rows, known: Rows, on: str, how: str = "inner") -> Rows:
        """Looks each row up in `known`, where `on` is unique. Also "left" and "anti"."""

    @abstractmethod
    def concat(self, *parts: Rows) -> Rows: ...

    @abstractmethod
    def group(self, rows: Rows, /, *on: str, **aggregates: str) -> Rows:
        """A row for each value of `on`, with a column's "first", "min", "max", "sum" or "list".
        `count="count"` counts the rows."""

    @abstractmethod
    def sort(self, rows: Rows, *by: str, count: int) -> Rows:
        """For `select` and then `write`."""

    def map_few(
        self, rows: Rows, function: BatchFunction, schema: Schema, count: int
    ) -> pd.DataFrame:
        """`map` and `collect` for so few rows that one process should have them all."""
        return function(self.collect(rows, count))

    # Keeping, and moving to and from the driver.

    @abstractmethod
    def keep(self, rows: Rows) -> Rows:
        """For rows that are used more than once. Spark would compute them each time."""

    def keep_only(self, *results: Rows) -> Sequence[Rows]:
        """At the end of a call: keep these, and free all that they were made from."""
        return results

    @abstractmethod
    def collect(self, rows: Rows, limit: int | None = None) -> pd.DataFrame:
        """In any order. The caller knows how many there can be."""

    @abstractmethod
    def from_arrow(self, table: pa.Table) -> Rows: ...

    def upload(self, frame: pd.DataFrame, schema: Schema) -> Rows:
        return self.from_arrow(as_arrow(frame, schema))

    @abstractmethod
    def read(
        self, folders: Sequence[str], schema: pa.Schema | None = None, keys: Rows = None
    ) -> Rows:
        """Parquet. With `keys`, which has one column, only the rows that have such a value."""

    @abstractmethod
    def write(self, rows: Rows, folder: str) -> Rows:
        """As Parquet in a new folder. Returns them kept."""

    def tally(self, rows: Rows, column: str) -> dict[Any, int]:
        """How many rows have each of a column's few values."""
        counted = self.collect(self.group(self.select(rows, column), column, count="count"))
        return dict(zip(counted[column], counted["count"].tolist(), strict=True))

    # The machines that compute.

    @abstractmethod
    def ship(self, folders: Mapping[Path, str]) -> Find:
        """Each folder has a key, which changes when its content does."""

    @abstractmethod
    def require(self, problem: Callable[[], str | None], *, once: bool = False) -> None:
        """Raise the problem that any of them has, or that the first has."""

    def require_shared(self, *paths: str) -> None:  # noqa: B027
        """Raise unless all of them see these files."""

    def admit(self, rows: int, size: int = 0) -> None:  # noqa: B027
        """So many more rows and bytes are to be worked on. It may raise `TooLargeError`."""

    @property
    def possible_cores(self) -> int:
        """What `cores` may grow to."""
        return self.cores

    @staticmethod
    def device_for(device: str) -> str:
        """In a batch function: which such device is its own."""
        return device
