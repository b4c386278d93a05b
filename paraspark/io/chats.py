"""A chat as a list of turns, in OpenAI's layout or ShareGPT's."""

import json
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from paraspark.model.fields import exact, plain

# The keys of a turn's speaker, and of its words.
TURN_KEYS = (("role", "content"), ("from", "value"))
USER, SYSTEM = "user", "system"
ROLES = {"human": USER, "developer": SYSTEM} | dict.fromkeys(("gpt", "bot", "model"), "assistant")
# What else a turn may hold. Any other key, such as its time, is no part of what was said.
THOUGHTS = ("reasoning_content", "reasoning", "thinking", "refusal")
ATTACHED = ("tool_calls", "function_call", "images", "image", "image_url", "audio", "attachments")


def turns_of(column: str) -> str:
    """The name of the column that is made from a column of chats."""
    return f"{column} (the user's turns)"


def is_turn(keys: Collection[str]) -> bool:
    return any(speaker in keys and words in keys for speaker, words in TURN_KEYS)


def is_chat(value: Any) -> bool:
    """One proper turn is enough: a tool call may have no words."""
    return any(map(is_turn, _turns(value)))


def users_turns(chat: Any) -> str | None:
    """One a line. A plain text among chats is the user's."""
    if isinstance(chat, str):
        return chat
    parts = (part for role, own, _ in _spoken(chat) if role == USER for part in own)
    return "\n".join(text for part in parts if isinstance(text := _text(part), str)) or None


def chat_fields(cell: str | None, *, answers: bool = True) -> list[str]:
    """Each speaker, and what they said or showed. The `cell` is JSON, or else the user's words."""
    chat: Any = [{"role": USER, "content": cell}]
    with suppress(ValueError):
        chat = value if is_chat(value := json.loads(cell or "")) or value in ([], {}) else chat
    fields = []
    for role, parts, turn in _spoken(chat):
        parts = [*parts, *map(turn.get, THOUGHTS), *({key: turn.get(key)} for key in ATTACHED)]
        said = [field for part in parts for field in _as_fields(part) if field]
        if said and (answers or role in (USER, SYSTEM)):
            name = f" {turn['name']}" if turn.get("name") else ""
            fields += [exact(f"{role}{name}:"), *said]
    return fields


def _as_fields(part: Any) -> list[str]:
    if not isinstance(text := _text(part), str):
        return [as_exact(part)]
    attached = {key: part.get(key) for key in ATTACHED} if isinstance(part, dict) else None
    return [plain(text), as_exact(attached)]


def as_exact(value: Any) -> str:
    """A nested value as a field, which is empty if it holds nothing."""
    if (value := _pruned(value)) is None:
        return ""
    return exact(json.dumps(value, ensure_ascii=False, sort_keys=True))


def _pruned(value: Any) -> Any:
    """Without what is empty, which Parquet adds, or the id that each tool call is given."""
    if isinstance(value, dict):
        is_call = "function" in value
        items = ((k, _pruned(v)) for k, v in value.items() if not (is_call and k == "id"))
        return {key: inner for key, inner in items if inner is not None} or None
    if isinstance(value, list):
        return list(map(_pruned, value)) or None
    return None if value == "" else value


def _turns(chat: Any) -> list[dict[str, Any]]:
    """Hugging Face turns some lists of objects into an object of lists."""
    if isinstance(chat, dict) and is_turn(chat) and all(type(v) is list for v in chat.values()):
        return [dict(zip(chat, turn, strict=True)) for turn in zip(*chat.values(), strict=False)]
    return [turn for turn in chat if isinstance(turn, dict)] if isinstance(chat, list) else []


def _spoken(chat: Any) -> Iterator[tuple[str, list[Any], dict[str, Any]]]:
    """Each turn's role, and its parts: texts, pictures or sounds."""
    for turn in _turns(chat):
        speaker, words = next((keys for keys in TURN_KEYS if turn.get(keys[0])), TURN_KEYS[0])
        # Converted prompts name their speakers as "USER:" or "### Human".
        name = unicodedata.normalize("NFKC", str(turn.get(speaker))).casefold()
        role, said = "".join(filter(str.isalnum, name)), turn.get(words)
        yield ROLES.get(role, role), said if isinstance(said, list) else [said], turn


def _text(part: Any) -> Any:
    return (part.get("text") or None) if isinstance(part, dict) else part
