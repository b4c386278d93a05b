"""The names of a user's columns, and which of them hold the texts."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from paraspark.core.errors import UserError, listed, pasted, quoted
from paraspark.io.chats import turns_of
from paraspark.io.nested_values import json_of
from paraspark.io.records import column_key

# A column is the files' own; or added from their folders or pandas' index; or derived from another
# column, and then left out of the output.
OWN, ADDED, DERIVED = "own", "added", "derived"
SHOWN_FIELDS = 12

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
# All of these are part of what a row says.
TITLES = (
    *("subject", "title", "headline", "summary", "asunto", "título", "titulo", "resumen"),
    *("الموضوع", "موضوع", "العنوان", "عنوان", "الملخص", "ملخص"),
)
ANSWERS = (
    *("output", "salida", "المخرج", "المخرجات", "answer", "response", "completion", "chosen"),
    *("rejected", "respuesta", "الجواب", "جواب", "الإجابة", "الاجابة", "الرد"),
)
ROW_TEXTS = (
    "system",
    *TITLES,
    *("instruction", "prompt", "context", "instrucción", "instruccion", "contexto"),
    *("التعليمات", "تعليمات"),
    *USUAL_TEXTS,
    *("description", "descripción", "descripcion", "cuerpo", "contenido", "سؤال"),
    *("الوصف", "وصف", "الرسالة", "رسالة", "المحتوى", "محتوى"),
    *("input", "entrada", "المدخل", "المدخلات"),
    *ANSWERS,
)
# So are these in a longer name, as in "Ticket Description" or "Descripción del problema".
ENDS_IN_TEXT = r" (?:subject|summary|description|body|message|text|question)$"
STARTS_WITH_TEXT = (
    r"^(?:(?:description|summary|text|body) of"
    r"|(?:asunto|resumen|descripci[oó]n|cuerpo|mensaje|texto) del?"
    r"|وصف|نص|موضوع|ملخص|محتوى) "
)
# These are too, but can't be reworded.
ATTACHMENTS = ("image", "images", "image_url", "image_path", "imagen", "الصورة", "audio", "tools")
OTHER_HEADERS = "; add --no-header if the first row is data, or --header-row N for a later one."
CHAT_AS_TEXT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from|value)["']\s*:""")
USUAL_CHATS = ("messages", "conversations", "conversation")
WORD = re.compile(r"(?<!\S)[¿¡\"]?[^\W\d]")

MaybePair = tuple[str | None, str | None]


@dataclass(frozen=True)
class Traits:
    """What a reader learned about a column. If it is nested, `fields` tells by dotted name which
    of them hold text. `lacking` is a file that does not have it."""

    origin: str = OWN
    fields: Mapping[str, bool] = field(default_factory=dict)
    nested_at: str = ""
    lacking: str | None = None
    chats: bool = False

    def text_fields(self) -> list[str]:
        """Those that a dotted name reaches. Under numbers, pandas saves a whole column."""
        texts = (name for name, is_text in self.fields.items() if is_text and "[]" not in name)
        return [name for name in texts if not name.rpartition(".")[2].isdigit()]


