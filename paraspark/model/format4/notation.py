"""Differences of notation that are lost on the way to the network, or too fine for it.

Each check takes two cleaned texts, and gives the two spellings that clash.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import product

from paraspark.model.facts.amounts import value_of
from paraspark.model.facts.comparison import MAX_LOOSE, facts_in
from paraspark.model.facts.fact import Fact
from paraspark.model.text.sentences import ENGLISH, language_of
from paraspark.model.text.spelling import canonical, unmarked

Clash = tuple[str, str]
Check = Callable[[str, str], Iterator[Clash]]

# A command's flags, format and pattern codes, paths, and symbols such as CO or CoCl2.
FLAG = re.compile(r"(?<![^\s(\[\"'`])--?[A-Za-z][\w-]*|(?<!\d)[%\\][A-Za-z]|(?<!\S)[~.]*/[\w./-]+")
SYMBOL = re.compile(r"(?<![\w'’])(?:[A-Z][A-Za-z]|[a-z][A-Z]|(?:[A-Z][a-z]?\d*){2,})(?![\w'’])")
TYPED_EITHER_WAY = frozenset("ok tv id pc pm am dr mr uk eu usa ai hr no si hi".split())
POWER = re.compile(r"(?<!\w)(?![kcm]?m[²³]|(?:ft|in)[²³])\w{1,30}?[⁰¹²³⁴-⁹ⁿ]+")
FACTORIAL = re.compile(r"(?<![\w.,])(\d+|[nkx])(!*)(?![\w=!])")
ARITHMETIC = re.compile(
    r"\b(?:comput|calcul|evaluat|simplif|solve|factorial|equal|value of|what is \d|cuanto (?:es|da)"
    r"|resuelv|valor de)|احسب|مضروب|يساوي|ناتج|قيمه|\d! ?[-+*/=×]"
)
DOTS = re.compile(r"(?:(?<=\bcd )|(?<=\bls )|(?<=\badd ))\.\.?(?!\S)|(?<![\w.])(?:\.\.?[/\\])+")
OPENS_A_BLOCK = re.compile(r":\n[ \t]")
PADDED = re.compile(r"(?<![\w.,:/-])(?<!\d )\d+(?![\w:/-]|[.,]\d)")
DECIMAL = re.compile(r"\d+\.\d+")
DOTTED_THOUSAND = re.compile(r"[1-9]\d{0,2}\.\d{3}")
DIGITS = re.compile(r"\d[\d.,]*\d|\d")
OF_MONEY = re.compile(r"cost|price|pa(?:y|id)|charg|fee|owe|worth|cuesta|precio|pag[aoué]|vale")
OF_WEIGHT = re.compile(r"weigh|heav|\bpesa")
FEW_WORDS = 5


def _only_in_each(pattern: re.Pattern[str], first: str, second: str) -> Iterator[Clash]:
    ours, theirs = (set(pattern.findall(text)) for text in (first, second))
    return product(sorted(ours - theirs)[:MAX_LOOSE], sorted(theirs - ours)[:MAX_LOOSE])


def _case(first: str, second: str) -> Iterator[Clash]:
    yield from ((a, b) for a, b in _only_in_each(FLAG, first, second) if a.lower() == b.lower())
    for a, b in _only_in_each(SYMBOL, first, second):
        is_symbol = a.lower() == b.lower() and a.lower() not in TYPED_EITHER_WAY
        if is_symbol and _is_set_apart(a, first) and _is_set_apart(b, second):
            yield a, b


def _is_set_apart(symbol: str, text: str) -> bool:
    """Whether its capitals are its own, and not those of a title, a shout or a sentence's start."""
    starts = symbol.istitle() and re.search(rf"(?:^|[.!?¿¡\n] ?){symbol}\b", text)
    word = re.escape(symbol)
    beside = re.search(rf"\b[a-zء-ي]+,? {word}\b|\b{word},? [a-zء-ي]", text)
    return bool(beside) and not starts


def _superscripts(first: str, second: str) -> Iterator[Clash]:
    """Unicode's usual form makes x2 of x². An area or a volume is written either way."""
    for raised, flat, order in ((first, second, 1), (second, first, -1)):
        for power in POWER.findall(raised)[:MAX_LOOSE]:
            plain = unicodedata.normalize("NFKC", power)
            if power not in flat and plain in flat:
                yield (power, plain) if order == 1 else (plain, power)


