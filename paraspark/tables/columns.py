"""Which of a table's columns hold the texts and the id."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from paraspark.errors import UserError, quoted
from paraspark.formats.records import column_key
from paraspark.settings import MINE, Settings
from paraspark.tables.table import Table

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


def needed_names(s: Settings) -> tuple[str, ...]:
    """The columns that the settings name, and the usual ones for texts that they don't."""
    texts = [s.text or "text"] if s.job in MINE else [s.text1 or "text1", s.text2 or "text2"]
    others = s.id, s.label, s.rating, s.keep_by, s.against_text, s.against_id
    return tuple(name for name in (*texts, *others) if name and not name.isdigit())


def expected_names(s: Settings) -> frozenset[str]:
    """Names that mark a row as the header."""
    usual = USUAL_TEXTS if s.job in MINE else [name for pair in USUAL_PAIRS for name in pair]
    return frozenset(map(column_key, [*needed_names(s), *usual]))


def text_column(
    table: Table, wanted: str | None, *, option: str = "--text", headless: bool = False
) -> str:
    if wanted:
        return table.column(wanted, option=option)
    usual = [column for name in USUAL_TEXTS if (column := table.find([name]))]
    if len(usual) > 1 and usual[0] != table.find(["text"]):
        names = " or ".join(quoted(table.names[column]) for column in usual)
        raise UserError(f"The texts of {table.source} could be in {names}. Say with {option}.")
    if usual:
        return table.column(table.names[usual[0]], option=option)
    if len(table.names) == 1 and (headless or not table.may_lack_header):
        return next(iter(table.names))
    advice = f"Name yours with {option}; add --no-header if the first row is data."
    raise table.missing("no text column with a usual name", advice)


def pair_columns(
    table: Table, text1: str | None, text2: str | None, *, headless: bool = False
) -> tuple[str, str]:
    found = ((table.find([first]), table.find([second])) for first, second in USUAL_PAIRS)
    usual = next((pair for pair in found if all(pair)), (None, None))
    if headless and not (text1 and text2):
        usual = _first_two(table)
    first = table.column(text1, option="--text1") if text1 else usual[0]
    second = table.column(text2, option="--text2") if text2 else usual[1]
    if first is None or second is None:
        advice = "Name yours with --text1 and --text2; add --no-header if the first row is data."
        raise table.missing("no pair of text columns with the usual names", advice)
    if first == second:
        raise UserError(f"--text1 and --text2 are both {quoted(table.names[first])}.")
    return first, second


def _first_two(table: Table) -> tuple[str | None, str | None]:
    """Without a header, the texts come first, unless those columns look like ids or labels."""
    columns = list(table.names)
    if len(columns) > 2:
        first_rows = table.rows.select(*map(table.text, columns[:2])).head(1000)
        if not all(
            any(" " in (text or "").strip() for text in own)
            for own in zip(*first_rows, strict=True)
        ):
            return None, None
    return (columns[0], columns[1]) if len(columns) > 1 else (None, None)


def id_column(table: Table, wanted: str | None, *, option: str = "--id") -> Column:
    """Each row's id: the named column, checked to be unique, or else `row`."""
    if wanted is None:
        return F.col("row")
    column = table.column(wanted, option=option)
    ids = table.rows.groupBy(F.coalesce(table.text(column), F.lit("")).alias("id")).count()
    if faulty := ids.where((F.col("count") > 1) | (F.trim("id") == "")).orderBy("id").head():
        value = quoted(faulty["id"]) if faulty["id"].strip() else "no value"
        raise UserError(
            f"{option} needs a different id in every row, but {quoted(table.names[column])} "
            f"has {value} in {faulty['count']:,} row(s)."
        )
    return F.col(column)
