"""Pre-trained word vectors as they are published. Only the words asked for are kept."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from paraspark.core.digests import files_in
from paraspark.core.errors import UserError, listed
from paraspark.core.machine import temporary_folder
from paraspark.papers.aravec import spellings
from paraspark.papers.word_vectors import Floats, WordVectors

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
LONGEST_LINE = 1_000_000
NUMBER = re.compile(rb"[-+0-9.eE]+|nan|-?inf")


def load_pretrained(path: Path, words: Collection[str], *, trust_pickle: bool) -> WordVectors:
    """The vectors of `words`, each under the first of its spellings that the file has."""
    wanted = {spelling for word in words for spelling in spellings(word)}
    try:
        with _model_file(path, trust_pickle) as file:
            vectors = (
                _read_pickle(file, wanted) if _is_pickle(file) else _read_word2vec(file, wanted)
            )
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"--vectors {path.name} can't be read ({error}). It takes AraVec's zip or folder, a "
            "gensim file, word2vec text or binary, or fastText's .vec."
        ) from None
    vectors = {word: vector for word, vector in vectors.items() if np.isfinite(vector).all()}
    if not vectors:
        raise UserError(f"--vectors {path.name} has none of the input's words.")
    place = {spelling: row for row, spelling in enumerate(sorted(vectors))}
    known = ((word, [place[s] for s in spellings(word) if s in place]) for word in words)
    matrix = np.stack([vectors[spelling] for spelling in place])
    return WordVectors({word: rows[0] for word, rows in known if rows}, matrix)


@contextmanager
def _model_file(path: Path, trust_pickle: bool) -> Iterator[Path]:
    """The one model in a zip or folder, or the file itself."""
    if path.is_dir():
        files = [path / file for file in files_in(path) if file.suffix not in (".npy", ".zip")]
        models = [file for file in files if _is_pickle(file) or _shape(file)]
        if len(models) != 1:
            names = listed(file.name for file in models) or "none"
            raise UserError(f"--vectors needs one model in {path.name}, and found: {names}.")
        with _model_file(models[0], trust_pickle) as file:
            yield file
    elif _start(path).startswith(b"PK\x03\x04"):
        with temporary_folder() as folder:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder / path.name)
            with _model_file(folder / path.name, trust_pickle) as file:
                yield file
    elif _is_pickle(path) and not trust_pickle:
        raise UserError(
            f"{path.name} is a Python pickle, and loading a pickle can run any code. "
            "If you trust where it came from, add --trust-pickle."
        )
    else:
        yield path


def _open(path: Path) -> IO[bytes]:
    opener: Any = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rb")


def _start(path: Path) -> bytes:
    with _open(path) as file:
        return file.read(64)


def _is_pickle(path: Path) -> bool:
    return _start(path).startswith(b"\x80")


def _shape(path: Path) -> tuple[int, int] | None:
    """The words and dimensions that the first line of a word2vec file states."""
    header = _start(path).removeprefix(b"\xef\xbb\xbf").split(b"\n")[0].split()
    is_shape = len(header) == 2 and all(number.isdigit() for number in header)
    return (int(header[0]), int(header[1])) if is_shape else None


def _read_pickle(path: Path, wanted: set[str]) -> dict[str, Floats]:
    from gensim.utils import SaveLoad  # Slow to import.

    try:
        model = SaveLoad.load(str(path), mmap=None if path.suffix == ".gz" else "r")
        vectors = getattr(model, "wv", model)
        return {word: np.array(vectors[word]) for word in wanted if word in vectors.key_to_index}
    except Exception as error:  # A pickle can raise anything.
        raise ValueError(f"{type(error).__name__}: {error}") from None


def _read_word2vec(path: Path, wanted: set[str]) -> dict[str, Floats]:
    """gensim's reader would parse and hold every vector: gigabytes, for a few thousand words."""
    if _start(path).startswith(FASTTEXT_MAGIC):
        raise ValueError("it is fastText's own binary format")
    shape = _shape(path)
    if shape is None:
        raise ValueError("its first line does not give the words and dimensions")
    count, dimensions = shape
    encoded = {word.encode(): word for word in wanted}
    vectors: dict[str, Floats] = {}
    with _open(path) as file:
        file.readline()
        start = file.tell()
        is_text = _is_text_row(file.readline(LONGEST_LINE), dimensions)
        file.seek(start)
        for _ in range(count):
            word, values = _text_row(file) if is_text else _binary_row(file, dimensions)
            # A phrase with spaces in it starts like a word, and has too many values.
            if word in encoded and not (is_text and len(values.split()) > dimensions):
                vector = np.array(values.split(), "f4") if is_text else np.frombuffer(values, "<f4")
                vectors.setdefault(encoded[word], vector.reshape(dimensions))
    return vectors


def _is_text_row(line: bytes, dimensions: int) -> bool:
    values = line.split()[-dimensions:]
    return len(values) == dimensions and all(NUMBER.fullmatch(value) for value in values)


def _text_row(file: IO[bytes]) -> tuple[bytes, bytes]:
    word, _, values = file.readline(LONGEST_LINE).partition(b" ")
    if not values:
        raise EOFError("it is cut short")
    return word, values


def _binary_row(file: IO[bytes], dimensions: int) -> tuple[bytes, bytes]:
    word = bytearray()
    while (byte := file.read(1)) not in (b" ", b""):
        word += byte
    values = file.read(4 * dimensions)
    if len(values) < 4 * dimensions:
        raise EOFError("it is cut short")
    return bytes(word).lstrip(b"\n"), values