def _factorials(first: str, second: str) -> Iterator[Clash]:
    if "!" in first + second and ARITHMETIC.search(unmarked(f"{first} {second}")):
        ours, theirs = (dict(FACTORIAL.findall(text)) for text in (first, second))
        differing = (n for n in ours if theirs.get(n, ours[n]) != ours[n])
        yield from ((number + ours[number], number + theirs[number]) for number in differing)


def _dots(first: str, second: str) -> Iterator[Clash]:
    return _only_in_each(DOTS, first, second)


def _indentation(first: str, second: str) -> Iterator[Clash]:
    """In code, and in lists under a heading. Two spaces for a level are the same as four."""
    if OPENS_A_BLOCK.search(first) or OPENS_A_BLOCK.search(second):
        ours, theirs = _levels(first), _levels(second)
        for line, own in ours.items():
            other = theirs.get(line, own)
            if len(own) == len(other) and own != other:
                yield f"{line} at level {own[-1]}", f"at level {other[-1]}"


def _levels(text: str) -> dict[str, list[int]]:
    lines = [
        (line.lstrip(), len(line) - len(line.lstrip())) for line in text.expandtabs(4).split("\n")
    ]
    depth = {width: level for level, width in enumerate(sorted({width for _, width in lines}))}
    levels: dict[str, list[int]] = {}
    for line, width in lines:
        levels.setdefault(line, []).append(depth[width])
    return levels


def _leading_zeros(first: str, second: str) -> Iterator[Clash]:
    """Of a code, and not of a day or an hour. A telephone number loses its zero abroad."""
    for a, b in _only_in_each(PADDED, first, second):
        is_padded = a.lstrip("0") == b.lstrip("0") and max(len(a), len(b)) > len("09")
        if is_padded and not re.search(r"\+\d", first + second):
            yield a, b


def _equal_amounts(first: str, second: str) -> Iterator[Clash]:
    """Two ways to write what may be one amount, where it may well not be."""
    texts = canonical(first), canonical(second)
    ours, theirs = (
        {text[fact.start : fact.end]: fact for fact in facts_in(text) if fact.kind == "amount"}
        for text in texts
    )
    left, right = [a for a in ours if a not in theirs], [b for b in theirs if b not in ours]
    for a, b in product(left[:MAX_LOOSE], right[:MAX_LOOSE]):
        one, other = ours[a], theirs[b]
        if one.meanings & other.meanings and (
            _is_another_version(a, b)
            or _may_be_a_decimal(a, one, texts[0], b)
            or _may_be_a_decimal(b, other, texts[1], a)
            or _may_be_a_weight(one, texts[0], other)
            or _may_be_a_weight(other, texts[1], one)
        ):
            yield a, b


def _is_another_version(a: str, b: str) -> bool:
    """Without a unit, 3.10 is a version or a section, and comes well after 3.1."""
    return bool(DECIMAL.fullmatch(a) and DECIMAL.fullmatch(b)) and value_of(a) == value_of(b)


def _may_be_a_decimal(written: str, amount: Fact, text: str, other: str) -> bool:
    """1.125 is over a thousand in much of the Spanish and Arabic world, but hardly in a dose."""
    digits = DIGITS.search(written)
    if not (digits and DOTTED_THOUSAND.fullmatch(digits[0])) or digits[0] in other:
        return False
    if amount.gists:
        return not _is_money(amount) and (language_of(text) == "en" or digits[0][-1] != "0")
    return language_of(text) == "en" and bool(ENGLISH.search(text))


def _may_be_a_weight(amount: Fact, text: str, other: Fact) -> bool:
    """Pounds, where the words around them don't say that they are money."""
    scales, other_scales = ({scale for scale, _ in fact.meanings} for fact in (amount, other))
    if not ("mass" in scales - other_scales and _is_money(other)):
        return False
    folded = unmarked(text)
    says_little = len(folded.split()) <= FEW_WORDS and not OF_MONEY.search(folded)
    return says_little or bool(OF_WEIGHT.search(folded))


def _is_money(amount: Fact) -> bool:
    return any(scale.startswith("money") for scale, _ in amount.meanings)


# By what a reason says of them.
CHECKS: dict[str, Check] = {
    "the case differs": _case,
    "a superscript differs": _superscripts,
    "the factorials differ": _factorials,
    "the paths differ": _dots,
    "the indentation differs": _indentation,
    "a leading zero differs": _leading_zeros,
    "the amounts may differ": _equal_amounts,
}
