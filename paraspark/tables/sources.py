"""From a file, folder or glob to the files to read."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from paraspark.errors import UserError, listed
from paraspark.formats.partitions import Partition, partitions_of
from paraspark.options.files import FORMATS
from paraspark.runtime.storage import Entry, Storage, shown
from paraspark.tables.managed_folders import last_delta_commit, refuse_lake_tables, saved_dataset

COMPRESSIONS = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
COLUMNAR = ("parquet", "arrow")
# Tables, whose rows are first written out as Parquet.
CATALOG, DELTA = "table", "delta"
# These are read alike, so one folder may mix them.
SHEETS = {"csv", "tsv", "xlsx"}
# Other programs' notes, which --input-format does not make into data.
NO_DATA = re.compile(r"^(_|readme|licen[cs]e)|\.(md|crc)$", re.IGNORECASE)
SUPPORTED = (
    ".csv, .tsv, .txt, .jsonl and .json (each also as .gz, .zst, .bz2 or .xz), .xlsx, .parquet, "
    ".arrow and .feather"
)


@dataclass(frozen=True)
class Source:
    """`formats` has one for each of the `files`. A Delta table's one file is its last commit. A
    catalog's table has none, but a `digest` of its rows."""

    name: str
    path: str
    files: list[Entry]
    formats: list[str]
    skipped: list[str]
    digest: str = ""

    def name_of(self, file: Entry) -> str:
        return self.name if file.path == self.path else shown(file.path)

    def partitions(self) -> list[Partition]:
        """From the folders below the one that was named, or below a glob's fixed start."""
        is_folder = self.files[0].path.startswith(f"{self.path}/")
        root = self.path if is_folder else re.split(r"[*?\[{]", self.path)[0].rpartition("/")[0]
        inside = (f.path.removeprefix(root) if f.path != self.path else "" for f in self.files)
        return partitions_of(list(inside))


def format_of(file: Entry) -> str | None:
    """As its ending tells."""
    name = file.name.lower()
    kind = FORMATS.get(PurePosixPath(COMPRESSIONS.sub("", name)).suffix[1:])
    return None if COMPRESSIONS.search(name) and kind in ("xlsx", *COLUMNAR) else kind


def find_source(
    storage: Storage, given: str, named_format: str | None = None, *, overrules: bool = True
) -> Source:
    """The files come in the order of their paths, which is the order of the rows.

    `named_format` is for files whose ending tells none. If it `overrules`, also for the others.
    """
    path = storage.qualify(given)
    if commit := last_delta_commit(storage, path):
        return Source(given, path, [commit], [DELTA], [])
    entries = _entries(storage, given, path)
    if arriving := [file.name for file in entries if file.name.endswith("._COPYING_")]:
        raise UserError(f"{given} is still being written ({listed(arriving, 3)}). Try again later.")
    kinds = {file: format_of(file) for file in entries}
    if named_format and (overrules or not any(kinds.values())):
        kinds = _as_named(kinds, FORMATS[named_format], path)
    chosen = {file: kind for file, kind in kinds.items() if kind}
    if "parquet" in chosen.values() or not chosen:
        refuse_lake_tables(storage, [file.path for file in chosen or entries])
    if not entries or (named_format and not chosen):
        raise UserError(f"{given} holds no files of data.")
    if not chosen:
        raise UserError(
            f"Nothing at {given} has an ending that paraspark reads: {SUPPORTED}. "
            "If it is in one of these formats, say which with --input-format."
        )
    if len(found := set(chosen.values())) > 1 and not found <= SHEETS:
        raise UserError(
            f"{given} mixes formats ({listed((file.name for file in chosen), 5)}). "
            "Pick one with a glob, such as 'folder/*.csv'."
        )
    skipped = [file.name for file in entries if file not in chosen]
    return Source(given, path, list(chosen), list(chosen.values()), skipped)


def _entries(storage: Storage, given: str, path: str) -> list[Entry]:
    exact = storage.entry(path)  # A file may really be called "pairs [final].csv".
    if exact and not exact.is_folder:
        return [exact]
    matches = [exact] if exact else storage.glob(path)
    if not matches:
        garbled = " Its letters were lost on the way: set LC_ALL=C.UTF-8." * ("\ufffd" in given)
        raise UserError(f"There is no file or folder {shown(path)}.{garbled}")
    entries = []
    for match in matches:
        if match.is_folder:
            refuse_lake_tables(storage, [f"{match.path}/"], above=False)
            entries += saved_dataset(storage, match.path) or storage.files(
                match.path, skip=(".", "_")
            )
        else:
            entries.append(match)
    # "~$" starts the lock file of a workbook that is open.
    return [file for file in entries if not file.name.startswith((".", "~$", "_SUCCESS"))]


def _as_named(kinds: dict[Entry, str | None], named: str, path: str) -> dict[Entry, str | None]:
    """Where some files have the named format's ending, other formats' files are left out."""
    is_mixed = named in kinds.values()

    def is_named(file: Entry, kind: str | None) -> bool:
        is_data = file.path == path or not NO_DATA.search(file.name)
        return kind == named or (is_data and not (kind and is_mixed))

    return {file: named if is_named(file, kind) else None for file, kind in kinds.items()}
