"""`kept` and `removed`: the input's own files, less some rows, and those rows.

The driver reads the files a second time, in constant memory. Each format has a function
that takes a `Split`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from pkgutil import resolve_name

import numpy as np
import pyarrow as pa

from paraspark.core.errors import UserError
from paraspark.core.storage import Entry, Storage, is_remote
from paraspark.engine.base import Rows
from paraspark.engine.search.centres import Integers
from paraspark.io.arrow_files import read_parquet
from paraspark.io.sources import COMPRESSIONS, Source
from paraspark.io.subsets.splitting import ADDED, Removals, Split
from paraspark.io.table import Table
from paraspark.io.writer import Writer

__all__ = ["ADDED", "Subsets", "write_subsets"]

KEPT, REMOVED = "kept", "removed"
SPLITS = {"parquet": "columnar:split_parquet", "arrow": "columnar:split_arrow"}
SPLITS |= {"json": "text:split_json", "xlsx": "workbook:split_workbook"}
SPLITS |= dict.fromkeys(("csv", "tsv", "txt"), "text:split_delimited")


@dataclass(frozen=True)
class Subsets:
    """The names in the output folder. For each of the input's rows, `places` has where a
    spreadsheet or an editor shows it, which is its `unit`, in its file. `starts` has each file's
    first row."""

    kept: str
    removed: str
    unit: str
    places: Integers
    files: list[str]
    starts: list[int]

    def place_of(self, row: int) -> tuple[int, str | None]:
        """With the file's name, where there are several."""
        file = self.files[int(np.searchsorted(self.starts, row, side="right")) - 1]
        return int(self.places[row]), file if self.files[1:] else None


def write_subsets(writer: Writer, table: Table, removed: Rows) -> Subsets:
    """`removed` has `row` and `ADDED`."""
    assert table.read_from
    (source, layout), engine, storage = table.read_from, writer.engine, writer.engine.storage
    staged = f"{writer.scratch}/removed"
    engine.write(engine.sort(removed, "row", count=table.count), staged)
    removals, starts = Removals(_batches(storage, staged)), []
    names = _names(source, is_table=source.path.startswith(writer.scratch))
    for file, kind, name in zip(source.files, source.formats, names, strict=True):
        starts.append(len(removals.places))
        split = resolve_name(f"{__name__}.{SPLITS[kind]}")
        with (
            storage.local_copy(file.path) as path,
            storage.new_file(f"{writer.folder}/{KEPT}{name}") as kept,
            storage.new_file(f"{writer.folder}/{REMOVED}{name}") as gone,
        ):
            split(Split(path, source.name_of(file), kind, layout, kept, gone, removals))
        now = storage.entry(file.path)
        # An object store may list a file's time more finely than it then tells it.
        slack = 1 if is_remote(file.path) else 0
        if not now or now.size != file.size or abs(now.modified - file.modified) > slack:
            raise UserError(f"{source.name_of(file)} changed during the run. Run it again.")
    if len(removals.places) != table.count:
        raise UserError(f"{source.name} changed during the run. Run it again.")
    shown = "/" if names[0].startswith("/") else names[0]
    unit = {"json": "line", "txt": "line"}.get(source.formats[0], "row")
    files = [name.lstrip("/") for name in names]
    return Subsets(KEPT + shown, REMOVED + shown, unit, np.array(removals.places), files, starts)


def _names(source: Source, *, is_table: bool) -> list[str]:
    """What follows "kept" for each file: its ending, or else its path in a folder."""
    if source.files[0].path == source.path:
        return [_ending(source.files[0], source.formats[0])]
    if is_table:
        return [f"/part-{number:05}.parquet" for number in range(len(source.files))]
    # Readers pass over such names.
    return [re.sub("/(?=[._])", "/part", path) for path in source.inner_paths()]


def _ending(file: Entry, kind: str) -> str:
    plain = COMPRESSIONS.sub("", name := file.name.lower())
    return (PurePosixPath(plain).suffix or f".{kind}") + name[len(plain) :]


def _batches(storage: Storage, folder: str) -> Iterator[pa.Table]:
    """The first has no rows."""
    for part in storage.parts(folder):
        with storage.local_copy(part.path) as path, read_parquet(path, part.name) as stored:
            yield stored.schema.empty_table()
            yield from map(pa.table, stored.batches)
