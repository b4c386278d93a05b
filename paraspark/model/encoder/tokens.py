"""The encoder's tokenizer and token vectors. Stored models compute with this code."""

import os
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

TABLE = "token_vectors.npy"
UNKNOWN_TOKENS = ("<unk>", "[UNK]")
OTHER_SCRIPT = regex.compile(r"[\p{L}\p{M}--\p{Latin}--\p{Arabic}--\p{Inherited}]+", regex.V1)
LETTERS_IN_TWO_PIECES = 7


def write_table(embeddings: NDArray[np.floating], folder: Path) -> None:
    """Centred, since the embeddings share a large common part, and stored in 8 bits."""
    centred = embeddings - embeddings.mean(axis=0)
    scale = 127 / (6 * centred.std())
    np.save(folder / TABLE, np.clip(np.round(centred * scale), -127, 127).astype(np.int8))


@lru_cache(maxsize=1)
def load_tokenizer(folder: Path) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Spark gave this task its cores.
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def is_a_word(tokenizer: Any, code: str) -> bool:
    """A word in capitals looks like a code. The tokenizer has a real word in few pieces."""
    pieces = tokenizer.encode(code.lower(), add_special_tokens=False).ids
    return code.isalpha() and len(pieces) <= 1 + len(code) // LETTERS_IN_TWO_PIECES


def differ_in_unknown_letters(tokenizer: Any, first: str, second: str) -> bool:
    """Whether two texts differ in letters that the encoder has no tokens for."""
    a, b = (set(OTHER_SCRIPT.findall(text)) for text in (first, second))
    if not (differing := " ".join(a ^ b)):
        return False
    encoded = tokenizer.encode(differing, add_special_tokens=False)
    unknown = {tokenizer.token_to_id(token) for token in UNKNOWN_TOKENS}
    spans = (span for n, span in zip(encoded.ids, encoded.offsets, strict=True) if n in unknown)
    unread = "".join(differing[start:end] for start, end in spans)
    in_first, in_second = Counter(first), Counter(second)
    return 2 * len(unread) > len(differing) or any(in_first[c] != in_second[c] for c in unread)
