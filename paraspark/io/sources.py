"""From a file, folder or glob to the files to read, and the columns that their folders add."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from paraspark.core.errors import UserError, listed, pasted
from paraspark.core.progress import note
from paraspark.core.storage import Entry, Storage, literal, name_of, shown
from paraspark.io.arrow_files import SPARKS_DIGITS
from paraspark.io.options import FORMATS

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"

DELTA_LOG = "_delta_log"
# The marks of a table's folder, as globs.
LAKES = {"Delta Lake": DELTA_LOG, "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
STREAM_LOG, BATCH = "_spark_metadata", re.compile(r"(\d+)(\.compact)?")
NOTE_BYTES = 10_000_000

COMPRESSIONS = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
COLUMNAR = ("parquet", "arrow")
# Tables, whose rows are first written out as Parquet.
CATALOG, DELTA = "table", "delta"
TABLE_PREFIX = "table:"
# These are read alike, so one folder may mix them.
SHEETS = {"csv", "tsv", "xlsx"}
# Other programs' notes, which --input-format does not make into data.
NO_DATA = re.compile(r"^(_|readme|licen[cs]e)|\.(md|crc)$", re.IGNORECASE)
SUPPORTED = (
    ".csv, .tsv, .txt, .jsonl and .json (each also as .gz, .zst, .bz2 or .xz), .xlsx, .parquet, "
    ".arrow and .feather"
)


@dataclass(frozen=True)
class Partition:
    """`values` has one for each file, and `kind` is the Spark type to cast them to."""

    name: str
    values: list[str | None]
    kind: str


def partitions_of(paths: Sequence[str]) -> list[Partition]:
    """`paths` are those of files, from the input's folder down."""
    folders = list(map(_named_folders, paths))
    partitions = []
    for name in dict.fromkeys(name for named in folders for name in named):
        values = [None if named.get(name) == NO_VALUE else named.get(name) for named in folders]
        partitions.append(Partition(name, values, _kind({v for v in values if v is not None})))
    return partitions


def _named_folders(path: str) -> dict[str, str]:
    parts = (folder.partition("=") for folder in path.split("/")[:-1])
    return {unquote(name): unquote(value) for name, equals, value in parts if name and equals}


def _kind(values: set[str]) -> str:
    """What Spark would infer, if each value can be written back as it was: 007 is no number."""
    if values and all(re.fullmatch(r"0|-?[1-9][0-9]*", value) for value in values):
        if (digits := max(len(value.lstrip("-")) for value in values)) > SPARKS_DIGITS:
            return "string"
        bits = max(max(number, ~number).bit_length() for number in map(int, values))
        return "int" if bits < 32 else "bigint" if bits < 64 else f"decimal({digits},0)"
    spellings: dict[str, Callable[[str], str]] = {
        "double": lambda value: repr(float(value)) if "." in value else "",
        "date": lambda value: date.fromisoformat(value).isoformat(),
        "timestamp": lambda value: f"{datetime.fromisoformat(value):%Y-%m-%d %H:%M:%S}",
    }
    for kind, spelling in spellings.items():
        with suppress(ValueError):
            if values and all(value and spelling(value) == value for value in values):
                return kind
    return "string"


def _folders_of(paths: Iterable[str], *, above: bool = True) -> list[str]:
    """The folder of each path and, with `above`, all that hold that one."""
    folders: set[str] = set()
    for path in paths:
        while "/" in path.partition(":")[2].lstrip("/"):
            folders.add(path := path.rpartition("/")[0])
            if not above:
                break
    return sorted(folders)


