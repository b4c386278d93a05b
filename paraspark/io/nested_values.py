"""Texts inside nested values: a field with a dotted name, and the user's turns in a chat."""

import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

# The keys of a turn's speaker and of its words: OpenAI's, and ShareGPT's.
TURN_KEYS = (("role", "content"), ("from", "value"))
USERS = ("user", "human")
SHOWN_DEPTH = 4


def turns_of(column: str) -> str:
    """The name of the column that is made from a column of chats."""
    return f"{column} (the user's turns)"


def first_step(keys: Collection[str], dotted: str) -> tuple[str, str] | None:
    """The key that a dotted name starts with, and the rest of that name. Keys may hold dots."""
    ends = [len(dotted), *(place for place in reversed(range(len(dotted))) if dotted[place] == ".")]
    for end in ends:
        if dotted[:end] in keys:
            return dotted[:end], dotted[end + 1 :]
    folded = {key.casefold(): key for key in keys}
    for end in ends:
        if (key := folded.get(dotted[:end].casefold())) is not None:
            return key, dotted[end + 1 :]
    return None


def field_of(value: Any, dotted: str) -> Any:
    """Raises KeyError if there is no such field."""
    while dotted:
        if not (step := isinstance(value, dict) and first_step(value, dotted)):
            raise KeyError(dotted)
        value, dotted = value[step[0]], step[1]
    return value


def fields_in(value: Any, name: str, depth: int = SHOWN_DEPTH) -> Iterator[tuple[str, Any]]:
    """The dotted name and the value of each field. What a list holds is shown, after `[]`."""
    if isinstance(value, dict) and value and depth:
        for key, inner in value.items():
            yield from fields_in(inner, f"{name}.{key}", depth - 1)
    elif isinstance(value, list) and value and depth:
        yield from fields_in(value[0], f"{name}[]", depth - 1)
    else:
        yield name, value


def is_turn(keys: Collection[str]) -> bool:
    return any(speaker in keys and words in keys for speaker, words in TURN_KEYS)


def is_chat(value: Any) -> bool:
    """One proper turn is enough: a tool call may have no words."""
    return any(map(is_turn, _turns(value)))


def _turns(chat: Any) -> list[dict[str, Any]]:
    """Hugging Face turns some lists of objects into an object of lists."""
    if isinstance(chat, dict) and is_turn(chat) and all(type(v) is list for v in chat.values()):
        return [dict(zip(chat, turn, strict=True)) for turn in zip(*chat.values(), strict=False)]
    return [turn for turn in chat if isinstance(turn, dict)] if isinstance(chat, list) else []


def users_turns(chat: Any) -> str | None:
    """One a line. A plain text among chats is the user's."""
    if isinstance(chat, str):
        return chat
    said = []
    for turn in _turns(chat):
        for speaker, words in TURN_KEYS:
            if _role(turn.get(speaker)) in USERS:
                said += _texts_in(turn.get(words))
                break
    return "\n".join(said) if said else None


def _role(speaker: Any) -> str:
    """Converted prompts name their speakers as "USER:" or "### Human"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(speaker)).casefold()))


def _texts_in(words: Any) -> list[str]:
    """A turn's words are a text, or a list of parts, some of which are pictures or sounds."""
    parts = words if isinstance(words, list) else [words]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]
