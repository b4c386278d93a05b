"""The tables that callers pass, and pandas tables of results for them."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from paraspark.errors import UserError, quoted
from paraspark.formats.header import Header, numbered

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
    accepted = f"a Spark or pandas DataFrame{f', or a list of {items}' * lists}"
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
    if nested := nested_kind(values):
        raise header_of(frame).nested(column, nested)
    return [None if pd.isna(value) else _as_text(value) for value in values]


def nested_kind(values: Iterable[object]) -> str | None:
    return next((type(value).__name__ for value in values if is_list_like(value)), None)


def _as_text(value: object) -> str:
    """Half of a surrogate pair, which JSON can hold, is no character."""
    raw = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return raw.decode(errors="replace")


def with_columns(frame: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """A copy with the results' rows beside its own, and columns named as in a job's output."""
    names = header_of(frame).output_names(list(results.columns)).values()
    given = zip([*frame.columns, *results.columns], names, strict=True)
    labels = [label if str(label) == name else name for label, name in given]
    joined = pd.concat([frame.reset_index(drop=True), results.reset_index(drop=True)], axis=1)
    return joined.set_axis(labels, axis=1).set_axis(frame.index)