def uncommitted(storage: Storage, files: Sequence[Entry]) -> set[Entry]:
    """Those in the output of a Spark stream that its log does not name. A failed task leaves such
    files, and their rows are written again."""
    strays: set[Entry] = set()
    for folder in _folders_of(file.path for file in files):
        if not _matches(storage, f"{literal(folder)}/{STREAM_LOG}"):
            continue
        log = _matches(storage, f"{literal(folder)}/{STREAM_LOG}/[0-9]*")
        batches = sorted(
            (int(m[1]), bool(m[2]), e.path) for e in log if (m := BATCH.fullmatch(e.name))
        )
        start = max((n for n, (_, is_whole, _) in enumerate(batches) if is_whole), default=0)
        # The folder may have moved since. Each file's name is unique.
        names = set()
        for *_, path in batches[start:]:
            with storage.local_copy(path) as local, local.open(encoding="utf-8") as lines:
                names |= {
                    unquote(name_of(json.loads(line)["path"])) for line in lines if line[0] == "{"
                }
        strays |= {f for f in files if f.path.startswith(f"{folder}/") and f.name not in names}
    return strays


def refuse_lake_tables(storage: Storage, paths: Iterable[str], *, above: bool = True) -> None:
    for folder in _folders_of(paths, above=above):
        for lake, mark in LAKES.items():
            if _matches(storage, f"{literal(folder)}/{mark}"):
                way = "Give it by name, as table:NAME, or export it as plain Parquet."
                raise UserError(
                    f"{shown(folder)} is a table of {lake}, whose Parquet files also hold deleted "
                    f"and old rows. {'Name that folder itself.' if mark == DELTA_LOG else way}"
                )


def last_delta_commit(storage: Storage, folder: str) -> Entry | None:
    if not ((entry := storage.entry(folder)) and entry.is_folder):
        return None
    commits = storage.glob(f"{literal(folder)}/{DELTA_LOG}/{'[0-9]' * 20}.json")
    return commits[-1] if commits else None


def _matches(storage: Storage, pattern: str) -> list[Entry]:
    try:
        return storage.glob(pattern)
    except UserError:  # A folder above the input may not be ours to list.
        return []


def saved_dataset(storage: Storage, folder: str) -> list[Entry]:
    """The files of a folder from Hugging Face's `save_to_disk`, without those of its cache."""
    if splits := _note(storage, f"{folder}/dataset_dict.json").get("splits"):
        if len(splits) > 1:
            raise UserError(
                f"{shown(folder)} is a Hugging Face data set with the splits {listed(splits)}. "
                f"Name the folder of one, such as {pasted(f'{shown(folder)}/{splits[0]}')}."
            )
        folder = f"{folder}/{splits[0]}"
    files = []
    for listed_file in _note(storage, f"{folder}/state.json").get("_data_files", ()):
        path = f"{folder}/{name_of(listed_file['filename'])}"
        if (file := storage.entry(path)) is None:
            raise UserError(f"{shown(path)} is missing, though state.json beside it lists it.")
        files.append(file)
    return files


def _note(storage: Storage, path: str) -> dict[str, Any]:
    """Empty if the file is missing, or is something else of that name."""
    with suppress(ValueError):
        if (file := storage.entry(path)) and not file.is_folder and file.size < NOTE_BYTES:
            return (
                content if isinstance(content := json.loads(storage.read_text(path)), dict) else {}
            )
    return {}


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
        return partitions_of(self.inner_paths())

    def inner_paths(self) -> list[str]:
        """Below the folder that was named, or below a glob's fixed start."""
        is_folder = self.files[0].path.startswith(f"{self.path}/")
        root = self.path if is_folder else re.split(r"[*?\[{]", self.path)[0].rpartition("/")[0]
        inside = (f.path.removeprefix(root) if f.path != self.path else "" for f in self.files)
        return list(inside)


def names_a_table(given: str | None) -> bool:
    return bool(given and given.startswith(TABLE_PREFIX) and not Path(given).exists())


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
    if entries and entries[0].path != path and (strays := uncommitted(storage, entries)):
        names = listed(sorted(file.name for file in strays), 3)
        note(f"Not read, since their stream has not committed them: {names}")
        entries = [file for file in entries if file not in strays]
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
        is_garbled = "\ufffd" in given
        garbled = " Its letters were lost on the way: set LC_ALL=C.UTF-8." if is_garbled else ""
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
