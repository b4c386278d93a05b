"""Dates, weekdays and times of day."""

import re
from collections.abc import Iterator
from functools import lru_cache

from paraspark.model.facts.amounts import NUMBER
from paraspark.model.facts.fact import Fact, blanked
from paraspark.model.facts.vocabulary import MONTHS, SHORT_MONTHS, WEEKDAYS, look_up

DAY_FIRST, MONTH_FIRST = "day first", "month first"
IN_DIGITS = re.compile(
    r"(?<![\w./-])(?:(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d\d?)([-/.])(\d\d?)\6(\d{4}|(?<=/)\d\d))"
    r"(?![\w/-]|\.\d)"
)
WORD = re.compile(r"[^\W\d_]{3,}")
DAY_BEFORE = re.compile(r"(?<![\w.,:])(\d\d?)(?:st|nd|rd|th|o)? (?:of |de |من )?$")
DAY_AFTER = re.compile(r"\.? (?:the )?(\d\d?)(?:st|nd|rd|th)?(?![\w:]|[.,]\d)")
YEAR_AFTER = re.compile(r",? (?:of |del? |عام |سنه )?(\d{4})(?!\w)")
REACH = 10  # In characters, to a day before its month.
# Everyday words and names too.
DOUBTFUL = frozenset("may march مارس اب".split())
AFTERNOON = r"p\.? ?m\b\.?|in the (?:afternoon|evening)|de la (?:tarde|noche)|مساء?ا?|عصرا|العصر"
MORNING = r"a\.? ?m\b\.?|in the morning|de la (?:mañana|madrugada)|صباحا|الصبح|فجرا"
TIME = re.compile(
    rf"(?<![\w:.,])([01]?\d|2[0-4])(?:([:.])([0-5]\d))?(?![\d:])"
    rf"(?: ?(?:({AFTERNOON})|({MORNING}))(?!\w))?"
)
NAMED_TIMES = {"noon": 12, "midday": 12, "mediodia": 12, "midnight": 0, "medianoche": 0}


def dates_in(folded: str) -> list[Fact]:
    """`folded` is an unmarked text."""
    dates = [fact for match in IN_DIGITS.finditer(folded) if (fact := _in_digits(match))]
    dates += _named(blanked(folded, dates))
    return [*dates, *_times(blanked(folded, dates))]


def _date(span: tuple[int, int], readings: dict[str, tuple[int, int]], year: int | None) -> Fact:
    """`readings` has the month and the day, under each way to order them."""
    meanings = frozenset((order, (*reading, year)) for order, reading in readings.items())
    gists = {(order, (*reading, None)) for order, reading in readings.items()}
    parts = {("month", month) for month, _ in readings.values()}
    parts |= {(NUMBER, day) for _, day in readings.values()} | {(NUMBER, year or 0)}
    return Fact("date", *span, meanings, frozenset(gists | parts))


def _in_digits(match: re.Match[str]) -> Fact | None:
    if match[1]:
        year, orders = int(match[1]), [(int(match[3]), int(match[4]))]
    else:
        year, first, second = int(match[8]), int(match[5]), int(match[7])
        year, orders = year + 2000 * (year < 100), [(second, first), (first, second)]
    valid = [(month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31]
    return (
        _date(match.span(), {DAY_FIRST: valid[0], MONTH_FIRST: valid[-1]}, year) if valid else None
    )


def _named(folded: str) -> Iterator[Fact]:
    for match in (match for match in WORD.finditer(folded) if _is_of_the_calendar(match[0])):
        word, firm = match[0], match[0] not in DOUBTFUL
        if weekday := look_up(word, WEEKDAYS):
            yield Fact("date", *match.span(), frozenset([("weekday", weekday)]), firm=firm)
        elif word in NAMED_TIMES:
            yield _time(match.span(), NAMED_TIMES[word], 0)
        elif month := look_up(word, MONTHS) or SHORT_MONTHS.get(word):
            if dated := _with_day(folded, match, month):
                yield dated
            elif word not in SHORT_MONTHS or word in MONTHS:
                yield Fact("date", *match.span(), frozenset([("month", month)]), firm=firm)


@lru_cache(maxsize=50_000)
def _is_of_the_calendar(word: str) -> bool:
    """Only to save time: most words are not."""
    in_a_table = any(look_up(word, table) for table in (WEEKDAYS, MONTHS, SHORT_MONTHS))
    return in_a_table or word in NAMED_TIMES


def _with_day(folded: str, name: re.Match[str], month: int) -> Fact | None:
    before = DAY_BEFORE.search(folded, max(0, name.start() - REACH), name.start())
    day = before or DAY_AFTER.match(folded, name.end())
    if not day or not 1 <= int(day[1]) <= 31:
        return None
    start, end = min(day.start(), name.start()), max(day.end(), name.end())
    year = YEAR_AFTER.match(folded, end)
    readings = dict.fromkeys((DAY_FIRST, MONTH_FIRST), (month, int(day[1])))
    return _date((start, year.end() if year else end), readings, int(year[1]) if year else None)


def _times(folded: str) -> Iterator[Fact]:
    for match in TIME.finditer(folded):
        hour, minute = int(match[1]), int(match[3] or 0)
        if match[4] or match[5]:
            # In Spanish, twelve at night is midnight, and twelve in the morning is noon.
            late = bool(match[4]) != (hour == 12 and match[0].endswith(("noche", "mañana")))
            yield _time(match.span(), hour % 12 + 12 * late, minute)
        elif match[2] == ":":
            yield _time(match.span(), hour % 24, minute, open_half=match[1][0] != "0")


def _time(span: tuple[int, int], hour: int, minute: int, *, open_half: bool = False) -> Fact:
    """A bare 5:30 may be 17:30, which 17:30 then has as a gist."""
    on_a_dial = hour % 12 or 12
    meanings = {("time", (hour, minute))}
    if open_half and 1 <= hour <= 12:
        meanings.add(("dial", (hour, minute)))
    gists = {("dial", (on_a_dial, minute)), (NUMBER, hour), (NUMBER, on_a_dial)}
    return Fact("time", *span, frozenset(meanings), frozenset(gists))
