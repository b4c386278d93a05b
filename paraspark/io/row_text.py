"""Which columns make up what a row says, and their values as its fields."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from paraspark.core.errors import UserError, pasted, quoted
from paraspark.io.chats import as_exact, chat_fields
from paraspark.io.columns import (
    ANSWERS,
    ATTACHMENTS,
    ENDS_IN_TEXT,
    OWN,
    ROW_TEXTS,
    STARTS_WITH_TEXT,
    TITLES,
    USUAL_CHATS,
    Header,
    likely_texts,
    text_column,
)
from paraspark.io.records import column_key
from paraspark.model.fields import exact, plain

TEXT, CHAT, PROMPT, ATTACHED = "text", "chat", "prompt", "attached"
USUAL_NAMES = (*ROW_TEXTS, *USUAL_CHATS)


class TextColumn(NamedTuple):
    """`name` is what `--text` calls it, and `column` is where the engine has it."""

    name: str
    column: str
    kind: str = TEXT

    def fields(self, cell: str | None) -> list[str]:
        if self.kind == TEXT:
            return [plain(cell)]
        if self.kind != ATTACHED:
            return chat_fields(cell, answers=self.kind == CHAT)
        with suppress(ValueError):
            if cell and cell[0] in "[{":
                return [as_exact(json.loads(cell))]
        return [exact(cell) if cell else ""]


def names_in(given: str | None) -> list[str]:
    """The columns that `--text` may mean, for the reader."""
    parts = [name.strip() for name in given.split(",")] if given else ["text"]
    return parts if len(parts) == 1 else [*parts, str(given)]


def named_columns(header: Header, given: str | Sequence[str], option: str) -> list[TextColumn]:
    """A column whose own name has a comma wins. A chat brings its system prompt and pictures."""
    if isinstance(given, str):
        given = [given] if header.find([given]) else [name.strip() for name in given.split(",")]
    if not all(given):
        raise UserError(f"{option} has an empty name among its columns. Is a variable unset?")
    chosen = [_named(header, name, option) for name in given]
    if any(each.kind in (CHAT, PROMPT) for each in chosen):
        chosen += _present(header, ("system", *ATTACHMENTS), option)
    return list({each.column: each for each in chosen}.values())


def usual_columns(header: Header, option: str, taken: Collection[str] = ()) -> list[TextColumn]:
    """All that have a usual name, in an order of their own. Those that are `taken` as an id, a key
    or a label count only if there is no other."""
    longer = sorted(
        filter(_says_text, (header.names[c] for c in header.of_origin(OWN))), key=column_key
    )
    found = list(_present(header, [*USUAL_NAMES, *longer], option))
    free = [each for each in found if each.column not in taken]
    if all(each.kind == ATTACHED or header.traits_of(each.column).lacking for each in free):
        return [single_column(header, None, option)]
    names = [each.name for each in free]
    if set(map(column_key, names)) <= set(map(column_key, TITLES)):
        for body in set(likely_texts(header, 1, None)) - set(names):
            both, alone = (pasted(",".join(own)) for own in ([*names, body], names))
            raise UserError(
                f"{header.source} has more text in {quoted(body)} than in {shown_names(free)}. "
                f"Say what to compare: {option} {both}, or {option} {alone}"
            )
    return [*free, *_present(header, ATTACHMENTS, option)]


def without_answers(columns: Sequence[TextColumn]) -> list[TextColumn]:
    """Unless there is nothing else. "Answer text" goes too, and so does a system prompt."""
    answers = set(map(column_key, ("system", *ANSWERS)))
    asking = [
        each._replace(name=f"{each.name}.{PROMPT}", kind=PROMPT) if each.kind == CHAT else each
        for each in columns
        if answers.isdisjoint(map(column_key, _words_of(each.name).split()))
    ]
    return asking or list(columns)


def left_out(header: Header, compared: Sequence[TextColumn]) -> list[str]:
    """The columns with a usual name for text that are not `compared`."""
    own = {column_key(re.sub(r"\.prompt$| \(.*", "", each.name)) for each in compared}
    usual, names = (
        set(map(column_key, USUAL_NAMES)),
        (header.names[c] for c in header.of_origin(OWN)),
    )
    return [
        n for n in names if (column_key(n) in usual or _says_text(n)) and column_key(n) not in own
    ]


def single_column(header: Header, name: str | None, option: str) -> TextColumn:
    column = text_column(header, name, option=option)
    return TextColumn(header.names[column], column)


def has_columns(header: Header, names: Sequence[str]) -> bool:
    return all(header.find([name]) or _chat_of_prompt(header, name) for name in names)


def _present(header: Header, names: Sequence[str], option: str) -> Iterator[TextColumn]:
    for key in dict.fromkeys(map(column_key, names)):
        for column in (c for c in header.of_origin(OWN) if column_key(header.names[c]) == key):
            traits, name = header.traits_of(column), header.names[column]
            if traits.chats:
                yield TextColumn(name, header.json_in(column), CHAT)
            elif traits.fields or _is_attachment(name):
                yield TextColumn(name, header.json_in(column), ATTACHED)
            elif traits.lacking:
                yield TextColumn(name, column)
            else:
                yield single_column(header, name, option)


def _named(header: Header, name: str, option: str) -> TextColumn:
    if chat := _chat_of_prompt(header, name):
        return TextColumn(f"{header.names[chat]}.{PROMPT}", header.json_in(chat), PROMPT)
    column = header.column(name, option=option)
    if header.traits_of(column).chats:
        return TextColumn(header.names[column], header.json_in(column), CHAT)
    if _is_attachment(header.names[column]):
        return TextColumn(header.names[column], header.json_in(column), ATTACHED)
    return single_column(header, name, option)


def _says_text(name: str) -> bool:
    return bool(re.search(f"{ENDS_IN_TEXT}|{STARTS_WITH_TEXT}", _words_of(name)))


def _words_of(name: str) -> str:
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", " ", name.strip()).casefold()


def _is_attachment(name: str) -> bool:
    return column_key(name) in map(column_key, ATTACHMENTS)


def _chat_of_prompt(header: Header, name: str) -> str | None:
    stem, _, last = name.rpartition(".")
    chat = header.find([stem]) if last.casefold() == PROMPT else None
    return chat if chat and header.traits_of(chat).chats else None


def shown_names(columns: Sequence[TextColumn]) -> str:
    *first, last = (quoted(each.name) for each in columns)
    return f"{', '.join(first)} and {last}" if first else last
