"""A column of dates, as trackers and spreadsheets spell them, in the three languages."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dateutil import parser

from paraspark.io.table import Table
from paraspark.io.values import Derived, first_rows, plain_value, refuse

EPOCH = date(1970, 1, 1)
YEAR_FIRST = re.compile(
    r"(?:^|(?<= )(?=\d{4}[-/.]))(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?!\d)", re.ASCII
)
ANY_ORDER = re.compile(r"(?<!\d)[0-3]\d-\d\d-[0-3]\d(?!\d)", re.ASCII)  # The year may be first.
IN_DIGITS = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ])(\d\d?)\2\d\d", re.ASCII)
OTHER_MONTHS = (
    "enero ene يناير, febrero فبراير شباط, marzo مارس آذار, abril abr أبريل ابريل إبريل نيسان, "
    "mayo مايو أيار, junio يونيو حزيران, julio يوليو تموز, agosto ago أغسطس اغسطس آب, "
    "septiembre setiembre سبتمبر أيلول, octubre أكتوبر اكتوبر, noviembre نوفمبر, "
    "diciembre dic ديسمبر"
)
# The Levant's months of two words.
TWO_WORDS = {
    "كانون الثاني": "Jan",
    "تشرين الأول": "Oct",
    "تشرين الثاني": "Nov",
    "كانون الأول": "Dec",
}
OTHER_WEEKDAYS = (
    "lunes martes miércoles jueves viernes sábado domingo "
    "الاثنين الإثنين الثلاثاء الأربعاء الخميس الجمعة السبت الأحد"
)
UNIX_TIME = re.compile(r"(\d{10})(\d{3})?(?:\.\d+)?", re.ASCII)  # Perhaps in milliseconds.
IN_ENGLISH = TWO_WORDS | {"ص": "am", "م": "pm"}


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "de", "del", "،", *OTHER_WEEKDAYS.split()]  # noqa: RUF012
    MONTHS = [  # noqa: RUF012
        (*english, *others.split())
        for english, others in zip(parser.parserinfo.MONTHS, OTHER_MONTHS.split(","), strict=True)
    ]

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As POSIX does. dateutil's own rule goes by today's date."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


PARSER = parser.parser(_Words())


class Dates(NamedTuple):
    """From 1970: `seconds` to each instant, and `days` to its date as that is written."""

    seconds: Derived
    days: Derived


def dates_in(table: Table, wanted: str, *, option: str, rule: str = "dates") -> Dates:
    """Whether the day or the month comes first is told by the whole column."""
    column = table.column(wanted, option=option)
    first = first_rows(
        table,
        column,
        no_date=lambda text: not (moment(text, _order(text) != "month")),
        short=ANY_ORDER.search,
        day=lambda text: _order(text) == "day",
        month=lambda text: _order(text) == "month",
        either=lambda text: _order(text) == "either",
    )
    refuse(table, column, first.get("no_date"), f"{option} %s must hold {rule} such as 2024-12-31")
    refuse(table, column, first.get("short"), f"{option} %s must have years of four digits")
    unclear = f"{option} %s must show whether the day or the month is first, as 2024-12-31 does"
    is_known = ("day" in first) != ("month" in first)
    refuse(table, column, None if is_known else first.get("month", first.get("either")), unclear)
    day_first = "month" not in first

    def seconds(text: str) -> float | None:
        found = moment(plain_value(text), day_first)
        return found.timestamp() if found else None

    def days(text: str) -> int | None:
        found = moment(plain_value(text), day_first)
        return (found.date() - EPOCH).days if found else None

    return Dates(Derived.of(column, seconds), Derived.of(column, days))


def _order(text: str) -> str | None:
    """Which of the two must come first, in a date that could be read both ways."""
    if YEAR_FIRST.search(text) or not (found := IN_DIGITS.search(text)):
        return None
    first, second = int(found[1]), int(found[3])
    return (
        "day" if first > 12 else "month" if second > 12 else "either" if first != second else None
    )


@lru_cache(maxsize=4096)
def moment(text: str, day_first: bool) -> datetime | None:
    """None unless it has a day, a month and a year. A time without a zone is taken as UTC, so that
    no machine's own zone changes the order."""

    def zone(name: str | None, offset: int | None) -> Any:
        return ZoneInfo(name or "UTC") if offset is None else offset

    # dateutil reads UTC+3 the other way, as POSIX does.
    text = re.sub(r"(UTC|GMT) ?(?=[+-])|(?<=\b[ap])\. ?(?=m\b)", "", text)
    text = re.sub(rf"\b(?:{'|'.join(IN_ENGLISH)})\b", lambda word: IN_ENGLISH[word[0]], text)
    if unix := UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if unix[2] else 1), UTC)
    with suppress(ValueError, KeyError, OverflowError, ArithmeticError):
        if iso := YEAR_FIRST.search(text):  # dateutil would swap 13 and 01.
            date(int(iso[1]), int(iso[3]), int(iso[4]))
        elif text.isdigit():
            return None
        found, again = (
            PARSER.parse(text, default, tzinfos=zone, dayfirst=day_first and not iso)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
        return found if found == again else None
    return None
