"""The tables that callers pass, and their results in the same kind of table."""

import json
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like

from paraspark.core.errors import UserError, quoted
from paraspark.engine.base import Engine, Rows
from paraspark.io.chats import is_chat
from paraspark.io.columns import DERIVED, OWN, Header, Traits, is_content, numbered
from paraspark.io.nested_values import json_of
from paraspark.io.table import Table

SOURCE = "The DataFrame"


def is_spark(value: object) -> bool:
    """Without importing pyspark, which whoever made such a DataFrame has done."""
    modules = map(sys.modules.get, ("pyspark.sql", "pyspark.sql.connect.dataframe"))
    return any(module and isinstance(value, module.DataFrame) for module in modules)


def as_frame(value: Any, taker: str, *, of_pairs: bool = False, lists: bool = True) -> Any:
    """A Spark or a pandas DataFrame. A list of texts, or `of_pairs`, becomes the latter."""
    if is_spark(value) and value.isStreaming:
        raise UserError(
            f"{taker} takes no streaming DataFrame. Call it on each batch, in "
            "writeStream.foreachBatch, or score the stream with paraspark.register."
        )
    if is_spark(value) or isinstance(value, pd.DataFrame):
        return value
    items = "pairs of texts" if of_pairs else "texts"
    accepted = "a Spark or pandas DataFrame" + (f", or a list of {items}" if lists else "")
    if not (lists and _is_a_list(value)):
        raise UserError(f"{taker} takes {accepted}, not {type(value).__name__}.")
    rows, index = list(value), value.index if isinstance(value, pd.Series) else None
    for row in rows:
        texts = list(row) if of_pairs and _is_a_list(row) else [row]
        if len(texts) != 1 + of_pairs or not all(map(_is_text, texts)):
            raise UserError(f"{taker} takes {accepted}, and this list holds {quoted(repr(row))}.")
    return pd.DataFrame(rows, index, ["text1", "text2"] if of_pairs else ["text"], dtype=object)


def _is_a_list(value: object) -> bool:
    """Other libraries' tables have `columns`, and looping over one gives those."""
    is_table = isinstance(value, Mapping) or hasattr(value, "columns")
    return is_list_like(value, allow_sets=False) and not is_table


def _is_text(value: object) -> bool:
    return isinstance(value, str) or (not is_list_like(value) and pd.isna(value))


def header_of(frame: pd.DataFrame, source: str = SOURCE) -> Header:
    return Header(source, numbered(map(str, frame.columns)))


def texts_in(frame: pd.DataFrame, column: str) -> list[str | None]:
    """The values of a header's `column`, as Spark would cast them."""
    values = frame.iloc[:, int(column[1:]) - 1]
    if _has_bytes(values):
        raise header_of(frame).not_text(column)
    if nested := nested_kind(values):
        raise header_of(frame).nested(column, nested)
    return [None if pd.isna(value) else _as_text(value) for value in values]


def nested_kind(values: Iterable[object]) -> str | None:
    return next((type(value).__name__ for value in values if is_list_like(value)), None)


def _as_text(value: object) -> str:
    """Half of a surrogate pair, which JSON can hold, is no character, and is spelled out."""
    return str(value).encode(errors="backslashreplace").decode()


def _has_bytes(values: Iterable[object]) -> bool:
    return any(isinstance(value, bytes | bytearray | memoryview) for value in values)


def as_table(frame: Any, engine: Engine, source: str = SOURCE) -> Table:
    if is_spark(frame):
        from paraspark.io.spark_sources import table_of

        return table_of(frame, engine, source)
    names = header_of(frame).names
    columns = {"row": pa.array(np.arange(len(frame)))} | {
        name: _as_arrow(frame, name) for name in names
    }
    traits: dict[str, Traits] = {}
    for place, (column, name) in enumerate(list(names.items())):
        if not pa.types.is_list(columns[column].type):
            continue
        values = frame.iloc[:, place]
        first: Any = next((value for value in values if is_list_like(value) and len(value)), [])
        if (chats := is_chat(json.loads(str(_as_json(first))))) or is_content(name):
            names[derived := f"c{len(names) + 1}"] = json_of(name)
            columns[derived] = pa.array(map(_as_json, values), pa.string())
            traits |= {column: Traits(fields={name: False}, chats=chats), derived: Traits(DERIVED)}
    rows = engine.from_arrow(pa.table(columns))
    return Table(source, names, engine, rows, len(frame), traits=traits)


