"""Costly results for each text or pair, in append-only Parquet.

    CACHE/KIND/v1/MAKER/SEGMENT/part-*.parquet

A run only adds segments, under new names, and a segment counts once its `_finished` file lists
its parts. So a killed run leaves nothing that is read, and runs need no lock: two that compute
the same text store it twice, and readers take one copy.
"""

import hashlib
import json
import math
import re
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pandas as pd

from paraspark.core.progress import note
from paraspark.core.stopping import on_stop
from paraspark.core.storage import Storage, literal, shown
from paraspark.engine.base import Engine, Rows, Schema, arrow_schema

FORMAT = "v1"
FINISHED = "_finished"
USED = "_used"
KINDS = ("embeddings", "translations", "verdicts", "results")
SEGMENT = re.compile(r"\d{8}T\d{6}-[0-9a-f]{12}")
DAY_SECONDS = 86_400
# An unfinished segment younger than this may belong to a run that is still at work.
ABANDONED_SECONDS = DAY_SECONDS

TEXTS_PER_TASK = 5_000


def key_of(text: str) -> bytes:
    """16 bytes that stand for a text, in the cache and in a store."""
    return hashlib.sha256(text.encode()).digest()[:16]


@dataclass(frozen=True)
class Step:
    """Costly work on a text. The cache knows it by its `kind` and its `maker`.

    `compute` adds the `columns` to rows with a `text`, and leaves out any that fail. It is given
    `chunk` texts at a time: that is the most work that a crash loses. `watch` is shown all the
    texts to compute, and what it returns is told how many are done.
    """

    kind: str
    maker: str
    columns: Schema
    compute: Callable[[Rows], Rows]
    chunk: int
    per_task: int = TEXTS_PER_TASK
    watch: Callable[[Rows], Callable[[int], None]] | None = None


class Results(NamedTuple):
    """`rows` has `text` and a step's columns. `computed` of the `texts` were not in the cache."""

    rows: Rows
    texts: int
    computed: int


def cached(engine: Engine, texts: Rows, step: Step) -> Results:
    """For rows with nothing but a distinct `text`."""
    folder, parts = f"{engine.cache}/{step.kind}/{FORMAT}/{step.maker}", []
    if engine.cache:
        texts = engine.assign(texts, with_key, key="binary")
    new = texts = engine.keep(texts)
    missing = total = engine.count(texts)
    if engine.cache and (hits := _hits(engine, texts, folder, step.columns)) is not None:
        new, parts = engine.join(texts, engine.select(hits, "key"), "key", "anti"), [hits]
        missing = engine.count(new)
        note(f"{total - missing:,} from the cache, {missing:,} new")

    chunks = math.ceil(missing / step.chunk) if engine.cache or step.watch else min(missing, 1)
    tell = step.watch(new) if step.watch and missing else lambda _: None
    for number, chunk in enumerate(
        engine.chunks(new, missing, chunks, step.per_task) if chunks else ()
    ):
        results = step.compute(chunk)
        parts.append(
            _append(engine, results, folder, step) if engine.cache else engine.keep(results)
        )
        tell(missing * (number + 1) // chunks)

    if not parts:
        return Results(engine.upload(pd.DataFrame(), {"text": "string", **step.columns}), 0, 0)
    rows = (
        engine.join(engine.concat(*parts), texts, "key") if engine.cache else engine.concat(*parts)
    )
    return Results(engine.select(rows, "text", *step.columns), total, missing)


def with_key(batch: pd.DataFrame) -> pd.DataFrame:
    return batch.assign(key=batch["text"].map(key_of))


def _hits(engine: Engine, texts: Rows, folder: str, columns: Schema) -> Rows:
    """`key` and the `columns`, or None."""
    storage = engine.storage
    whole = [s.path for s in storage.children(folder) if s.is_folder and _is_whole(storage, s.path)]
    if not whole:
        return None
    schema = arrow_schema({"key": "binary", **columns, "segment": "string"})
    stored = engine.read(whole, schema, engine.select(texts, "key"))
    hits = engine.keep(
        engine.group(stored, "key", **dict.fromkeys(columns, "first"), segment="max")
    )
    for segment in (used := engine.tally(hits, "segment")):
        _mark_used(storage, f"{folder}/{segment}")
    return engine.select(hits, "key", *columns) if used else None


def _mark_used(storage: Storage, segment: str) -> None:
    """Where a file's time can't be set, as on S3, a new file tells it."""
    before = storage.entry(marker := f"{segment}/{FINISHED}")
    storage.touch(marker)
    if before and storage.entry(marker) == before:
        with suppress(OSError):
            storage.write_text(f"{segment}/{USED}", "")


def _listing(storage: Storage, segment: str) -> str:
    return json.dumps({file.name: file.size for file in storage.parts(segment)})


def _is_whole(storage: Storage, segment: str) -> bool:
    if storage.entry(marker := f"{segment}/{FINISHED}") is None:
        return False
    if storage.read_text(marker) == _listing(storage, segment):
        return True
    note(f"Passing over {shown(segment)}: its files are not as they were written.")
    return False


def _append(engine: Engine, results: Rows, folder: str, step: Step) -> Rows:
    name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:12]}"
    rows = engine.select(results, "key", *step.columns)
    rows = engine.assign(rows, lambda batch: batch.assign(segment=name), segment="string")
    with on_stop(partial(engine.storage.delete, segment := f"{folder}/{name}")):
        written = engine.write(rows, segment)
    engine.storage.write_text(f"{segment}/{FINISHED}", _listing(engine.storage, segment))
    return engine.select(written, "key", *step.columns)


def prune(storage: Storage, root: str, *, unused_seconds: float) -> tuple[int, int]:
    """Delete the segments that no run has used for that long. Returns their count and bytes."""
    count = size = 0
    for kind in KINDS:
        for segment in storage.glob(f"{literal(root)}/{kind}/{FORMAT}/*/*"):
            if not (segment.is_folder and SEGMENT.fullmatch(segment.name)):
                continue
            files = storage.files(segment.path)
            marker = [file for file in files if file.name in (FINISHED, USED)]
            # On S3, a folder's time is always now.
            idle = time.time() - max(entry.modified for entry in marker or files or [segment])
            if idle >= max(unused_seconds, 0 if marker else ABANDONED_SECONDS):
                storage.delete(f"{segment.path}/{FINISHED}")  # First, so that no half is read.
                storage.delete(segment.path)
                count, size = count + 1, size + sum(file.size for file in files)
    return count, size
