"""An output folder is finished, or plainly unfinished (it has no `run.json`); never a mix."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from paraspark.core.errors import UserError, listed
from paraspark.core.lease import Lease
from paraspark.core.stopping import on_stop, uninterrupted
from paraspark.core.storage import Storage, name_of, real_path, reason_of, shown
from paraspark.io.json_output import as_document
from paraspark.io.sources import DELTA_LOG

RUN_FILE = "run.json"
JOURNAL = "files-"
# Spark's one file for each partition is published under the name that the local engine gives it.
# What is kept or removed of an input has that input's own names.
SPARKS_PART = re.compile(r"^((?!kept/|removed/).*/part-\d+)-[0-9a-f-]{36}-c000\.(?:\w+\.)?parquet$")


class OutputFolder:
    """Its hidden `.paraspark/` holds the lease, the staging folder and, while a run publishes,
    the names of the files that are paraspark's to delete."""

    def __init__(self, storage: Storage, path: str) -> None:
        self._storage = storage
        self.path = storage.qualify(path)
        self._private = f"{self.path}/.paraspark"
        self._lease = Lease(storage, self._private, guarded=self.path)
        staging = f"{self._private}/staging-{uuid.uuid4().hex[:12]}"
        self.scratch = f"{staging}/scratch"
        self.draft = f"{staging}/draft"

    def finished_run(self) -> dict[str, Any] | None:
        """The content of `run.json`, if paraspark finished a run here."""
        record = self._read_json(f"{self.path}/{RUN_FILE}")
        return record if "paraspark" in record else None

    def refuse_to_hold(self, paths: Sequence[str]) -> None:
        for path in paths:
            if any(f"{form}/".startswith(f"{self.path}/") for form in (path, real_path(path))):
                raise UserError(
                    f"--output {shown(self.path)} holds {shown(path)}, which this run needs. "
                    "Choose another folder for the output."
                )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder as its only writer, and leave no staged files behind."""
        existing = self._storage.entry(self.path)
        if existing and not existing.is_folder:
            raise UserError(f"--output {shown(self.path)} is a file. Name a folder.")
        leave = partial(self._leave, was_there=existing is not None)
        with on_stop(leave):
            try:
                self._lease.acquire()
            except OSError as error:
                reason = reason_of(error)
                raise UserError(f"--output {shown(self.path)} can't be written: {reason}") from None
            try:
                self._clear_staging()
                self._refuse_foreign_files()
                yield
            finally:
                leave()

    def _leave(self, *, was_there: bool) -> None:
        with suppress(OSError):  # Then the next run clears up.
            self._storage.delete(self.draft.removesuffix("/draft"))
            self._lease.release()
            self._storage.delete_if_empty(self._private)
            if not was_there:
                self._storage.delete_if_empty(self.path)

    @uninterrupted()
    def publish(self, record: dict[str, Any]) -> None:
        """Put the files of `draft` in the place of the earlier run's, and `run.json` last."""
        storage = self._storage
        drafts = [n for n in self._names_in(self.draft) if not name_of(n).startswith("_")]
        # A Delta table's log names its files.
        is_delta = any(f"/{DELTA_LOG}/" in name for name in drafts)
        new = drafts if is_delta else [SPARKS_PART.sub(r"\1.parquet", name) for name in drafts]
        storage.write_text(f"{self.draft}/{RUN_FILE}", as_document(record | {"files": new}))
        self._lease.confirm()
        self._refuse_foreign_files()
        old = self._names_in(self.path)
        self._claim([*old, *new])
        storage.delete(f"{self.path}/{RUN_FILE}")
        for name in old:
            storage.delete(f"{self.path}/{name}")
        folders = {str(folder) for name in old for folder in PurePosixPath(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            storage.delete_if_empty(f"{self.path}/{folder}")
        self._claim(new)
        # A Delta table's log comes after the files that it names.
        moves = sorted(zip(drafts, new, strict=True), key=lambda names: "/_" in names[0])
        for draft, name in [*moves, (RUN_FILE, RUN_FILE)]:
            storage.move_file(f"{self.draft}/{draft}", f"{self.path}/{name}")

    def _claim(self, names: list[str]) -> None:
        """Under a new name, so that a full disk can't wipe out the list of an unfinished run."""
        earlier = self._journals()
        journal = f"{self._private}/{JOURNAL}{uuid.uuid4().hex[:12]}.json"
        self._storage.write_text(journal, as_document({"files": names}))
        for path in earlier:
            self._storage.delete(path)

    def _journals(self) -> list[str]:
        return [e.path for e in self._storage.children(self._private) if e.name.startswith(JOURNAL)]

    def _names_in(self, folder: str) -> list[str]:
        files = self._storage.files(folder, skip=(".",))
        return [f.path.removeprefix(f"{folder}/") for f in files if not f.name.startswith(".")]

    def _read_json(self, path: str) -> dict[str, Any]:
        """Empty if the file is missing, cut short, or something else altogether."""
        entry = self._storage.entry(path)
        with suppress(ValueError):
            if entry and not entry.is_folder:
                content = json.loads(self._storage.read_text(path))
                return content if isinstance(content, dict) else {}
        return {}

    def _refuse_foreign_files(self) -> None:
        records = [r for r in (self.finished_run(), *map(self._read_json, self._journals())) if r]
        ours = {name for record in records for name in (*record.get("files", ()), RUN_FILE)}
        if foreign := [name for name in self._names_in(self.path) if name not in ours]:
            raise UserError(
                f"--output {shown(self.path)} holds files that paraspark did not write "
                f"({listed(foreign, 3)}). Nothing was deleted. Move them, or name another folder."
            )

    def _clear_staging(self) -> None:
        """Remove what killed runs left."""
        for entry in self._storage.children(self._private):
            if entry.name.startswith("staging-"):
                self._storage.delete(entry.path)
