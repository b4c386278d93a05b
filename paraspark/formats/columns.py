"""Which columns hold the texts, by their names."""

import math
import re

from paraspark.errors import UserError, pasted, quoted
from paraspark.formats.header import ADDED, OWN, Header
from paraspark.formats.records import column_key

_STEMS = ("text", "sentence", "sent", "s", "question", "texto", "frase", "oración", "oracion")
USUAL_PAIRS = (
    *((f"{stem}{a}", f"{stem}{b}") for stem in _STEMS for a, b in ("12", "ab")),
    ("first sentence", "second sentence"),
    ("first text", "second text"),
    ("الجملة الأولى", "الجملة الثانية"),
)
USUAL_TEXTS = (
    *("text", "texts", "sentence", "question", "content", "body", "message"),
    *("texto", "frase", "oración", "oracion", "pregunta", "mensaje"),
    *("النص", "نص", "الجملة", "السؤال"),
)
OTHER_HEADERS = "; add --no-header if the first row is data, or --header-row N for a later one."
CHAT_AS_TEXT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from|value)["']\s*:""")
USUAL_CHATS = ("messages", "conversations", "conversation")
WORD = re.compile(r"(?<!\S)[¿¡\"]?[^\W\d]")

MaybePair = tuple[str | None, str | None]


def text_column(header: Header, name: str | None, *, option: str = "--text") -> str:
    return _as_text(header, _named_or_usual(header, name, option), option)


def _as_text(header: Header, column: str, option: str) -> str:
    column = header.as_text(column, option=option)
    if column_key(name := header.names[column]) in USUAL_CHATS and any(
        map(CHAT_AS_TEXT.match, header.first_values().get(column, ()))
    ):
        raise UserError(
            f"Column {quoted(name)} of {header.source} holds chats that were saved as text, and "
            "would be compared with their markup. Save them as lists, in JSON Lines or Parquet."
        )
    return column


def _named_or_usual(header: Header, name: str | None, option: str) -> str:
    if name:
        return header.column(name, option=option)
    usual = [column for title in USUAL_TEXTS if (column := header.find([title]))]
    chats = (header.find([title]) for title in USUAL_CHATS)
    usual = usual or [column for column in chats if column and header.turns_in(column)]
    if len(usual) > 1 and usual[0] != header.find(["text"]):
        names = " or ".join(f"{option} {pasted(header.names[column])}" for column in usual)
        raise UserError(f"Several columns of {header.source} could hold the texts. Add {names}")
    if usual:
        return header.column(header.names[usual[0]], option=option)
    own = header.of_origin(OWN)
    if len(own) == 1 and not header.may_lack_header:
        return own[0]
    raise header.missing("no text column with a usual name", _advice(header, [option]))


def pair_columns(
    header: Header, text1: str | None, text2: str | None, *, usual: MaybePair | None = None
) -> tuple[str, str]:
    """The named columns. `usual` stands in for those with the usual names."""
    candidates = ((header.find([first]), header.find([second])) for first, second in USUAL_PAIRS)
    whole = (pair for pair in candidates if (pair[0] or text1) and (pair[1] or text2) and any(pair))
    usual = usual or min(whole, key=lambda pair: not all(pair), default=(None, None))
    first = header.column(text1, option="--text1") if text1 else usual[0]
    second = header.column(text2, option="--text2") if text2 else usual[1]
    if first is None or second is None:
        unnamed = [option for option, c in (("--text1", first), ("--text2", second)) if not c]
        advice = _advice(header, unnamed, taken=first or second)
        raise header.missing("no pair of text columns with the usual names", advice)
    if first == second:
        raise UserError(f"--text1 and --text2 are both {quoted(header.names[first])}.")
    return _as_text(header, first, "--text1"), _as_text(header, second, "--text2")


def _advice(header: Header, options: list[str], taken: str | None = None) -> str:
    advice = f"Name yours with {' and '.join(options)}"
    advice += OTHER_HEADERS if header.may_lack_header else "."
    likely = _likely_texts(header, len(options), taken)
    if len(likely) < len(options):
        return advice
    words = (f"{option} {pasted(name)}" for option, name in zip(options, likely, strict=True))
    return f"{advice} Most likely: {' '.join(words)}"


def _likely_texts(header: Header, count: int, taken: str | None) -> list[str]:
    """The names of the columns and fields with the most different words, in the table's order."""
    values, words = header.first_values(), {}
    for column in header.of_origin(OWN, ADDED):
        traits, turns = header.traits_of(column), header.turns_in(column)
        if traits.fields and not turns:
            for name in traits.text_fields():
                words[name] = math.inf if column_key(name.rpartition(".")[2]) in USUAL_TEXTS else 1
        elif column != taken:
            texts = set(values.get(turns or column, ()))
            named = header.names[column]
            name = named if header.find([named]) == column and named.isprintable() else column[1:]
            # An id has one word, and a date no letters.
            words[name] = sum(len(WORD.findall(text)[1:]) for text in texts)
    best = sorted(filter(words.get, words), key=lambda name: -words[name])[:count]
    return [name for name in words if name in best]
