"""A model's tokenizer, in less than half of the memory.

A multilingual one takes 300 MB, mostly for pieces in scripts that a job may never meet. Those are
left out until a text needs them. The tokens are the same either way.
"""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

# Greek to Hebrew; the scripts of South Asia and their neighbours; those of East Asia.
SCRIPTS = "\u0370-\u05ff", "\u0900-\u1dff", "\u2e80-\ud7ff"
# A piece with one such letter always stays, so that a stray µ loads nothing.
TWO_LETTERS = [re.compile(f"[{letters}][^{letters} ]*[{letters}]") for letters in SCRIPTS]
UNUSED = "\0\0"  # It keeps a piece's number. All of these share one place in the index.


class Tokenizer:
    """It neither pads nor truncates. With `plain`, "[SEP]" in a text is text."""

    def __init__(self, path: Path, *, plain: bool = False) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Spark gave this task its cores.
        self._path, self._plain, self._absent = path, plain, TWO_LETTERS

    def encode(self, *texts: str, add_special_tokens: bool = True) -> Any:
        """Of a text or a pair."""
        whole, normalizer = " ".join(texts), self._inner.normalizer
        if self._absent and not whole.isascii():
            read = normalizer.normalize_str(whole) if normalizer else whole
            if (absent := [own for own in self._absent if not own.search(read)]) != self._absent:
                del self._inner  # Before the next is loaded, or there would be two.
                self._absent = absent
        return self._inner.encode(*texts, add_special_tokens=add_special_tokens)

    def token_to_id(self, token: str) -> int | None:
        """Of a special token."""
        return self._inner.token_to_id(token)

    @cached_property
    def _inner(self) -> Any:
        import tokenizers

        content = json.loads(self._path.read_text(encoding="utf-8"))
        # Only there does a piece that is not in a text play no part.
        self._absent = self._absent if content["model"].get("type") == "Unigram" else []
        unwanted = re.compile("|".join(own.pattern for own in self._absent))
        for piece in content["model"]["vocab"] if self._absent else ():
            if not piece[0].isascii() and unwanted.search(piece[0]):
                piece[0] = UNUSED
        text = json.dumps(content, ensure_ascii=False)
        del content
        inner = tokenizers.Tokenizer.from_str(text)
        inner.no_padding()
        inner.no_truncation()
        inner.encode_special_tokens = self._plain
        return inner
