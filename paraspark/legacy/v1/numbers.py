"""The numbers in a text, whether in digits of either script or in words."""

import re
from collections.abc import Sequence

from paraspark.model.facts.number_words import number_words

AND = ("and", "y", "و")
DIGITS = re.compile(r"((?<![^\s(])[-−][$€£]?)?([0-9]+(?:[.,][0-9]+)*)")
THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{3})+")


def numbers_in(folded: str, words: Sequence[str], language: str | None) -> list[str]:
    """In one spelling: 1,000 and 1.000 as 1000, 2,50 as 2.5, and "twenty-five" as 25."""
    digits = ["-" * bool(sign) + _plain(number) for sign, number in DIGITS.findall(folded)]
    return digits + [str(value) for value in _spelled_out(words, number_words(language))]


def _plain(written: str) -> str:
    if THOUSANDS.fullmatch(written):
        return re.sub(r"[.,]", "", written)
    if written.count(".") > 1:  # A version or a date.
        return written
    whole, point, decimals = written.replace(",", ".").rpartition(".")
    if not point:
        return written.lstrip("0") or "0"
    return f"{whole.replace('.', '')}.{decimals}".rstrip("0").rstrip(".")


def _spelled_out(words: Sequence[str], values: dict[str, int]) -> list[int]:
    numbers: list[int] = []
    running = False
    for word in words:
        value = values.get(word)
        if (
            value
            and running
            and (whole := _compound(numbers[-1], value, arabic=word[0] > "\u0600"))
        ):
            numbers[-1] = whole
        elif value:
            numbers.append(value)
        running = bool(value) or (running and word in AND)
    return numbers


def _compound(before: int, value: int, *, arabic: bool) -> int | None:
    """Millions stay apart, so that "five million" matches "5 million"."""
    if value in (100, 1000) and before < value:
        return before * value
    fills_zeros = any(before % unit == 0 and value < unit for unit in (10, 100, 1000))
    units_first = arabic and before < 10 and value < 100 and value % 10 == 0
    return before + value if (fills_zeros and 20 <= before < 10**6) or units_first else None
