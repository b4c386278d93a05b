"""The engine in this process: Arrow tables in memory, and the models on threads."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from paraspark.core.errors import UserError
from paraspark.core.machine import usable_cores
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage
from paraspark.engine.base import (
    ARROW_TYPES,
    BATCH_ROWS,
    ROWS_PER_FILE,
    BatchFunction,
    Engine,
    Find,
    Rows,
    Schema,
    TooLargeError,
    arrow_schema,
    arrow_type,
    as_arrow,
    as_pandas,
)
from paraspark.engine.search.centres import Integers
from paraspark.engine.search.plan import Plan
from paraspark.engine.search.shard import FOUND, NeighbourLimits, search

BLOCK_TEXTS = 100
# What the command takes on before it hands over to Spark. It then needs about 2 GB.
MOST_ROWS, MOST_BYTES = 200_000, 200_000_000
# Arrow's usual strings and bytes end at 2 GB a column.
LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}
USUAL = {large: usual for usual, large in LARGE.items()}
TYPE_NAMES = {kind: name for name, kind in ARROW_TYPES.items()}


class LocalEngine(Engine):
    """If it is `limited`, it raises `TooLargeError` past the limits."""

    name = "local"
    cores = 1

    def __init__(
        self,
        storage: Storage | None = None,
        progress: Progress | None = None,
        cache: str | None = None,
        *,
        limited: bool = False,
        threads: int | None = None,
        find: Find = Path,
    ) -> None:
        super().__init__(storage or Storage(), progress or Progress(), cache)
        self.threads, self._find = threads or usable_cores(), find
        self._room = np.array([MOST_ROWS, MOST_BYTES]) if limited else np.full(2, np.inf)
        self.check_cache()

    def map(self, rows: Rows, function: BatchFunction, schema: Schema) -> Rows:
        starts = range(0, len(rows), BATCH_ROWS)
        return _mapped((rows.slice(start, BATCH_ROWS) for start in starts), function, schema)

    def map_pairs(
        self, pairs: Rows, texts: Rows, on: str, function: BatchFunction, schema: Schema, count: int
    ) -> Rows:
        places = np.array([_places(pairs[on + side], texts[on]) for side in "12"])
        found = np.flatnonzero((places >= 0).all(axis=0))
        # A model remembers the texts that it has just read.
        found = found[np.argsort(places[0, found], kind="stable")]
        pairs = pairs.combine_chunks()
        about = {name: texts[name].combine_chunks() for name in texts.column_names if name != on}

        def batch(rows: Integers) -> pa.Table:
            table = pairs.take(rows)
            for name, values in about.items():
                for side, own in zip("12", places[:, rows], strict=True):
                    table = table.append_column(name + side, values.take(own))
            return table

        starts = range(0, len(found), BATCH_ROWS)
        return _mapped((batch(found[i : i + BATCH_ROWS]) for i in starts), function, schema)

    def chunks(self, texts: Rows, count: int, chunks: int, per_task: int) -> Iterator[Rows]:
        # Texts of one length are computed together. Each chunk gets its share of the long ones.
        order = np.argsort(pc.utf8_length(texts["text"]).to_numpy(), kind="stable")
        blocks = np.array_split(order, chunks * (1 + count // chunks // BLOCK_TEXTS))
        return (texts.take(np.concatenate(blocks[n::chunks])) for n in range(chunks))

    def nearest(
        self, queries: Rows, members: Rows, plan: Plan, limits: NeighbourLimits
    ) -> pd.DataFrame:
        held, asking = _routed(members, plan, False), _routed(queries, plan, True)
        found = [
            block
            for task in held.keys() & asking.keys()
            for block in search(plan, next(held[task](None)), asking[task](BATCH_ROWS), limits)
        ]
        return as_pandas(pa.Table.from_batches(found, arrow_schema(FOUND)))

    def types(self, rows: Rows) -> dict[str, str]:
        return {field.name: _type_name(field.type) for field in rows.schema}

    def count(self, rows: Rows) -> int:
        return len(rows)

    def select(self, rows: Rows, /, *names: str, **renamed: str) -> Rows:
        columns = [rows[name] for name in (*names, *renamed.values())]
        return pa.table(columns, [*names, *renamed])

    def cast(self, rows: Rows, /, **kinds: str) -> Rows:
        for name, kind in kinds.items():
            if _type_name(rows[name].type) != kind:
                values = _as_text(rows[name]) if kind == "string" else _parsed(rows[name], kind)
                rows = rows.set_column(rows.column_names.index(name), name, values)
        return rows

    def where(self, rows: Rows, column: str, values: ArrayLike) -> Rows:
        return rows.filter(pc.is_in(rows[column], pa.array(values, rows[column].type)))

    def join(self, rows: Rows, known: Rows, on: str, how: str = "inner") -> Rows:
        places = _places(rows[on], known[on])
        if how == "anti":
            return rows.filter(places < 0)
        if how == "inner" and (places < 0).any():
            rows, places = rows.filter(places >= 0), places[places >= 0]
        added = known.drop_columns(on).take(pa.array(places, mask=places < 0))
        return pa.table([*rows.columns, *added.columns], rows.column_names + added.column_names)

    def concat(self, *parts: Rows) -> Rows:
        return pa.concat_tables(part.select(parts[0].column_names) for part in parts)

    def group(self, rows: Rows, /, *on: str, **aggregates: str) -> Rows:
        wanted = [
            ([], "count_all") if how == "count" else (n, how) for n, how in aggregates.items()
        ]
        grouped = rows.group_by(list(on), use_threads=False).aggregate(wanted)
        return grouped.rename_columns([*on, *aggregates])

    def sort(self, rows: Rows, *by: str, count: int) -> Rows:
        return rows.sort_by([(name, "ascending") for name in by])

    def keep(self, rows: Rows) -> Rows:
        return rows

    def collect(self, rows: Rows, limit: int | None = None) -> pd.DataFrame:
        return as_pandas(rows[:limit])

    def from_arrow(self, table: pa.Table) -> Rows:
        return _in_memory(table)

    def read(
        self, folders: Sequence[str], schema: pa.Schema | None = None, keys: Rows = None
    ) -> Rows:
        tables, wanted = [], None
        if keys is not None:
            values = keys[0].cast(USUAL.get(keys[0].type, keys[0].type))
            wanted = pc.field(keys.column_names[0]).isin(values.combine_chunks())
        for file in (file for folder in folders for file in self.storage.parts(folder)):
            with self.storage.local_copy(file.path) as path, path.open("rb") as stream:
                tables.append(_in_memory(pq.read_table(stream, schema=schema, filters=wanted)))
        return self.concat(*tables)

    def write(self, rows: Rows, folder: str) -> Rows:
        for number, start in enumerate(range(0, max(len(rows), 1), ROWS_PER_FILE)):
            with self.storage.new_file(f"{folder}/part-{number:05}.parquet") as path:
                pq.write_table(rows.slice(start, ROWS_PER_FILE), path, store_schema=False)
        return rows

    def ship(self, folders: Mapping[Path, str]) -> Find:
        return self._find

    def require(self, problem: Callable[[], str | None], *, once: bool = False) -> None:
        if message := problem():
            raise UserError(message)

    def admit(self, rows: int, size: int = 0) -> None:
        self._room -= rows, size
        if self._room.min() < 0:
            raise too_large()


def too_large() -> TooLargeError:
    return TooLargeError(f"{MOST_ROWS:,} rows or {MOST_BYTES / 1e6:,.0f} MB")


def _in_memory(table: pa.Table) -> pa.Table:
    """As this engine holds it."""
    kinds = (arrow_type(_type_name(kind)) for kind in table.schema.types)
    columns = [c.cast(LARGE.get(kind, kind)) for c, kind in zip(table.columns, kinds, strict=True)]
    return pa.table(columns, table.column_names)


def _mapped(batches: Iterable[pa.Table], function: BatchFunction, schema: Schema) -> pa.Table:
    results = [as_arrow(function(as_pandas(batch)), schema) for batch in batches]
    return _in_memory(pa.concat_tables(results or [arrow_schema(schema).empty_table()]))


def _places(values: pa.ChunkedArray, known: pa.ChunkedArray) -> Integers:
    """-1 for a value that is unknown, or null."""
    places = pc.index_in(values, known.combine_chunks().cast(values.type), skip_nulls=True)
    return np.asarray(places.fill_null(-1).to_numpy(), np.int64)


def _routed(points: pa.Table, plan: Plan, is_query: bool) -> dict[int, Any]:
    """For each task, a function that gives its points in batches of a size. Until then only their
    places are held, since a query may go to many tasks."""
    points, routes = points.combine_chunks(), []
    for start in range(0, len(points), BATCH_ROWS):
        (batch,) = points.slice(start, BATCH_ROWS).to_batches()
        routes += [np.array([start + rows, *rest]) for rows, *rest in plan.route(batch, is_query)]
    rows, tasks, places = np.hstack(routes) if routes else np.empty((3, 0), np.int64)

    def batches(own: Integers, size: int | None) -> Iterator[pa.Table]:
        for part in np.array_split(own, math.ceil(len(own) / (size or len(own)))):
            yield points.take(rows[part]).append_column("place", pa.array(places[part]))

    return {t: partial(batches, own) for t, own in pd.Series(tasks).groupby(tasks).indices.items()}


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"array<{_type_name(kind.value_type)}>"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return TYPE_NAMES[USUAL.get(kind, kind)]


def _parsed(texts: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    if kind != "timestamp":
        return texts.cast(arrow_type(kind))
    instants = (text and datetime.fromisoformat(text).astimezone() for text in texts.to_pylist())
    return pa.array(list(instants), arrow_type(kind))


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """A store knows ids and keys by their text, so both engines must spell them alike."""
    kind = values.type
    spell: Callable[[Any], str] | None = None
    if pa.types.is_floating(kind):
        spell = partial(_as_java_prints, np.float32 if kind == pa.float32() else np.float64)
    elif pa.types.is_timestamp(kind):
        spell = _clock_time
    elif pa.types.is_decimal(kind):
        spell = "{:f}".format
    elif kind == pa.large_binary():
        spell = partial(bytes.decode, errors="replace")
    if spell is None:
        return values.cast(pa.large_string())
    return pa.array([v if v is None else spell(v) for v in values.to_pylist()], pa.large_string())


def _as_java_prints(kind: type[np.floating], value: float) -> str:
    if not math.isfinite(value):
        return json.dumps(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return np.format_float_positional(kind(value), trim="0")
    digits, exponent = np.format_float_scientific(kind(value), trim="0").split("e")
    return f"{digits}E{int(exponent)}"


def _clock_time(moment: datetime) -> str:
    """An instant is shown in this machine's zone."""
    with suppress(OverflowError, ValueError):  # At the ends of the calendar.
        moment = moment.astimezone() if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(" ", "microseconds").rstrip("0").removesuffix(".")
