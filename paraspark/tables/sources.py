"""From a file, folder or glob to the files to read."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from paraspark.errors import UserError, listed
from paraspark.runtime.storage import Entry, Storage, shown

FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "lines",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".xlsx": "workbook",
    ".parquet": "parquet",
}
SUPPORTED = ".csv, .tsv, .txt and .jsonl (each also as .gz), .xlsx and .parquet"


@dataclass(frozen=True)
class Source:
    name: str
    path: str
    files: list[Entry]
    skipped: list[str]


def format_of(file: Entry) -> str | None:
    name = file.name.lower()
    kind = FORMATS.get(PurePosixPath(name.removesuffix(".gz")).suffix)
    return None if name.endswith(".gz") and kind in ("workbook", "parquet") else kind


def find_source(storage: Storage, given: str) -> Source:
    """The files come in the order of their paths, which is the order of the rows."""
    path = storage.qualify(given)
    exact = storage.entry(path)  # A file may really be called "pairs [final].csv".
    matches = [exact] if exact else storage.glob(path)
    if not matches:
        garbled = " Its letters were lost on the way: set LC_ALL=C.UTF-8." * ("\ufffd" in given)
        raise UserError(f"There is no file or folder {shown(path)}.{garbled}")
    entries = []
    for match in matches:
        entries += storage.files(match.path, skip=(".", "_")) if match.is_folder else [match]
    if not exact or exact.is_folder:  # "~$" starts the lock file of a workbook that is open.
        entries = [file for file in entries if not file.name.startswith((".", "~$", "_SUCCESS"))]
    if arriving := [file.name for file in entries if file.name.endswith("._COPYING_")]:
        raise UserError(f"{given} is still being written ({listed(arriving, 3)}). Try again later.")
    files = [file for file in entries if format_of(file)]
    if not files:
        raise UserError(f"Nothing at {given} has an ending that paraspark reads: {SUPPORTED}.")
    kinds = {format_of(file) for file in files}
    if len(kinds) > 1 and kinds & {"parquet", "jsonl", "lines"}:
        raise UserError(
            f"{given} mixes formats ({listed((file.name for file in files), 5)}). "
            "Pick one with a glob, such as 'folder/*.csv'."
        )
    return Source(given, path, files, [file.name for file in entries if not format_of(file)])