def _as_json(value: object) -> str | None:
    """A list that pandas read from Parquet is an array."""
    if not is_list_like(value):
        return None if pd.isna(value) else _as_text(value)
    return json.dumps(value, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))


def _as_arrow(frame: pd.DataFrame, column: str) -> pa.Array:
    """Only to be read from: results are put beside the caller's own values."""
    values = frame.iloc[:, int(column[1:]) - 1]
    if values.dtype.kind in "bif":
        wide = {"b": pa.bool_(), "i": pa.int64(), "f": pa.float64()}[values.dtype.kind]
        return pa.array(values).cast(wide)
    if _has_bytes(values):
        plain = (
            bytes(v) if _has_bytes([v]) else None if v is None else _as_text(v).encode()
            for v in values.where(values.notna(), None)
        )
        return pa.array(plain, pa.binary())
    if nested_kind(values):
        return pa.nulls(len(values), pa.list_(pa.string()))
    return pa.array(texts_in(frame, column), pa.string())


def beside(frame: Any, table: Table, results: Rows, columns: Collection[str]) -> Any:
    """The caller's columns, and these of the `results`, which have `row`. For a Spark DataFrame,
    they may be mapped to other names."""
    if not is_spark(frame):
        return with_columns(frame, in_order(frame, table.engine, results, list(columns)))
    names = table.output_names(columns)
    rows = table.rows.join(results.select(*dict.fromkeys(["row", *columns])), on="row", how="inner")
    return table.engine.keep(rows).orderBy("row").select(*names).toDF(*names.values())


def without(frame: Any, table: Table, rows: Rows) -> Any:
    """The caller's rows as they are, but for those with one of these `row`s."""
    if not is_spark(frame):
        gone = table.engine.collect(table.engine.select(rows, "row"))["row"]
        return frame[~np.isin(np.arange(len(frame)), gone)]
    rest = table.rows.join(rows.select("row"), on="row", how="anti").orderBy("row")
    return rest.select(*table.of_origin(OWN)).toDF(*frame.columns)


def only(frame: Any, table: Table, rows: Rows, columns: Sequence[str]) -> Any:
    """The others, beside these `columns`."""
    if not is_spark(frame):
        found = in_order(frame, table.engine, rows, ["row", *columns])
        return with_columns(frame.iloc[found["row"]], found[list(columns)])
    names = table.output_names(columns)
    return table.rows.join(rows, on="row").orderBy("row").select(*names).toDF(*names.values())


def in_order(frame: Any, engine: Engine, rows: Rows, columns: Sequence[str]) -> Any:
    """These columns by `row`, in the same kind of DataFrame as the caller's `frame`."""
    if is_spark(frame):
        return rows.orderBy("row").select(*columns)
    found = engine.collect(engine.select(rows, *dict.fromkeys(["row", *columns])))
    found = found.sort_values("row", ignore_index=True)[list(columns)]
    kinds = engine.types(rows)
    with_gaps = {name: float for name in columns if kinds[name] == "int" and found[name].hasnans}
    return found.astype(
        with_gaps | {name: "boolean" for name in columns if kinds[name] == "boolean"}
    )


def with_columns(frame: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """A copy with the results' rows beside its own, and columns named as in a job's output."""
    names = header_of(frame).output_names(list(results.columns)).values()
    given = zip([*frame.columns, *results.columns], names, strict=True)
    labels = [label if str(label) == name else name for label, name in given]
    joined = pd.concat([frame.reset_index(drop=True), results.reset_index(drop=True)], axis=1)
    return joined.set_axis(labels, axis=1).set_axis(frame.index)
