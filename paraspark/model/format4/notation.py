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
from paraspark.model.text.spelling import ONE_FORM, canonical, unmarked

Clash = tuple[str, str]
Check = Callable[[str, str], Iterator[Clash]]

# A command's flags, format and pattern codes, paths, and symbols such as CO or CoCl2.
FLAG = re.compile(r"(?<![^\s(\[\"'`])--?[A-Za-z][\w-]*|(?<!\d)[%\\][A-Za-z]|(?<!\S)[~.]*/[\w./-]+")
ELEMENTS = (
    "Ag Al Ar Au Ba Bi Br Ca Cd Cf Cl Co Cr Cs Cu Fe Ga Ge Hf Hg Li Mg Mn Na Nb Ne Ni Os Pb Po Pt "
    "Pu Sb Sc Sn Ti Yb Zn"
)
SYMBOL = re.compile(
    rf"\b(?:{'|'.join(f'{ELEMENTS} {ELEMENTS.upper()}'.split())}"
    r"|(?=\w{0,20}[a-z])(?:[A-Z][a-z]?\d{0,2}){2,8})(?!['’\w])"
    r"|(?:(?<=\d)|(?<=\d ))(?:[mn][mM]|[KMG][bB](?:ps|/s))\b"
)
POWER = re.compile(
    r"(?<!\w)(?![kcm]?m[²³]|(?:ft|in)[²³])\w{1,30}?[⁰¹²³⁴-⁹ⁿ]+|\)[⁰¹²³⁴-⁹ⁿ]+|\b[0-9]{1,30}[₀-₉]+"
)
FACTORIAL = re.compile(r"(?<![\w.,])(\d+|[nkx])(!*)(?![\w=!])")
ARITHMETIC = re.compile(
    r"\b(?:comput|calcul|evaluat|simplif|solve|factorial|equal|value of|resuelv|valor de)"
    r"|(?:what|how much|cuanto|que)(?: is|'s| es| da| vale) \d|احسب|مضروب|يساوي|ناتج|قيمه"
    r"|\d! ?[-+*/=×]"
)
COMMAND = re.compile(r"\b(?:cd|ls|rm|cp|mv|git|find|grep|chmod|chown|tar|rsync|docker|pip|cmake) ")
DOTS = re.compile(r"(?<!\S)\.\.?(?!\S)")
PATH = re.compile(r"(?<![^\s(\"'`=])(~/|/|(?:\.\.?[/\\]){1,9})([\w.-]+)")
OPENS_A_BLOCK = re.compile(r":\n[ \t]")
OF_CODE = re.compile(
    r"(?m)[=(){}]|^[ \t]*(?:\w+: \S|(?:for|if|while|def|class|else|try|with)\b.*:$)"
)
PADDED = re.compile(r"(?<![\w:/-])(?<!\d[ .,])\d+(?![\w:/-]|[.,]\d)")
DECIMAL = re.compile(r"\d+\.\d+")
DOTTED_THOUSAND = re.compile(r"[1-9]\d{0,2}\.\d{3}")
DIGITS = re.compile(r"\d[\d.,]*\d|\d")
OF_MONEY = re.compile(r"cost|price|pa(?:y|id)|charg|fee|owe|worth|cuesta|precio|pag[aoué]|vale")
OF_WEIGHT = re.compile(r"weigh|heav|\bpesa")
FEW_WORDS = 5
NUMBERED = ("amount", "code")


def _only_in_each(pattern: re.Pattern[str], first: str, second: str) -> Iterator[Clash]:
    ours, theirs = (set(pattern.findall(text)) for text in (first, second))
    return product(sorted(ours - theirs)[:MAX_LOOSE], sorted(theirs - ours)[:MAX_LOOSE])


def _case(first: str, second: str) -> Iterator[Clash]:
    """A shouted text has no case of its own."""
    for pattern in (FLAG,) if first.isupper() or second.isupper() else (FLAG, SYMBOL):
        differing = _only_in_each(pattern, first, second)
        yield from ((a, b) for a, b in differing if a.lower() == b.lower())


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


def _paths(first: str, second: str) -> Iterator[Clash]:
    if COMMAND.search(first) and COMMAND.search(second):
        yield from _only_in_each(DOTS, first, second)
    ours, theirs = ({name: root for root, name in PATH.findall(text)} for text in (first, second))
    differing = (name for name in ours if theirs.get(name, ours[name]) != ours[name])
    yield from ((ours[name] + name, theirs[name] + name) for name in differing)


def _indentation(first: str, second: str) -> Iterator[Clash]:
    """In code. Two spaces for a level are the same as four."""
    if any(OPENS_A_BLOCK.search(text) and OF_CODE.search(text) for text in (first, second)):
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
    texts = first.translate(ONE_FORM), second.translate(ONE_FORM)
    for a, b in _only_in_each(PADDED, *texts):
        is_padded = a.lstrip("0") == b.lstrip("0") and max(len(a), len(b)) > len("09")
        if is_padded and not re.search(rf"\+\d+ {a.lstrip('0')}", " ".join(texts)):
            yield a, b


def _equal_amounts(first: str, second: str) -> Iterator[Clash]:
    """Two ways to write what may be one amount, where it may well not be."""
    texts = canonical(first), canonical(second)
    ours, theirs = (
        {text[fact.start : fact.end]: fact for fact in facts_in(text) if fact.kind in NUMBERED}
        for text in texts
    )
    left, right = [a for a in ours if a not in theirs], [b for b in theirs if b not in ours]
    for a, b in product(left[:MAX_LOOSE], right[:MAX_LOOSE]):
        one, other = ours[a], theirs[b]
        is_ambiguous = one.meanings & other.meanings and (
            _may_be_a_decimal(a, one, texts[0], b)
            or _may_be_a_decimal(b, other, texts[1], a)
            or _may_be_a_weight(one, texts[0], other)
            or _may_be_a_weight(other, texts[1], one)
        )
        if is_ambiguous or _is_another_version(a, b):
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
    "the paths differ": _paths,
    "the indentation differs": _indentation,
    "a leading zero differs": _leading_zeros,
    "the amounts may differ": _equal_amounts,
}
