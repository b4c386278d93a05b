"""Whether a text can be scored."""

import regex

MAX_CHARACTERS = 100_000
OK, EMPTY, TOO_LONG, TRANSLATION_FAILED = "ok", "empty_text", "too_long", "translation_failed"
VISIBLE = r"[^\p{Z}\p{Cf}\p{Cc}]"  # Java reads it too.


def status_of(*texts: str | None) -> str:
    if any(len(text or "") > MAX_CHARACTERS for text in texts):
        return TOO_LONG
    return OK if all(regex.search(VISIBLE, text or "") for text in texts) else EMPTY
