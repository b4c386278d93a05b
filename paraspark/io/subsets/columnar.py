"""Parquet and Arrow files keep their own types."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from paraspark.io.arrow_files import (
    BATCH_ROWS,
    ROW_GROUP_BYTES,
    open_parquet,
    parquet_schema,
    range_indexes,
)
from paraspark.io.subsets.splitting import Split, beside_added

CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZO": "SNAPPY"}


def split_parquet(split: Split) -> None:
    with open_parquet(split.path) as file:
        about = file.metadata
        codec = about.row_group(0).column(0).compression if about.num_row_groups else "SNAPPY"
        writer = partial(
            pq.ParquetWriter,
            compression=CODECS.get(codec, codec),
            use_deprecated_int96_timestamps=any(x.physical_type == "INT96" for x in file.schema),
        )
        indexes = range_indexes(parquet_schema(file))
        _split(split, file.schema_arrow, file.iter_batches(BATCH_ROWS), writer, indexes)


def split_arrow(split: Split) -> None:
    with pa.memory_map(str(split.path)) as file:
        if file.read_at(4, 0) in (b"ARRO", b"FEA1"):
            table, writer = feather.read_table(split.path, memory_map=True), pa.ipc.new_file
        else:
            file.seek(0)
            table, writer = pa.ipc.open_stream(file).read_all(), pa.ipc.new_stream
        indexes = {n: i for n, i in range_indexes(table.schema).items() if len(i) == len(table)}
        _split(split, table.schema, table.to_batches(BATCH_ROWS), writer, indexes)


def _split(
    split: Split,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    writer: Callable[[str, pa.Schema], Any],
    indexes: dict[str, range],
) -> None:
    """pandas stores evenly spaced `indexes` only as a note. With rows missing they are columns."""
    for name in indexes:
        schema = schema.append(pa.field(name, pa.int64()))
    named = map(pa.Field.with_name, schema, beside_added(schema.names))
    # Programs' notes list the columns. Only pandas allows for more, and none for other names.
    notes = {key: note for key, note in (schema.metadata or {}).items() if key == b"pandas"}
    notes = notes if beside_added(schema.names) == schema.names else {}
    schemas = schema, pa.schema([*named, *split.removals.schema], notes)
    with ExitStack() as stack:
        paths = map(str, (split.kept, split.removed))
        files = [stack.enter_context(file) for file in map(writer, paths, schemas)]
        held: list[list[pa.Table]] = [[], []]

        def flush() -> None:
            for file, tables in zip(files, held, strict=True):
                if sum(map(len, tables)):
                    file.write_table(pa.concat_tables(tables).combine_chunks())
                tables.clear()

        start = size = 0
        for batch in batches:
            end = start + len(batch)
            counted = (pa.array(index[start:end], pa.int64()) for index in indexes.values())
            table = pa.table([*batch.columns, *counted], schema=schema)
            rows, added = split.removals.of_rows(range(start + 1, end + 1))
            # Arrow can slice every type, but not filter all of them.
            gaps = zip([0, *(rows + 1)], [*rows, len(table)], strict=True)
            held[0] += (table[first:last] for first, last in gaps if last > first)
            gone = pa.concat_tables([table[:0], *(table.slice(row, 1) for row in rows)])
            held[1].append(pa.table([*gone.columns, *added.columns], schema=schemas[1]))
            start, size = end, size + batch.get_total_buffer_size()
            if size > ROW_GROUP_BYTES:
                flush()
                size = 0
        flush()