@dataclass(frozen=True)
class Header:
    """Columns go by their positions, as `c1`, `c2`…, since users' names may hold dots, repeat, or
    clash with a result's. `names` has those for output. `hint` is said if a column is missing."""

    source: str
    names: dict[str, str]
    may_lack_header: bool = field(default=False, kw_only=True)
    traits: Mapping[str, Traits] = field(default_factory=dict, kw_only=True)
    hint: str = field(default="", kw_only=True)

    def traits_of(self, column: str) -> Traits:
        return self.traits.get(column) or Traits()

    def of_origin(self, *origins: str) -> list[str]:
        return [column for column in self.names if self.traits_of(column).origin in origins]

    def first_values(self) -> dict[str, list[str]]:
        """Some values of each column that holds strings, where those are at hand."""
        return {}

    def find(self, usual_names: Iterable[str]) -> str | None:
        """The first column that has one of these names."""
        return next((columns[0] for name in usual_names if (columns := self._named(name))), None)

    def column(self, name: str, *, option: str) -> str:
        """The column with this name, or at this position. Every file must have it."""
        named = self._named(name)
        if len(named) > 1:
            places = " and ".join(column[1:] for column in named)
            raise UserError(
                f"{self.source} has {quoted(name)} as columns {places}. "
                f"Give the position of the one you mean with {option}."
            )
        if not named and f"c{name}" not in self.names:
            raise self.missing(f"no column {quoted(name)}", f"Name yours with {option}.")
        return self._in_every_file(named[0] if named else f"c{name}")

    def _in_every_file(self, column: str) -> str:
        if file := self.traits_of(column).lacking:
            raise UserError(
                f"{file} has no column {quoted(self.names[column])}, which other files of "
                f"{self.source} have, and the job needs. Mend that file, or move it away."
            )
        return column

    def turns_in(self, column: str) -> str | None:
        """The column of the user's turns, if this one holds chats."""
        return self._derived(turns_of(self.names[column]))

    def json_in(self, column: str) -> str:
        """The column that has a nested one's values as JSON, which in a JSON file is itself."""
        return self._derived(json_of(self.names[column])) or column

    def _derived(self, name: str) -> str | None:
        return next((c for c in self.of_origin(DERIVED) if self.names[c] == name), None)

    def as_text(self, column: str, *, option: str) -> str:
        """The column that holds this one's text. A nested value has none, unless it is a chat."""
        traits = self.traits_of(self._in_every_file(column))
        if turns := self.turns_in(column):
            return turns
        if not traits.fields:
            return column
        name = self.names[column]
        if texts := traits.text_fields():
            usual = (f for f in texts if f.rpartition(".")[2].casefold() in ("text", "content"))
            advice = f"Name the one with the text, as in: {option} {pasted(next(usual, texts[0]))}"
        else:
            advice = "Save one text a row, or name another column."
        inner = [field for field in traits.fields if field != name]
        fields = f" Its fields are: {listed(inner, SHOWN_FIELDS)}." if inner else ""
        where = f" ({traits.nested_at})" if traits.nested_at else ""
        raise UserError(
            f"Column {quoted(name)} of {self.source} holds nested values{where}, not one text a "
            f"row.{fields} {self._hinted(advice)}"
        )

    def _named(self, name: str) -> list[str]:
        alike = [c for c, title in self.names.items() if column_key(title) == column_key(name)]
        return [column for column in alike if self.names[column] == name] or alike

    def missing(self, what: str, advice: str) -> UserError:
        shown = ([self.names[c], *self._reachable(c)] for c in self.of_origin(OWN, ADDED))
        columns = listed((name for names in shown for name in names), 30)
        return UserError(
            f"{self.source} has {what}. Its columns are: {columns}. {self._hinted(advice)}"
        )

    def _hinted(self, advice: str) -> str:
        return f"{self.hint} {advice}".lstrip()

    def _reachable(self, column: str) -> list[str]:
        return [name for name in self.traits_of(column).fields if "[]" not in name][:SHOWN_FIELDS]

    def not_text(self, column: str) -> UserError:
        return UserError(
            f"Column {quoted(self.names[column])} of {self.source} holds bytes, not text. Decode "
            'them first, as in pandas with .str.decode("cp1256").'
        )

    def nested(self, column: str, kind: str) -> UserError:
        name = quoted(self.names[column])
        return UserError(f"Column {name} of {self.source} holds {kind}, not one value a row.")

    def output_names(self, results: Collection[str]) -> dict[str, str]:
        """Distinct names for the input's columns, and then for the results. Those keep their own,
        or have the ones that they are mapped to."""
        titles = dict(results) if isinstance(results, Mapping) else {name: name for name in results}
        reserved = {name.casefold() for name in titles.values()}
        written = {column: self.names[column] for column in self.of_origin(OWN, ADDED)}
        given = {name.casefold() for name in written.values()}
        taken: set[str] = set()
        chosen = {}
        for column, original in written.items():
            name = original
            while name.casefold() in reserved or (name != original and name.casefold() in given):
                name = f"input_{name}"
            while name.casefold() in taken:
                name = f"{name}_{column[1:]}"
            taken.add(name.casefold())
            chosen[column] = name
        return chosen | titles


def numbered(names: Iterable[str]) -> dict[str, str]:
    return {f"c{n}": name if name.strip() else f"column_{n}" for n, name in enumerate(names, 1)}


def is_content(name: str) -> bool:
    """Whether a column of this name is usually part of what a row says."""
    return column_key(name) in map(column_key, (*ROW_TEXTS, *ATTACHMENTS, *USUAL_CHATS))


def text_column(header: Header, name: str | None, *, option: str = "--text") -> str:
    """For what takes a single text. That of a chat is the user's turns."""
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
    likely = likely_texts(header, len(options), taken)
    if len(likely) < len(options):
        return advice
    words = (f"{option} {pasted(name)}" for option, name in zip(options, likely, strict=True))
    return f"{advice} Most likely: {' '.join(words)}"


def likely_texts(header: Header, count: int, taken: str | None) -> list[str]:
    """The names of the columns and fields with the most different words, in the table's order."""
    values, words = header.first_values(), {}
    for column in header.of_origin(OWN, ADDED):
        traits, turns = header.traits_of(column), header.turns_in(column)
        if traits.fields and not turns:
            for name in traits.text_fields():
                words[name] = math.inf if column_key(name.rpartition(".")[2]) in ROW_TEXTS else 1
        elif column != taken:
            texts = set(values.get(turns or column, ()))
            named = header.names[column]
            name = named if header.find([named]) == column and named.isprintable() else column[1:]
            # An id has one word, and a date no letters.
            words[name] = sum(len(WORD.findall(text)[1:]) for text in texts)
    best = sorted(filter(words.get, words), key=lambda name: -words[name])[:count]
    return [name for name in words if name in best]
