"""Which columns hold the texts, by their names."""

from paraspark.errors import UserError, quoted
from paraspark.formats.header import Header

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

MaybePair = tuple[str | None, str | None]


def text_column(
    header: Header, name: str | None, *, option: str = "--text", headless: bool = False
) -> str:
    if name:
        return header.column(name, option=option)
    usual = [column for title in USUAL_TEXTS if (column := header.find([title]))]
    if len(usual) > 1 and usual[0] != header.find(["text"]):
        names = " or ".join(quoted(header.names[column]) for column in usual)
        raise UserError(f"The texts of {header.source} could be in {names}. Say with {option}.")
    if usual:
        return header.column(header.names[usual[0]], option=option)
    if len(header.names) == 1 and (headless or not header.may_lack_header):
        return next(iter(header.names))
    advice = f"Name yours with {option}; add --no-header if the first row is data."
    raise header.missing("no text column with a usual name", advice)


def pair_columns(
    header: Header, text1: str | None, text2: str | None, *, usual: MaybePair | None = None
) -> tuple[str, str]:
    """The named columns. `usual` stands in for those with the usual names."""
    candidates = ((header.find([first]), header.find([second])) for first, second in USUAL_PAIRS)
    usual = usual or next((pair for pair in candidates if all(pair)), (None, None))
    first = header.column(text1, option="--text1") if text1 else usual[0]
    second = header.column(text2, option="--text2") if text2 else usual[1]
    if first is None or second is None:
        advice = "Name yours with --text1 and --text2; add --no-header if the first row is data."
        raise header.missing("no pair of text columns with the usual names", advice)
    if first == second:
        raise UserError(f"--text1 and --text2 are both {quoted(header.names[first])}.")
    return first, second
