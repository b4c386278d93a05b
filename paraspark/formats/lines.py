"""A text file's lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from paraspark.errors import UserError
from paraspark.formats.records import Layout

MAX_LINE_CHARACTERS = 64_000_000
# UTF-8's byte order mark, as the encodings of Windows read it.
MISREAD_MARKS = tuple("\ufeff".encode().decode(f"windows-{page}") for page in (1252, 1256))
SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff" * 4: "arrow", b"PK\3\4": "xlsx"}


@contextmanager
def open_lines(
    path: Path, name: str, layout: Layout, *, piece: int | None = None
) -> Iterator[Iterator[str]]:
    """The lines with their endings or, for a file that need have none, pieces of that length."""
    try:
        file = xopen(path, "rt", threads=0, encoding=layout.encoding or "utf-8", newline="")
    except LookupError:
        option = f"{layout.encoding_option} {layout.encoding}"
        raise UserError(f"{option} is unknown. Try windows-1256 or utf-16.") from None
    except OSError as error:
        raise UserError(f"{name} can't be opened: {error.strerror}.") from None
    with file:
        yield _lines(file, path, name, layout, piece)


def _lines(
    file: IO[str], path: Path, name: str, layout: Layout, piece: int | None
) -> Iterator[str]:
    read, limit = (file.read, piece) if piece else (file.readline, MAX_LINE_CHARACTERS)
    encoding = layout.encoding or "UTF-8"
    try:
        line = read(limit).removeprefix("\ufeff")
        if line.startswith(MISREAD_MARKS) and encoding.lower() not in ("utf-8", "utf8"):
            raise UserError(f"{name} is marked as UTF-8, but the encoding given is {encoding}.")
        if "\0" in line[:4]:
            raise _not_text(path, name, layout)
        number = 1
        while line:
            if len(line) >= MAX_LINE_CHARACTERS - 1:
                most = f"{MAX_LINE_CHARACTERS:,} characters"
                raise UserError(f"{name}, line {number}: a line may hold at most {most}.")
            yield line
            line = read(limit)
            number += 1
    except UnicodeError:
        raise _not_text(path, name, layout) from None
    except (UserError, MemoryError):
        raise
    except Exception as error:  # Each of xopen's decompressors has errors of its own.
        raise UserError(f"{name} is cut short or damaged: {error}.") from None


def _not_text(path: Path, name: str, layout: Layout) -> UserError:
    with path.open("rb") as file:
        start = file.read(8)
    if kind := next((k for mark, k in SIGNATURES.items() if start.startswith(mark)), None):
        return UserError(f"{name} is not text, and looks like {kind}. Try --input-format {kind}.")
    return UserError(
        f"{name} is not {layout.encoding or 'UTF-8'} text. Name its encoding with "
        f"{layout.encoding_option}: windows-1256 for Arabic from Windows, windows-1252 for Spanish "
        "or English, utf-16 for Excel's Unicode text."
    )
