"""Numbers in digits or in words, with their signs, units and currencies."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import cast

from paraspark.model.facts.fact import Fact
from paraspark.model.facts.number_words import number_words
from paraspark.model.facts.vocabulary import DUALS, UNITS, Unit, look_up
from paraspark.model.text.spelling import unmarked

NUMBER = "number"
TOKEN = re.compile(
    r"[1-9]\d{0,2}(?: \d{3})+(?![\d.,]?\d|-)|(?:1/2|[12]/3|[13]/4|[1357]/8)(?![\d/])"
    r"|(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*|[^\W\d_]+|\S"
)
THOUSANDS = re.compile(r"[1-9]\d{0,2}([., ])\d{3}(?:\1\d{3})*")
COLLOQUIAL = {
    0: "zero cero صفر",
    2: "اتنين تنين ثنين جوج",
    3: "تلات تلاته تلت",
    8: "تمن تمان تمانيه تمانه",
    12: "dozen docena docenas دزينه اطناش اتناشر اثنعش",
    15: "خمستاشر خمستعش خمسطعش خمسطاش",
    30: "تلاتين",
    80: "تمانين",
    100: "ميه ميت",
    200: "ميتين مائتان مائتين مئتي مائتي",
    300: "تلتميه ثلاثميه",
    500: "خمسميه",
    2000: "الفين الفان الفي",
}
VALUES = {unmarked(word): value for word, value in number_words(None).items()}
VALUES |= {word: value for value, words in COLLOQUIAL.items() for word in words.split()}
VALUES |= {"تالاف": 1000, "مليونا": 10**6, "مليارا": 10**9, "millions": 10**6}
# Mostly articles or other words, unless a unit or another number stands beside them.
MAYBE = dict.fromkeys("a an one un uno una واحد واحده احد احدي".split(), 1) | {
    "once": 11,
    "الفا": 1000,
}
ARTICLES = frozenset(["a", "an"])
FRACTIONS = dict.fromkeys("half medio media نصف نص".split(), Decimal("0.5"))
FRACTIONS |= dict.fromkeys("quarter cuarto ربع".split(), Decimal("0.25"))
MULTIPLIERS = (12, 100, 1000, 10**6, 10**9)
SHORT_MULTIPLIERS = {"k": 1000, "mn": 10**6, "bn": 10**9}
ORDINAL_ENDINGS = frozenset("st nd rd th o a er do da ro ra to ta mo vo no".split())
LINKING = frozenset(["and", "y", "و", "-"])
RANGING = frozenset(["-", "or", "to", "o", "a", "او", "الي"])
DECADE = re.compile(r"(?:\d\d)?\d0s")
BEFORE_A_UNIT = frozenset(["-", "de", "of"])
LARGEST_SPELLED = 10**15
LONGEST_UNIT = 3  # In tokens, as in km/h.


def amounts_in(folded: str, text: str) -> list[Fact]:
    """`folded` is `text`, unmarked."""
    return list(_Parser(folded, text).amounts())


def value_of(digits: str) -> Decimal | None:
    """1,000 and 1.000 are a thousand, and 2,5 is 2.5. None for a version or an address."""
    if THOUSANDS.fullmatch(digits):
        return Decimal(re.sub(r"\D", "", digits))
    if "/" in digits:
        above, below = digits.split("/")
        return Decimal(above) / Decimal(below)
    whole, point, decimals = digits.replace(",", ".").rpartition(".")
    if "." in whole and not THOUSANDS.fullmatch(digits[: len(whole)]):
        return None
    return Decimal(whole.replace(".", "") + point + decimals)


class _Parser:
    def __init__(self, folded: str, text: str) -> None:
        self._text = text
        self._doubtful = -1  # Where an amount starts that may only be the end of the one before.
        self._tokens = list(TOKEN.finditer(folded))
        self._words = [token[0] for token in self._tokens]

    def amounts(self) -> Iterator[Fact]:
        place = 0
        while place < len(self._words):
            if not _may_start_an_amount(self._words[place]):
                place += 1
                continue
            fact, place = self._amount(place)
            is_second_half = fact and fact.start == self._doubtful
            if fact and place < len(self._words):
                fact, place = self._with_what_follows(fact, place)
            if fact:
                yield fact._replace(firm=False) if is_second_half else fact

    def _with_what_follows(self, fact: Fact, after: int) -> tuple[Fact, int]:
        """Adds up "1 hour and 30 minutes". In "two pounds fifty", "nineteen ninety" and "2 or 3
        million", the first amount is only marked as doubtful."""
        linked = self._words[after] in LINKING | RANGING
        part, end = self._amount(after + linked) if self._word(after + linked) else (None, after)
        if not (part and part.firm):
            return fact, after
        if not fact.gists:
            scaled = number_of(part) >= MULTIPLIERS[2] * max(number_of(fact), Decimal(1))
            spelled = self._text[fact.start].isalpha() and not part.gists
            self._doubtful = part.start if spelled and not linked else -1
            return fact._replace(firm=fact.firm and not (scaled if linked else spelled)), after
        if self._words[after] in RANGING:
            return fact, after
        large, small = (cast(dict[str, Decimal], dict(amount.meanings)) for amount in (fact, part))
        other_unit = part.gists and _per_unit(fact) != _per_unit(part)
        if scales := [s for s in large if other_unit and small.get(s, large[s]) < large[s]]:
            sums = frozenset((scale, large[scale] + small[scale]) for scale in scales)
            return fact._replace(end=part.end, meanings=sums), end
        return fact._replace(firm=fact.firm and (linked or bool(part.gists))), after

    def _word(self, place: int) -> str:
        return self._words[place] if 0 <= place < len(self._words) else ""

    def _touches(self, place: int) -> bool:
        """Whether there is no space between this token and the one before."""
        inside = 0 < place < len(self._tokens)
        return inside and self._tokens[place - 1].end() == self._tokens[place].start()

    def _amount(self, first: int) -> tuple[Fact | None, int]:
        """The amount that starts at this token, and the token after it."""
        word = self._words[first]
        number, end = self._number(first)
        units: list[Unit] | None
        weak = end <= first + 1 and (word in MAYBE or word in FRACTIONS or word in UNITS)
        if number is not None and word[-1].isdigit() and (units := self._currency(first - 1)):
            first -= 1
        elif number is not None:
            units, end = self._unit(end)
        elif word.isascii():
            return None, first + 1
        elif units := look_up(word, DUALS):
            number, end = Decimal(2), first + 1
        elif len(word) > 2 and (units := UNITS.get(word)):  # Arabic leaves out the "one".
            number, end = Decimal(1), first + 1
        else:
            return None, first + 1
        if units:
            more, end = self._and_a_fraction(end)
            number, weak = number + more, weak and not (more or word in ("one", *FRACTIONS))
        if word in ARTICLES and not units and number == 1:
            return None, first + 1
        if self._word(first - 1) == "-" and self._touches(first) and self._is_a_sign(first - 1):
            number, first = -number, first - 1
        return self._fact(first, end, number, units or [], not weak), end

    def _currency(self, place: int) -> list[Unit]:
        """A symbol or a code such as USD stands before its number; a word does not."""
        word = self._word(place)
        units = UNITS.get(word, []) if len(word) in (1, len("usd")) else []
        return [unit for unit in units if unit.scale.startswith("money")]

    def _is_a_sign(self, place: int) -> bool:
        before = self._word(place - 1)
        return before in "(=:<>" or not (self._touches(place) or before.isdigit())

    def _fact(self, first: int, end: int, number: Decimal, units: list[Unit], firm: bool) -> Fact:
        span = self._tokens[first].start(), self._tokens[end - 1].end()
        firm = firm and not DECADE.fullmatch(self._text, *span)
        bare = frozenset([(NUMBER, number)])
        if not units:
            return Fact("amount", *span, bare, firm=firm)
        meanings = frozenset((unit.scale, number * unit.factor + unit.offset) for unit in units)
        return Fact("amount", *span, meanings, bare, firm, any(unit.rough for unit in units))

    def _number(self, place: int) -> tuple[Decimal | None, int]:
        word = self._words[place]
        if word[-1] in "0123456789":
            return self._in_digits(place)
        if word in FRACTIONS:
            return FRACTIONS[word], place + 1
        if (value := self._spelled(place)) is None:
            return None, place
        return self._continued(Decimal(value), place + 1)

    def _spelled(self, place: int) -> int | None:
        word = self._word(place)
        value = MAYBE.get(word, VALUES.get(word))
        prefixed = word[:1] in ("ب", "و") or (word[:1] == "ل" and word != "لست")
        return VALUES.get(word[1:]) if value is None and prefixed else value

    def _in_digits(self, place: int) -> tuple[Decimal | None, int]:
        number, after = value_of(self._words[place]), self._word(place + 1)
        if number is None:
            return None, place
        if after == "%" and re.fullmatch(r"\d+[.,]\d+", self._words[place]):  # Not thousands.
            return Decimal(self._words[place].replace(",", ".")), place + 1
        if self._touches(place + 1) and after in ORDINAL_ENDINGS:
            return number, place + 2
        if self._touches(place + 1) and after in SHORT_MULTIPLIERS:
            return number * SHORT_MULTIPLIERS[after], place + 2
        if after == "m" and self._word(place - 1) in ("$", "€", "£"):
            return number * 10**6, place + 2
        if "/" in after[1:] and (fraction := value_of(after)):
            return number + fraction, place + 2
        if self._spelled(place + 1) in MULTIPLIERS and after != "twelve":
            return self._continued(number, place + 1)
        return number, place + 1

    def _continued(self, current: Decimal, place: int) -> tuple[Decimal, int]:
        """Reads on through "two hundred and five", or Arabic's "five and twenty"."""
        total = Decimal(0)
        while total + current < LARGEST_SPELLED:
            linked = self._word(place) in LINKING
            word, value = self._word(place + linked), self._spelled(place + linked)
            if value is None or word in ARTICLES:
                break
            joined = linked or word[0] == "و"
            if value in MULTIPLIERS and not joined and word not in ("twelve", "doce"):
                current = (current or Decimal(1)) * value if value < 1000 else current
                if value >= 1000:
                    grown = (total + current) * value if total < value else total + current * value
                    total, current = grown, Decimal(0)
            elif _fills_zeros(current or total, value) or _units_first(current, value, word):
                current += value
            else:
                break
            place += linked + 1
        more, place = self._and_a_fraction(place)
        largest = max(
            size for size in (1, *MULTIPLIERS[2:]) if size == 1 or size <= total + current
        )
        return total + current + more * largest, place

    def _and_a_fraction(self, place: int) -> tuple[Decimal, int]:
        word = self._word(place)
        if word[:1] == "و" and word[1:] in FRACTIONS:
            return FRACTIONS[word[1:]], place + 1
        last = place + 1 + (self._word(place + 1) == "a")
        if word in LINKING and self._word(last) in FRACTIONS:
            return FRACTIONS[self._word(last)], last + 1
        return Decimal(0), place

    def _unit(self, after: int) -> tuple[list[Unit] | None, int]:
        first = after + (self._word(after) in BEFORE_A_UNIT)
        first += self._word(after - 1) in FRACTIONS and self._word(first) in ARTICLES
        for end in range(min(first + LONGEST_UNIT, len(self._words)), first, -1):
            written = self._text[self._tokens[first].start() : self._tokens[end - 1].end()]
            word = "".join(self._words[first:end])
            if units := UNITS.get(written) or UNITS.get(word) or UNITS.get(word.removesuffix("ا")):
                return units, end
        return None, after


@lru_cache(maxsize=50_000)
def _may_start_an_amount(word: str) -> bool:
    """Only to save time: most words can't."""
    known = (word in table for table in (MAYBE, VALUES, FRACTIONS, UNITS))
    return word[-1].isdigit() or any(known) or word[1:] in VALUES or bool(look_up(word, DUALS))


def number_of(amount: Fact) -> Decimal:
    """As written, without its unit."""
    ((_, number),) = amount.gists or amount.meanings
    return cast(Decimal, number)


def _per_unit(amount: Fact) -> set[Decimal]:
    return {cast(Decimal, value) / (number_of(amount) or 1) for _, value in amount.meanings}


def _fills_zeros(before: Decimal, value: int) -> bool:
    sizes = (10, 100, 1000) if 20 <= before < LARGEST_SPELLED else ()
    return any(value < size and not before % size for size in sizes)


def _units_first(before: Decimal, value: int, word: str) -> bool:
    tens = not word.isascii() and value < 100 and not value % 10
    return tens and before < LARGEST_SPELLED and 0 < before % 100 < 10
