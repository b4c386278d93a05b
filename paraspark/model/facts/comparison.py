"""Which exact facts two texts share, and which they state differently."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from paraspark.model.facts.amounts import amounts_in, number_of
from paraspark.model.facts.dates import dates_in
from paraspark.model.facts.fact import Fact, blanked
from paraspark.model.facts.symbols import codes_in, emoji_in, links_in, signs_in, squeezed
from paraspark.model.text.normalise import remembered
from paraspark.model.text.spelling import unmarked

KINDS = ("amount", "date", "time", "code", "link", "sign", "emoji")
# Bounds work that grows with the square of the facts that are left when equal ones are paired.
MAX_LOOSE = 30
ROUNDING, ESTIMATE = Decimal("0.05"), Decimal("0.15")
LONGEST_ABOUT = 20  # In characters.
ABOUT = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|some|over|more than|upwards of|~|unos"
    r"|unas|casi|(?:cerca|alrededor|mas) de|aproximadamente|نحو|حوالي|قرابه|اكثر من|يقارب|زهاء) ?$"
)
BELOW_ZERO = re.compile(
    r"\b(?:minus|below|negative|down|fell|drop\w*|loss|overdrawn|menos|bajo|negativ\w+|caida|cayo"
    r"|perdida|تحت|سالب|ناقص|انخف\w+|تراجع\w*|خساره)\b"
)
# Ways to say a number that are not parsed, so that the one that is found may be only a part.
PARTLY_READ = re.compile(
    r"\b(?:thirds?|quarters?|fifths?|point|past|out of|in every|tercios?|cuartos?|de cada|coma"
    r"|menos (?:cinco|diez|veinte)|و?ثلثا?|ثلثي|ارباع|الا|من كل|فاصله)\b"
)
PIECE = re.compile(r"[^\W_]+")
# A code that happens to read as an amount, or one that it can be told from.
SERIAL = re.compile(r"(?=\D*\d)[A-Za-z\d]{6,}|[a-f]{6,}|[A-Z]{6,}")
LONGEST_CODE = 5  # In pieces, as in a telephone number.
SHORTEST_JOINED = 4


class Comparison(NamedTuple):
    """`texts` spell alike the facts that they share. `differences` has, for a kind of fact, one
    of each text that can't both hold. `added` has the kinds of which one text has more."""

    texts: tuple[str, str]
    differences: dict[str, tuple[str, str]]
    added: frozenset[str]


@remembered
def facts_in(text: str) -> list[Fact]:
    """Each kind is looked for in what the earlier kinds left."""
    facts = links_in(text)
    facts += dates_in(unmarked(blanked(text, facts)))
    facts += codes_in(blanked(text, facts))
    rest = blanked(text, facts)
    folded = unmarked(rest)
    for amount in amounts_in(folded, text):
        about = ABOUT.search(folded, max(0, amount.start - LONGEST_ABOUT), amount.start)
        facts.append(amount._replace(estimated=bool(about)))
    return [*facts, *signs_in(rest), *emoji_in(rest)]


def compare_facts(first: str, second: str) -> Comparison:
    equal, left, right = _pair_equals(facts_in(first), facts_in(second))
    joined = _with_codes(first, second, right), _with_codes(second, first, left)
    if joined != (first, second):
        first, second = joined if joined[0] == first else (joined[0], second)
        equal, left, right = _pair_equals(facts_in(first), facts_in(second))
    context = unmarked(f"{first} {second}") if left and right else ""
    left, right = _without_pairs(left, right, lambda a, b: _may_agree(a, b, context))
    same_words = PIECE.findall(first.lower()) == PIECE.findall(second.lower())
    differences: dict[str, tuple[str, str]] = {}
    for one, other in product(left[:MAX_LOOSE], right[:MAX_LOOSE]):
        written = first[one.start : one.end], second[other.start : other.end]
        if _clash(one, other, context, same_words=same_words):
            differences.setdefault(one.kind, written)
        elif {one.kind, other.kind} == {"code", "amount"} and all(map(SERIAL.fullmatch, written)):
            differences.setdefault("code", written)
    if same_words and (signs := [fact for fact in (*left, *right) if fact.kind == "sign"]):
        ((_, sign),) = signs[0].meanings
        differences.setdefault("sign", (str(sign), "") if signs[0] in left else ("", str(sign)))
    added = frozenset(fact.kind for fact in (*left, *right) if fact.firm) - set(differences)
    spellings = [(b.start, b.end, first[a.start : a.end]) for a, b in equal if a.firm or b.firm]
    return Comparison((first, _rewritten(second, spellings)), differences, added)


