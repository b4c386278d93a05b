"""Links, codes, signs and emoji: what must be the same letter for letter."""

import re
from collections.abc import Iterator

import regex

from paraspark.model.facts.amounts import ORDINAL_ENDINGS, SHORT_MULTIPLIERS, value_of
from paraspark.model.facts.fact import Fact
from paraspark.model.facts.vocabulary import UNITS
from paraspark.model.text.spelling import LINK, UNPRONOUNCEABLE, link_address

CHUNK = re.compile(
    r"(?<![^\W\u0600-\u06ff])(?!(?<=\d )0\d\d\b|(?<=\d,)\d)"  # Not the end of a number.
    r"[@#]?[A-Za-z0-9]+(?:[-_./:][A-Za-z0-9]+)*(?!\w)"
)
COUNTED = re.compile(r"[\d.]+(?:[-/][\d.]+)?(-?)([a-z][a-z/-]*[23]?)")
IN_GROUPS = re.compile(r"\d+(?:[-_./:]\d+){2,}|\d{3,4}-0\d+|\d{3}-\d{4}|\d{13,}|0\d{2,}")
CASE_SWITCH = re.compile(r"[a-z]\d*[A-Z]")
HEXADECIMAL = re.compile(r"(?!decade|facade)[a-f]{6,}")
SHORTEST_LETTER_CODE = 5
TELEPHONE_DIGITS = 7
VERSION = regex.compile(
    r"(?<=\w [A-Z]\w+ |[Vv]ersi[oó]n |الإصدار )\d+\.\d\d?(?![\w.,]?\d|\w| ?(?:%|mil|bil))"
)
SIGN = regex.compile(
    r"[<>!]=|(?<![-=<])[<>](?![-=>3])|[≤≥≠±×÷]|(?<=[\d)] ?)[+*^](?= ?[\d(])|(?<=\d )[-/](?= \d)"
    r"|(?<=(?<!\w)(?:[A-Z]|AB))(?:\+\+|[+#-])(?!\w)"
)
SAME_SIGN = {"<=": "≤", ">=": "≥", "!=": "≠", "*": "×", "/": "÷"}
EMOJI = regex.compile(
    r"[★☆⭐]++|\p{Regional_Indicator}{2}|(?![°©®])[\p{Extended_Pictographic}\p{So}←-↓]"
    r"|(?<!\S):-?[()D](?!\S)"
)
GLAD, UPSET, DONE, FAILED = "glad", "upset", "done", "failed"
# Not the same, but no contradiction either.
AKIN = {GLAD: DONE, DONE: GLAD, UPSET: FAILED, FAILED: UPSET}
MOODS = {
    GLAD: "😀😃😄😁😆😊🙂☺😍🥰😘🤩🥳😻❤♥💕💖💗💙💚💛💜👏🙌🙏💯🎉😂🤣😉😎🤗",
    UPSET: "😞😔😟🙁☹😣😖😫😩😢😭😠😡🤬😤😒🙄🤢🤮💔💩😱",
    DONE: "👍👌✅✔✓☑",
    FAILED: "👎❌✖✗✘❎🚫⛔",
}
MOOD_OF = {emoji: mood for mood, every in MOODS.items() for emoji in every}
MOOD_OF |= {":)": GLAD, ":-)": GLAD, ":D": GLAD, ":-D": GLAD, ":(": UPSET, ":-(": UPSET}
SKIN_TONES = "🏻🏼🏽🏾🏿"


def _fact(kind: str, match: re.Match[str] | regex.Match[str], value: str, scale: str = "") -> Fact:
    return Fact(kind, match.start(), match.end(), frozenset([(scale or kind, value)]))


def links_in(text: str) -> list[Fact]:
    links = LINK.finditer(text) if "." in text[:-1] or "://" in text else ()
    return [_fact("link", link, link_address(link[0])) for link in links]


def codes_in(text: str) -> list[Fact]:
    chunks = [chunk for chunk in CHUNK.finditer(text) if _is_code(chunk[0])]
    versions = VERSION.finditer(text) if "." in text[:-1] else ()
    return [_fact("code", code, squeezed(code[0])) for code in (*chunks, *versions)]


def squeezed(code: str) -> str:
    """Without the separators that people add as they like. Case counts only where it is mixed."""
    plain = re.sub(r"(?<!\d)[-_ #()./:]+|[-_ #()./:]+(?!\d)", "", code)
    if sum(map(str.isdigit, code)) >= TELEPHONE_DIGITS:  # In fewer, 10-20 is not 1020.
        plain = re.sub(r"[-_ #()]", "", plain)
    return (
        plain if CASE_SWITCH.search(plain[1:] if plain[1:].istitle() else plain) else plain.lower()
    )


def _is_code(chunk: str) -> bool:
    if chunk.isalpha():
        odd = (
            chunk.isupper() or UNPRONOUNCEABLE.search(chunk) or len(CASE_SWITCH.findall(chunk)) > 1
        )
        return len(chunk) >= SHORTEST_LETTER_CODE and bool(odd or HEXADECIMAL.fullmatch(chunk))
    if not re.search("[A-Za-z]", chunk):
        return bool(IN_GROUPS.fullmatch(chunk)) and not _is_number(chunk)
    if not re.search(r"\d", chunk):
        return chunk[0] == "@" or "_" in chunk or (chunk.isupper() and "-" in chunk)
    counted = COUNTED.fullmatch(chunk.lower())
    ordinal = re.fullmatch(r"\d+\.[oa]", chunk)
    return not (ordinal or (counted and _is_counted_word(counted[2], hyphen=bool(counted[1]))))


def _is_number(chunk: str) -> bool:
    return bool(re.fullmatch(r"\d+(?:\.\d+)+", chunk)) and value_of(chunk) is not None


def _is_counted_word(ending: str, *, hyphen: bool) -> bool:
    """As in 5mg, 3rd and 12-seater."""
    known = ending in UNITS or ending in ORDINAL_ENDINGS - {"a", "o"} or ending in SHORT_MULTIPLIERS
    return known or (hyphen and len(ending) > 3)


def signs_in(text: str) -> list[Fact]:
    return [_fact("sign", sign, SAME_SIGN.get(sign[0], sign[0])) for sign in SIGN.finditer(text)]


def emoji_in(text: str) -> Iterator[Fact]:
    """Those of one mood are alike, and repeating one adds nothing, except in a row of stars."""
    seen = set()
    for emoji in EMOJI.finditer(text):
        stars = emoji[0][0] in "★☆⭐"
        value = str(len(emoji[0].replace("☆", ""))) if stars else MOOD_OF.get(emoji[0], emoji[0])
        if value not in seen and emoji[0] not in SKIN_TONES:
            scale = "stars" if stars else "mood" if emoji[0] in MOOD_OF else ""
            akin = frozenset([(scale, AKIN[value])] if value in AKIN else [])
            yield _fact("emoji", emoji, value, scale)._replace(gists=akin)
        seen.add(value)
