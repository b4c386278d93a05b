"""A store's files. New ones are written beside the old, and count once a manifest names them."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark import __version__
from paraspark.core.errors import UserError, listed
from paraspark.core.lease import Lease
from paraspark.core.stopping import on_stop, uninterrupted
from paraspark.core.storage import Storage, reason_of, shown
from paraspark.engine.base import Engine, Rows, arrow_schema
from paraspark.engine.search.centres import Centres, Index, Integers
from paraspark.io.json_output import as_document
from paraspark.model.scorer import DECIDED, TYPES

# Before 4, a manifest has no `nights`, `outputs`, `outdated` or `repeats`.
# Before 3, a manifest has no `columns`, `kept` or `templates`, and no text has fields. In 1, pairs
# have no `request_probability`.
FORMAT_VERSION = 4

# Both hold a generation.
MANIFEST = re.compile(r"store-(\d{9})\.json")
PART = re.compile(r"(\d{9})-[0-9a-f]{8}(\.npy)?")
FOLDERS = ("segments", "indexes", "repeats")
# A row's rank is stored as `weakness`, and those of a pair's ends as `turn` and `choice`.
STORED_ROWS = dict.fromkeys(("number", "node", "leader"), "bigint") | {"truncated": "boolean"}
STORED_ROWS |= {"similarity": "double", "probability": "double", "first": "bigint", "id": "string"}
STORED_ROWS |= {"written": "string", "keys": "array<string>", "key": "binary", "label": "bigint"}
STORED_ROWS |= {"run": "int", "label_name": "string"}
STORED_PAIRS = {"number1": "bigint", "number2": "bigint", "similarity": "double"}
STORED_PAIRS |= {name: TYPES[name] for name in DECIDED}
STORED_PAIRS |= {"turn": "double", "weaker": "bigint", "choice": "double", "stronger": "bigint"}
STORED_PAIRS |= {"first_is_weaker": "boolean", "run": "int"}
# The representatives' columns depend on the model.
SCHEMAS = {"rows": arrow_schema(STORED_ROWS), "pairs": arrow_schema(STORED_PAIRS)}
# Representatives are by cluster, so that a small night can pass over most of a file.
ORDERS = ("number",), ("cluster", "node"), ("number1", "number2")


@dataclass(frozen=True)
class Segment:
    """A folder that is never changed. Of its `representatives`, so many are `truncated`, and the
    `longest` has so many characters."""

    name: str
    rows: int
    representatives: int
    truncated: int
    longest: int

    @classmethod
    def of(cls, rows: int, about: pd.DataFrame, name: str = "") -> "Segment":
        """`about` has each representative's `length`, and whether it is `truncated`."""
        longest = int(about["length"].to_numpy().max(initial=0))
        return cls(name, rows, len(about), int(about["truncated"].sum()), longest)


@dataclass(frozen=True)
class IndexFile:
    """Centres that were fitted when the store had so many `representatives`."""

    name: str
    representatives: int
    probes: int
    recall: float | None
    sample_pairs: int


@dataclass(frozen=True)
class Manifest:
    """`generation` counts the runs that changed the store, and is 0 before the first. Its rows
    have `numbers` below that count. `checksums` tell its model and encoder from any other. It
    compares rows by these `columns`, and never deletes those with the numbers that are `kept`.

    A row's `run` is the generation in which its night first came. `nights` has those by name, and
    `outputs` by folder. A night's results are `outdated` if they are from before that generation.
    `repeats` has a file for each night that sent other nights' rows again, from a generation on.
    """

    generation: int = 0
    numbers: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, Any] = field(default_factory=dict)
    id_types: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    index: IndexFile | None = None
    columns: tuple[str, ...] = ()
    kept: tuple[int, ...] = ()
    templates: tuple[int, ...] = ()
    nights: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)
    outdated: dict[str, int] = field(default_factory=dict)
    repeats: dict[str, str] = field(default_factory=dict)
    repeats_from: int = 0

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    @property
    def representatives(self) -> int:
        return sum(segment.representatives for segment in self.segments)

    @property
    def files(self) -> list[str]:
        return [
            *(file.name for file in (*self.segments, self.index) if file),
            *self.repeats.values(),
        ]

    def to_json(self) -> str:
        return as_document(
            {"format_version": FORMAT_VERSION, "paraspark": __version__} | asdict(self)
        )

    @classmethod
    def from_json(cls, text: str, path: str) -> "Manifest":
        try:
            content = dict(json.loads(text))
            if (version := content.pop("format_version")) > FORMAT_VERSION:
                raise UserError(f"{path} has format {version}. Upgrade paraspark to use it.")
            del content["paraspark"]
            content.setdefault("repeats_from", content["generation"] + 1)
            content["segments"] = tuple(Segment(**each) for each in content["segments"])
            content["index"] = content["index"] and IndexFile(**content["index"])
            for name in ("id_types", "columns", "kept", "templates"):
                content[name] = tuple(content.get(name, ()))
            return cls(**content)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Restore the store from a copy.") from None