def _pair_equals(
    facts: list[Fact], others: list[Fact]
) -> tuple[list[tuple[Fact, Fact]], list[Fact], list[Fact]]:
    """Facts with a meaning in common, and each text's remaining ones."""
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    for place, other in enumerate(others):
        for meaning in other.meanings:
            waiting[meaning].append(place)
    free, equal, left = dict(enumerate(others)), [], []
    for fact in sorted(facts, key=lambda fact: not fact.firm):
        queues = [waiting[meaning] for meaning in fact.meanings]
        for queue in queues:
            while queue and queue[0] not in free:
                queue.popleft()
        if places := [queue[0] for queue in queues if queue]:
            equal.append((fact, free.pop(min(places))))
        else:
            left.append(fact)
    return equal, left, list(free.values())


def _without_pairs(
    left: list[Fact], right: list[Fact], agree: Callable[[Fact, Fact], bool]
) -> tuple[list[Fact], list[Fact]]:
    pairs = [pair for pair in product(left[:MAX_LOOSE], right[:MAX_LOOSE]) if agree(*pair)]
    paired = [{pair[side] for pair in pairs} for side in (0, 1)]
    return [f for f in left if f not in paired[0]], [f for f in right if f not in paired[1]]


def _may_agree(one: Fact, other: Fact, context: str) -> bool:
    """One is the other with less detail, rounded, or with its sign put in words."""
    if one.gists & other.meanings or other.gists & one.meanings:
        return True
    for (scale, a), (other_scale, b) in product(one.meanings, other.meanings):
        if scale == other_scale and isinstance(a, Decimal) and isinstance(b, Decimal):
            slack = ROUNDING * (one.rough != other.rough)
            slack += ESTIMATE * (one.estimated != other.estimated)
            if abs(a - b) <= slack * max(abs(a), abs(b)):
                return True
    if one.kind != "amount" or other.kind != "amount":
        return False
    return number_of(one) == -number_of(other) and bool(BELOW_ZERO.search(context))


def _clash(one: Fact, other: Fact, context: str, *, same_words: bool) -> bool:
    if one.kind != other.kind or not (one.firm and other.firm):
        return False
    scales = {scale for scale, _ in one.meanings} & {scale for scale, _ in other.meanings}
    if one.kind == "emoji":  # Mostly they are ornaments.
        return same_words or bool(scales - {"emoji"})
    if one.kind == "amount":
        money = all(any(s.startswith("money") for s, _ in f.meanings) for f in (one, other))
        return bool(scales or money or one.gists & other.gists) and not PARTLY_READ.search(context)
    return bool(scales)


def _with_codes(text: str, other: str, unpaired: list[Fact]) -> str:
    """Where `text` has in several pieces what `other` writes as one code or long number."""
    written = (other[fact.start : fact.end] for fact in unpaired[:MAX_LOOSE])
    codes = {
        squeezed(code): code
        for fact, code in zip(unpaired, written, strict=False)
        if (fact.kind == "code" or code.isdigit()) and len(squeezed(code)) >= SHORTEST_JOINED
    }
    if not codes:
        return text
    pieces, spellings = list(PIECE.finditer(text)), []
    for place, first in enumerate(pieces):
        for last in pieces[place : place + LONGEST_CODE]:
            if code := codes.get(squeezed(text[first.start() : last.end()])):
                spellings.append((first.start(), last.end(), code))
    return _rewritten(text, spellings)


def _rewritten(text: str, spellings: list[tuple[int, int, str]]) -> str:
    parts, place = [], 0
    for start, end, spelling in sorted(spellings):
        if start >= place:
            parts += [text[place:start], spelling]
            place = end
    return "".join([*parts, text[place:]])
