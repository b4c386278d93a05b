"""Whether a text can be scored."""

import regex

MAX_CHARACTERS = 100_000
OK, EMPTY, TOO_LONG, TRANSLATION_FAILED = "ok", "empty_text", "too_long", "translation_failed"
VISIBLE = r"[^\p{Z}\p{Cf}\p{Cc}]"
HAS_VISIBLE = regex.compile(VISIBLE).search


def status_of(*texts: str | None, longest: int = MAX_CHARACTERS) -> str:
    if any(len(text or "") > longest for text in texts):
        return TOO_LONG
    return OK if all(HAS_VISIBLE(text or "") for text in texts) else EMPTY
