"""The one writer. The engine writes Parquet, and the driver makes any other format of that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import pyarrow as pa

from paraspark.core.errors import UserError, quoted
from paraspark.core.storage import Entry, Storage
from paraspark.engine.base import Engine, Rows
from paraspark.io.arrow_files import in_delta, read_parquet, write_parquet
from paraspark.io.delta import delta_session, from_parquet
from paraspark.io.json_output import JsonText, plain_values, write_json_lines
from paraspark.io.spreadsheet import CELL_CHARACTERS, write_spreadsheet
from paraspark.io.staging import Originals
from paraspark.io.table import Table

SHEET_ROWS = 1_000_000  # Excel shows 1,048,576 and drops the rest.
BATCH_ROWS = 256


def _in_deltas_types(table: pa.Table) -> pa.Table:
    return table.cast(pa.schema((field.name, in_delta(field.type)) for field in table.schema))


@dataclass(frozen=True)
class _Staged:
    """A table as the engine wrote it. `names` has the columns to publish, and their names there."""

    storage: Storage
    folder: str
    names: Mapping[str, str]
    originals: Originals | None = None

    def tables(self, part: Entry) -> Iterator[pa.Table]:
        """A few rows at a time, with the input's own values. The first has no rows."""
        take = self.originals.taker(self.storage) if self.originals else None
        with (
            self.storage.local_copy(part.path) as path,
            read_parquet(path, part.name, rows=BATCH_ROWS) as stored,
        ):
            for batch in chain([pa.RecordBatch.from_pylist([], stored.schema)], stored.batches):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                if take:
                    taken = take(batch["row"])
                    columns |= zip(taken.schema.names, taken.columns, strict=True)
                yield pa.table({name: columns[column] for column, name in self.names.items()})

    def to_parquet(self, folder: str, change: Callable[[pa.Table], pa.Table] | None = None) -> None:
        for number, part in enumerate(self.storage.parts(self.folder)):
            with self.storage.new_file(f"{folder}/part-{number:05}.parquet") as path:
                write_parquet(path, map(change, self.tables(part)) if change else self.tables(part))

    def rows(self) -> Iterator[Sequence[Any]]:
        as_json = self.originals.schema.names if self.originals and self.originals.as_json else ()
        for table in chain.from_iterable(map(self.tables, self.storage.parts(self.folder))):
            columns = [
                [v for chunk in c.chunks for v in plain_values(chunk)] for c in table.columns
            ]
            for place, column in enumerate(self.names):
                if column in as_json:
                    columns[place] = [text and JsonText(text) for text in columns[place]]
            yield from zip(*columns, strict=True)


@dataclass(frozen=True)
class Writer:
    engine: Engine
    folder: str
    scratch: str
    format: str

    def check(self, table: Table) -> None:
        """Before the costly work: whether the format can hold the input's values."""
        if self.format != "delta":
            return
        delta_session(self.engine)
        for field in table.originals.schema if table.originals else ():
            if in_delta(field.type) is None:
                raise UserError(
                    f"Delta Lake can't hold the {field.type} values of "
                    f"{quoted(table.names[field.name])}. Use --output-format parquet."
                )

    def write_results(
        self,
        name: str,
        results: Rows,
        table: Table,
        columns: Sequence[str],
        *then_by: str,
        more: Mapping[str, str] | None = None,
    ) -> Rows:
        """Write the input's columns beside `row` and these `columns` of the `results`, and return
        them as read back. `more` maps further columns to their names in the output."""
        titles = {name: name for name in ("row", *columns)} | dict(more or {})
        engine, names = self.engine, table.output_names(titles)
        rows = engine.join(engine.select(results, *titles), table.rows, "row")
        rows = engine.sort(engine.select(rows, *names), "row", *then_by, count=table.count)
        originals = table.originals
        if originals and (self.format == "jsonl" or not originals.as_json):
            return self._write_on_driver(name, rows, names, originals)
        named = self.write(name, engine.select(rows, **{new: old for old, new in names.items()}))
        return engine.select(named, "row", *columns)

    def write(self, name: str, rows: Rows) -> Rows:
        """Write a table as it stands, and return it as read back."""
        if self.format == "parquet":
            return self.engine.write(rows, f"{self.folder}/{name}")
        return self._write_on_driver(name, rows, {c: c for c in self.engine.types(rows)})

    def _write_on_driver(
        self, name: str, rows: Rows, names: dict[str, str], originals: Originals | None = None
    ) -> Rows:
        engine, target = self.engine, f"{self.folder}/{name}"
        staged = _Staged(engine.storage, f"{self.scratch}/table-{name}", names, originals)
        written = engine.write(rows, staged.folder)
        if self.format == "parquet":
            staged.to_parquet(target)
        elif self.format == "delta":
            staged.to_parquet(plain := f"{staged.folder}-plain", _in_deltas_types)
            from_parquet(engine, plain, target)
        elif self.format == "jsonl":
            with engine.storage.new_file(f"{target}/part-00000.jsonl") as path:
                titles = list(names.values())
                write_json_lines(path, (dict(zip(titles, r, strict=True)) for r in staged.rows()))
        elif long := self._write_sheets(staged.rows(), target, list(names.values())):
            engine.progress.warn(
                f"{name}/ has {long:,} cell(s) past Excel's {CELL_CHARACTERS:,} characters. "
                "They are written whole, and Excel will break up their rows."
            )
        return written

    def _write_sheets(self, rows: Iterator[Sequence[Any]], target: str, names: list[str]) -> int:
        """Returns the number of cells that are too long for Excel."""
        overlong = 0
        for number in count():
            first = list(islice(rows, 1))
            if number and not first:
                break
            with self.engine.storage.new_file(f"{target}/part-{number:05}.csv") as path:
                overlong += write_spreadsheet(
                    path, names, chain(first, islice(rows, SHEET_ROWS - 1))
                )
        return overlong
