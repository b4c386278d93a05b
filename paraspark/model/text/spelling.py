"""One spelling for a text, whatever the keyboard and the mood of its writer.

`canonical` is what models read. It keeps hamzas and accents, since the encoder and the judge read
correct spelling best. `identity` drops more, and only tells whether two texts are one.
"""

import re

import regex

from paraspark.model.text import edits, masks
from paraspark.model.text.normalise import bare, remembered

ONE_FORM = str.maketrans(
    "یکھہٱ" + "٠١٢٣٤٥٦٧٨٩" + "۰۱۲۳۴۵۶۷۸۹" + "٫٬٪’‘“”«»−–—‐⁄",
    "يكهها" + "0123456789" * 2 + '.,%\'\'""""----/',
    "\ufe0e\ufe0f",  # They only choose how an emoji is drawn.
)
ARABIC_VARIANTS = str.maketrans("أإآةى؟،", "اااهي?,")
UNMARKED = ARABIC_VARIANTS | str.maketrans("áéíóúüÁÉÍÓÚÜİ", "aeiouuaeiouui")
# NFKC would turn 10² into 102.
POWER = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])(?<![⁰¹²³⁴-⁹])")
MIXED_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
LINK = regex.compile(
    r"(?i)(?<![\w.+@/-])(?:(?:https?://|www\.)\S*[^\s.,;:!?)\"'،؟]"
    r"|[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++){1,8}+"
    r"|(?:[a-z0-9-]++\.){1,8}(?:[a-z]{2,6}/\S*[^\s.,;:!?)\"'،؟]|(?:com|org|net|edu|gov|io)\b))"
)
REPEATED_MARKS = re.compile(r"[!?؟]{2,}|[¡¿]{2,}|(?<![\d.,،])[.,،]{2,}|(?<=\d)\.{2,}(?![\d.])")
# Not Roman numerals, "www" or the like, where the count of letters means something.
STRETCHED = regex.compile(r"([aeouylszاويه])\1{2,}")
PLAIN_WORD = regex.compile(r"(?<![\w@#])\p{L}[\p{Ll}\p{Arabic}]{3,30}+(?!\w)")
CAPITALS = regex.compile(r"(?<![\w@#]|\d[-./])\p{Lu}++(?:'\p{Lu}{1,2})?(?![\w+#]|[-./]?\d)")
SHOUTED_RUN = regex.compile(r"(?<!\w)\p{Lu}{2,}+(?:[ ,']++\p{Lu}++(?!\w)){2,}+")
LOWER_CASE = regex.compile(r"\p{Ll}")
SENTENCE_START = regex.compile(r"(?<=^[¡¿\"(]?|[.!?] [¡¿]?)\p{Ll}|\bi(?='| )")
UNPRONOUNCEABLE = re.compile(r"(?i)^[^aeiouyáéíóú]{4,}$|[b-df-hj-np-tv-xz]{6}|q[^u]{2}")
# In capitals these are other words, or other units.
MEANS_BY_CASE = frozenset("US IT WHO AIDS SAT ACT LED RAM ETA MW MJ Kb Mb Gb Tb".split())
WORD_OR_MARK = regex.compile(r"\w+(?:(?<=\d)[.,](?=\d)\w+)*|[^\s¡¿]")
SYMBOL = regex.compile(r"[\p{Sm}\p{Sc}\p{So}%]|(?<![\w-])-(?=\p{Sc}?\d)|(?<=\w)[-#](?![\w-])")
IRREGULAR_CASE = regex.compile(r"\p{Ll}\d*\p{Lu}|\p{Lu}\d*\p{Lu}\d*\p{Ll}")


def canonical(text: str) -> str:
    """Without vowel marks, tatweel, Persian letters, shouting, stretched letters or repeated
    punctuation, and with ASCII digits. Links and codes stay as they are."""
    plain = bare(MIXED_FRACTION.sub(" ", POWER.sub("^", text))).translate(ONE_FORM)
    prose, links = split_links(plain)
    whole = " ".join(prose)
    shouts = not LOWER_CASE.search(whole) and _is_shouting(whole)
    prose = [_calm(_lowered(part) if shouts else _without_shouted_runs(part)) for part in prose]
    if shouts:
        prose[0] = SENTENCE_START.sub(lambda letter: letter[0].upper(), prose[0])
    joined = "".join(part + link for part, link in zip(prose, [*links, ""], strict=True))
    return " ".join(joined.split()) or plain or text


@remembered
def identity(text: str) -> str:
    """For a canonical text. Equal for texts that differ only in case that means nothing, in
    hamzas and final letters, in the spaces around punctuation, or in a closing full stop."""
    prose, links = split_links(text if text.isascii() else text.translate(ARABIC_VARIANTS))
    tokens = []
    for part, link in zip(prose, [*links, None], strict=True):
        tokens += [w if _case_matters(w) else w.lower() for w in WORD_OR_MARK.findall(part)]
        tokens += [link_address(link)] if link else []
    ends_plainly = len(tokens) > 1 and tokens[-1] in ".!"
    return " ".join(tokens[:-1] if ends_plainly else tokens) or text


def unmarked(text: str) -> str:
    """In lower case and without hamzas or accents, with every character in its place."""
    return (text if text.isascii() else text.translate(UNMARKED)).lower()


def split_links(text: str) -> tuple[list[str], list[str]]:
    """The text around its links and e-mail addresses, and those."""
    links = LINK.findall(text) if "." in text[:-1] or "://" in text else []
    return LINK.split(text) if links else [text], links


def link_address(link: str) -> str:
    """A host has no case; a path has."""
    address = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", link)
    return re.sub(r"^[^/?#]*", lambda host: host[0].lower(), address).rstrip("/")


def _case_matters(word: str) -> bool:
    return not word.islower() and (word in MEANS_BY_CASE or bool(IRREGULAR_CASE.search(word)))


def _is_shouting(text: str) -> bool:
    """Latin abbreviations in an Arabic text are no shouting."""
    words = CAPITALS.findall(text)
    letters = sum(map(len, words))
    return (len(words) > 1 or letters > 3) and 2 * letters > sum(map(str.isalpha, text))


def _without_shouted_runs(text: str) -> str:
    return SHOUTED_RUN.sub(lambda run: _lowered(run[0]), text)


def _lowered(text: str) -> str:
    def lower(word: regex.Match[str]) -> str:
        before = text[max(0, word.start() - 4) : word.start()]
        named = word[0] in MEANS_BY_CASE and (before == "THE " or before.rstrip()[-1:].isdigit())
        return word[0] if named or UNPRONOUNCEABLE.search(word[0]) else word[0].lower()

    return CAPITALS.sub(lower, text)


def _unstretched(run: regex.Match[str]) -> str:
    """Letters that words often double stay doubled, as in "good" and "well"."""
    inside = run.end() < len(run.string)
    return run[1] * (2 if run[1] in "ls" or (inside and run[1] in "eo") else 1)


def _calm(text: str) -> str:
    if STRETCHED.search(text):
        text = PLAIN_WORD.sub(lambda word: STRETCHED.sub(_unstretched, word[0]), text)
    return REPEATED_MARKS.sub(lambda marks: max(marks[0]), text)


def masked(text: str) -> str:
    """Version 1's masks, with 1 for every number: 0 mg would be the same as 0 g."""
    return masks.masked(text).replace("0", "1")


def edit_between(text1: str, text2: str) -> str:
    """Version 1's transformations, with each sign, currency and emoji as a word."""
    first, second = (SYMBOL.sub(lambda s: f" sign{ord(s[0])} ", text) for text in (text1, text2))
    return edits.edit_between(first, second)
