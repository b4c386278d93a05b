"""A row's text, where it has several fields: columns, or a chat's turns.

It is written as one string, with two of Unicode's noncharacters as marks. An exact field, such as
a speaker or a picture's address, is never read by a model: rows match only if they agree in it.
"""

import hashlib
import re
from collections.abc import Sequence

from paraspark.model.text.status import HAS_VISIBLE

BREAK, EXACT = "\ufdd0", "\ufdd1"
WITHOUT_MARKS = str.maketrans(BREAK + EXACT, "\ufffd\ufffd")
# Between the fields once they are cleaned. Every model reads it as a line break.
NEXT = "\n\x1e"
SYSTEM_TURN = re.compile(f"{EXACT}system\\b[^{EXACT}]*")
LONGEST_EXACT = 300
LONGEST_ROW = 1_000_000


def plain(text: str | None) -> str:
    return (text or "").translate(WITHOUT_MARKS)


def exact(value: str) -> str:
    """A long one is known by its start and its digest."""
    if len(value) > LONGEST_EXACT:
        digest = hashlib.sha256(value.encode()).hexdigest()[:32]
        value = f"{value[:200]}… ({len(value):,} characters, {digest})"
    return EXACT + plain(value)


def joined(fields: Sequence[str], longest: int) -> str:
    """A field that is too long to read becomes exact, so that its row can still have copies."""
    if len(whole := BREAK.join(fields)) > LONGEST_ROW:
        return EXACT + exact(whole)
    return BREAK.join(EXACT + exact(field) if len(field) > longest else field for field in fields)


def has_unread(written: str) -> bool:
    """Whether a field was too long."""
    return EXACT * 2 in written


def texts_of(written: str) -> list[str]:
    """The fields that a model reads."""
    return [field for field in written.split(BREAK) if _is_read(field)]


def outline(written: str) -> list[str]:
    """What two rows must share to match: their exact fields, and which others are filled. A lone
    text has none."""
    if BREAK not in written and EXACT not in written:
        return []
    return [f if f.startswith(EXACT) else str(_is_read(f)) for f in written.split(BREAK)]


def readable(written: str) -> str:
    """A field on each line."""
    return "\n".join(filter(None, written.replace(EXACT, "").split(BREAK)))


def prose(written: str) -> str:
    """The same, without the exact fields."""
    return "\n".join(texts_of(written))


def asked_in(written: str) -> str:
    """Also without a chat's system prompt, which is the service's and not the user's."""
    return prose(SYSTEM_TURN.sub("", written))


def _is_read(field: str) -> bool:
    return not field.startswith(EXACT) and bool(HAS_VISIBLE(field))
