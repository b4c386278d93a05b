"""A store's files. New ones are written beside the old, and count once a manifest names them."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

import numpy as np
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.errors import UserError, listed
from paraspark.runtime.disk_storage import storage_of
from paraspark.runtime.lease import Lease
from paraspark.runtime.probing import require_shared
from paraspark.runtime.scratch import write_and_reopen
from paraspark.runtime.storage import FAULTS, REFUSALS, Storage, literal, reason_of, shown
from paraspark.search.centres import Centres, Index
from paraspark.stopping import on_stop, uninterrupted
from paraspark.store.manifest import IndexFile, Manifest, Segment

# Both hold a generation.
MANIFEST = re.compile(r"store-(\d{9})\.json")
PART = re.compile(r"(\d{9})-[0-9a-f]{8}(\.npy)?")
FOLDERS = ("segments", "indexes")


class Tables(NamedTuple):
    """What a segment holds."""

    rows: DataFrame
    representatives: DataFrame
    pairs: DataFrame


class StoreCounts(TypedDict):
    generation: int
    rows: int
    representatives: int
    added: int


class Store:
    """`manifest` has this run's changes, which no one else sees before `commit`."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self._spark, self._storage = spark, storage_of(spark)
        self.path = self._storage.qualify(path)
        self._private = f"{self.path}/.paraspark"
        self._lease = Lease(self._storage, self._private, guarded=self.path)
        self.manifest = self._opened = Manifest()

    @contextmanager
    def writing(self) -> Iterator["Store"]:
        """As its only writer. What was not committed is removed, now or by the next run."""
        existing = self._storage.entry(self.path)
        if existing and not existing.is_folder:
            raise UserError(f"--store {shown(self.path)} is a file. Name a folder.")
        self._refuse_foreign_files()

        def leave() -> None:
            with suppress(*FAULTS):
                self._lease.release()
                self._storage.delete_if_empty(self._private)
                if not existing:
                    self._storage.delete_if_empty(self.path)

        with on_stop(leave), ExitStack() as stack:
            try:
                self._lease.acquire()
            except REFUSALS as error:
                reason = reason_of(error)
                raise UserError(f"--store {shown(self.path)} can't be written: {reason}") from None
            stack.callback(leave)
            self.manifest = self._opened = self._committed()
            self._require_files()
            self._tidy()
            stack.callback(self._try_to_tidy)
            require_shared(self._spark, [self._private])
            yield self

    def counts(self) -> StoreCounts:
        now = self.manifest
        return StoreCounts(
            generation=self._opened.generation + self._has_changed(),
            rows=now.rows,
            representatives=now.representatives,
            added=now.rows - self._opened.rows,
        )

    def read(self, table: str, segments: tuple[Segment, ...] | None = None) -> DataFrame:
        """One of `Tables`, from these segments or from all. There must be one."""
        names = (segment.name for segment in segments or self.manifest.segments)
        paths = (literal(f"{self.path}/{name}/{table}") for name in names)
        rows = self._spark.read.parquet(*paths, mergeSchema=table == "pairs")
        if table == "pairs" and "request_probability" not in rows.columns:
            return rows.withColumn("request_probability", F.lit(None).cast("double"))
        return rows

    @property
    def has_new_model(self) -> bool:
        return bool(self._opened.segments) and self.manifest.checksums != self._opened.checksums

    def index(self) -> Index | None:
        if not (file := self.manifest.index):
            return None
        with self._storage.local_copy(f"{self.path}/{file.name}") as path:
            return Index(Centres(np.load(path)), file.probes, file.recall, file.sample_pairs)

    def write_index(self, index: Index, representatives: int) -> IndexFile:
        name = f"indexes/{self._new_name()}.npy"
        with self._storage.new_file(f"{self.path}/{name}") as path, path.open("wb") as file:
            np.save(file, index.centres.grid)
        return IndexFile(name, representatives, index.probes, index.recall, index.sample_pairs)

    def write_segment(self, tables: Tables) -> str:
        name = f"segments/{self._new_name()}"
        for table, rows in tables._asdict().items():
            write_and_reopen(rows, f"{self.path}/{name}/{table}")
        return name

    @uninterrupted()
    def commit(self) -> None:
        """One rename. A run that added nothing leaves the store as it was."""
        if not self._has_changed():
            return
        manifest = replace(self.manifest, generation=self._opened.generation + 1)
        draft = f"{self._private}/draft-{uuid.uuid4().hex}"
        self._storage.write_text(draft, manifest.to_json())
        self._lease.confirm()
        self._storage.move_file(draft, f"{self.path}/store-{manifest.generation:09}.json")

    def _has_changed(self) -> bool:
        return self.manifest.rows > self._opened.rows or self.has_new_model

    def _new_name(self) -> str:
        """Not one that a stalled run, which has lost its lease, could still be writing to."""
        return f"{self._opened.generation + 1:09}-{uuid.uuid4().hex[:8]}"

    def _manifests(self) -> list[str]:
        return [e.path for e in self._storage.children(self.path) if MANIFEST.fullmatch(e.name)]

    def _committed(self) -> Manifest:
        if not (paths := self._manifests()):
            return Manifest()
        return Manifest.from_json(self._storage.read_text(paths[-1]), shown(paths[-1]))

    def _parts(self) -> dict[str, int]:
        """The segments and indexes that are there, and the generation of each."""
        return {
            f"{folder}/{entry.name}": int(match[1])
            for folder in FOLDERS
            for entry in self._storage.children(f"{self.path}/{folder}")
            if (match := PART.fullmatch(entry.name))
        }

    def _try_to_tidy(self) -> None:
        with suppress(*FAULTS, UserError):  # The next run does it.
            self._tidy()

    def _tidy(self) -> None:
        """Removes what the newest manifest does not name."""
        self._lease.confirm()
        storage, kept = self._storage, self._committed().files
        stale = [e.path for e in storage.children(self._private) if e.name.startswith("draft-")]
        stale += [f"{self.path}/{name}" for name in self._parts() if name not in kept]
        for path in (*self._manifests()[:-1], *stale):
            storage.delete(path)
        for folder in FOLDERS:
            storage.delete_if_empty(f"{self.path}/{folder}")

    def _require_files(self) -> None:
        parts = self._parts()
        missing = [name for name in self.manifest.files if name not in parts]
        # A killed run leaves only the next generation's files. Any later one had a manifest.
        if missing or max(parts.values(), default=0) > self.manifest.generation + 1:
            raise UserError(
                f"The store {shown(self.path)} lacks {listed(missing, 3) or 'its store-….json'}. "
                "Restore it from a copy."
            )

    def _refuse_foreign_files(self) -> None:
        names = [entry.name for entry in self._storage.children(self.path)]
        foreign = [name for name in names if name not in FOLDERS and not name.startswith(".")]
        if foreign and not self._manifests():
            raise UserError(
                f"--store {shown(self.path)} is not a store: it holds {listed(foreign, 3)}. "
                "Name a store, or a new folder to start one."
            )


def holds(storage: Storage, path: str | None, counts: Mapping[str, Any] | None) -> bool:
    """Whether a store, if one is named, still has what a run with these `StoreCounts` left."""
    if not (path and counts):
        return True
    found = (MANIFEST.fullmatch(entry.name) for entry in storage.children(storage.qualify(path)))
    return max((int(match[1]) for match in found if match), default=0) >= counts["generation"]