class Tables(NamedTuple):
    """What a segment holds."""

    rows: Rows
    representatives: Rows
    pairs: Rows


class StoreCounts(TypedDict):
    generation: int
    rows: int
    representatives: int
    added: int


class Store:
    """`manifest` has this run's changes, which no one else sees before `commit`. The run has
    `added` so many rows, and its `night` is their `run`."""

    def __init__(self, engine: Engine, path: str) -> None:
        self._engine, self._storage = engine, engine.storage
        self.path = self._storage.qualify(path)
        self._private = f"{self.path}/.paraspark"
        self._lease = Lease(self._storage, self._private, guarded=self.path)
        self.manifest = self._opened = Manifest()
        self.added = self.night = 0

    @contextmanager
    def writing(self) -> Iterator["Store"]:
        """As its only writer. What was not committed is removed, now or by the next run."""
        existing = self._storage.entry(self.path)
        if existing and not existing.is_folder:
            raise UserError(f"--store {shown(self.path)} is a file. Name a folder.")
        self._refuse_foreign_files()

        def leave() -> None:
            with suppress(OSError):
                self._lease.release()
                self._storage.delete_if_empty(self._private)
                if not existing:
                    self._storage.delete_if_empty(self.path)

        with on_stop(leave), ExitStack() as stack:
            try:
                self._lease.acquire()
            except OSError as error:
                reason = reason_of(error)
                raise UserError(f"--store {shown(self.path)} can't be written: {reason}") from None
            stack.callback(leave)
            self.manifest = self._opened = _committed(self._storage, self.path)
            self._require_files()
            self.tidy()
            stack.callback(self._try_to_tidy)
            self._engine.admit(self.manifest.rows)
            self._engine.require_shared(self._private)
            yield self

    def counts(self) -> StoreCounts:
        now = self.manifest
        return StoreCounts(
            generation=self._opened.generation + self._has_changed(),
            rows=now.rows,
            representatives=now.representatives,
            added=self.added,
        )

    def read(self, table: str, segments: Sequence[Segment] = (), keys: Rows = None) -> Rows:
        """One of `Tables`, from these segments or from all. There must be one."""
        paths = [f"{self.path}/{each.name}/{table}" for each in segments or self.manifest.segments]
        return self._engine.read(paths, SCHEMAS.get(table), keys)

    @property
    def has_new_model(self) -> bool:
        return bool(self._opened.segments) and self.manifest.checksums != self._opened.checksums

    def repeats(self, run: int) -> Integers:
        """The numbers of other nights' rows that this one sent again, in order."""
        if not (name := self.manifest.repeats.get(str(run))):
            return np.array([], np.int64)
        with self._storage.local_copy(f"{self.path}/{name}") as path:
            return np.asarray(np.load(path))

    def write_repeats(self, run: int, numbers: ArrayLike) -> None:
        if np.array_equal(numbers := np.unique(np.asarray(numbers, np.int64)), self.repeats(run)):
            return
        repeats = {own: name for own, name in self.manifest.repeats.items() if own != str(run)}
        repeats |= {str(run): self._saved("repeats", numbers)} if len(numbers) else {}
        self.manifest = replace(self.manifest, repeats=repeats)

    def _saved(self, folder: str, values: np.ndarray) -> str:
        name = f"{folder}/{self._new_name()}.npy"
        with self._storage.new_file(f"{self.path}/{name}") as path, path.open("wb") as file:
            np.save(file, values)
        return name

    def outdate(self, runs: Iterable[int]) -> None:
        outdated = dict.fromkeys(map(str, sorted(set(runs))), self._opened.generation + 1)
        self.manifest = replace(self.manifest, outdated=self.manifest.outdated | outdated)

    def index(self) -> Index | None:
        if not (file := self.manifest.index):
            return None
        with self._storage.local_copy(f"{self.path}/{file.name}") as path:
            return Index(Centres(np.load(path)), file.probes, file.recall, file.sample_pairs)

    def write_index(self, index: Index, representatives: int) -> IndexFile:
        name = self._saved("indexes", index.centres.grid)
        return IndexFile(name, representatives, index.probes, index.recall, index.sample_pairs)

    def write_segment(self, tables: Tables, count: int) -> str:
        name = f"segments/{self._new_name()}"
        for (table, rows), order in zip(tables._asdict().items(), ORDERS, strict=True):
            ordered = self._engine.sort(rows, *order, count=count)
            self._engine.write(ordered, f"{self.path}/{name}/{table}")
        return name

    @uninterrupted()
    def commit(self) -> None:
        """One rename. A run that changed nothing leaves the store as it was."""
        if not self._has_changed():
            return
        manifest = replace(self.manifest, generation=self._opened.generation + 1)
        draft = f"{self._private}/draft-{uuid.uuid4().hex}"
        self._storage.write_text(draft, manifest.to_json())
        self._lease.confirm()
        self._storage.move_file(draft, f"{self.path}/store-{manifest.generation:09}.json")

    def _has_changed(self) -> bool:
        now, before = self.manifest, self._opened
        return now.files != before.files or now.kept != before.kept or self.has_new_model

    def _new_name(self) -> str:
        """Not one that a stalled run, which has lost its lease, could still be writing to."""
        return f"{self._opened.generation + 1:09}-{uuid.uuid4().hex[:8]}"

    def _parts(self) -> dict[str, int]:
        """The segments and other files that are there, and the generation of each."""
        return {
            f"{folder}/{entry.name}": int(match[1])
            for folder in FOLDERS
            for entry in self._storage.children(f"{self.path}/{folder}")
            if (match := PART.fullmatch(entry.name))
        }

    def _try_to_tidy(self) -> None:
        with suppress(OSError, UserError):  # The next run does it.
            self.tidy()

    def tidy(self) -> None:
        """Removes what the newest manifest does not name."""
        self._lease.confirm()
        storage, kept = self._storage, _committed(self._storage, self.path).files
        stale = [e.path for e in storage.children(self._private) if e.name.startswith("draft-")]
        stale += [f"{self.path}/{name}" for name in self._parts() if name not in kept]
        for path in (*_manifests(self._storage, self.path)[:-1], *stale):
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
        if foreign and not _manifests(self._storage, self.path):
            raise UserError(
                f"--store {shown(self.path)} is not a store: it holds {listed(foreign, 3)}. "
                "Name a store, or a new folder to start one."
            )


def _manifests(storage: Storage, store: str) -> list[str]:
    return [entry.path for entry in storage.children(store) if MANIFEST.fullmatch(entry.name)]


def _committed(storage: Storage, store: str) -> Manifest:
    if not (paths := _manifests(storage, store)):
        return Manifest()
    return Manifest.from_json(storage.read_text(paths[-1]), shown(paths[-1]))


def scratch_in(storage: Storage, store: str) -> str:
    """A new name, for a folder that the store's next `tidy` removes."""
    return f"{storage.qualify(store)}/.paraspark/draft-{uuid.uuid4().hex}"


def holds(storage: Storage, path: str | None, record: Mapping[str, Any]) -> bool:
    """Whether a store, if one is named, still has what the run with this `run.json` left."""
    if not (path and (counts := record.get("store"))):
        return True
    now = _committed(storage, storage.qualify(path))
    since = now.outdated.get(str(record.get("night", counts["generation"])), 0)
    return since <= counts["generation"] <= now.generation
