"""`--keep`: rows that a person has said are no duplicates."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.core.errors import UserError, listed
from paraspark.core.storage import Storage
from paraspark.engine.base import Engine, Rows
from paraspark.io.reader import parser_of
from paraspark.io.records import Layout, column_key
from paraspark.io.sources import SHEETS, find_source
from paraspark.io.spreadsheet import GUARD


def read_ids(storage: Storage, path: str, own_name: str | None, option: str = "--keep") -> set[str]:
    """From the column that has the name of the input's ids, or else from `id`."""
    source, ids = find_source(storage, path), set()
    names = [column_key(name) for name in (own_name, "id") if name]
    layout = Layout(expected=frozenset(names))
    for file, kind in zip(source.files, source.formats, strict=True):
        if kind not in {*SHEETS, "txt"}:
            raise UserError(f"{option} takes a CSV file or a workbook, and {path} is {kind}.")
        name = source.name_of(file)
        with (
            storage.local_copy(file.path) as local,
            parser_of(kind, layout)(local, name, layout) as grid,
        ):
            keys = list(map(column_key, grid.names))
            if (place := next((keys.index(key) for key in names if key in keys), None)) is None:
                raise UserError(f"{option} {name} has no column id. It has: {listed(grid.names)}.")
            for record in grid.records:
                if record.fault:
                    raise UserError(f"{option} {name}, line {record.line}: {record.fault}.")
                ids.add(GUARD.sub("", record.cells[place]))
    return ids - {""}


def with_ids(engine: Engine, rows: Rows, ids: Collection[str]) -> pd.DataFrame:
    """The rows whose `id`, as text, is one of these."""
    wanted = engine.upload(pd.DataFrame({"id": sorted(ids)}), {"id": "string"})
    return engine.collect(engine.join(rows, wanted, "id"))


def released(rows: pd.DataFrame, kept: ArrayLike) -> pd.DataFrame:
    """The rows with those numbers represent themselves, and no other is deleted in their place.

    What was said of one holds for its copies too, which go under it. `rows` has whole groups."""
    is_member = rows["number"] != rows["leader"]
    is_kept = is_member & rows["number"].isin(kept)
    if not is_kept.any():
        return rows
    leaders_text = rows["leader"].map(rows.set_index("number")["first"])
    is_reworded = is_member & leaders_text.notna() & (leaders_text != rows["first"])
    heirs = rows[is_kept & is_reworded].groupby("first")["number"].min()
    moves = is_reworded & ~is_kept & rows["first"].isin(heirs.index)
    leader = np.select([is_kept, moves], [rows["number"], rows["first"].map(heirs)], rows["leader"])
    figures = {
        name: rows[name].mask(moves & rows[name].notna(), 1.0).mask(is_kept)
        for name in ("similarity", "probability")
    }
    return rows.assign(leader=leader.astype(np.int64), **figures)
