"""Small words that turn a text's meaning while hardly moving its vector: negation and numbers."""

import re
from collections.abc import Sequence
from functools import cache

from paraspark.text.normalise import fold

NEGATIONS = {
    "en": "not no never nobody nothing none neither nor nowhere without cannot",
    "es": "no nunca jamás jamas nadie nada ningún ninguno ninguna tampoco ni sin",
    "ar": "لا لم لن ليس ليست ليسوا لست لسنا ليسا غير عدم بدون دون بلا",
}
# Each language's words for the numbers from two up; "one" is mostly an article.
NUMBER_VALUES = (*range(2, 21), *range(30, 101, 10), 1000, 10**6)
NUMBER_WORDS = {
    "en": "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million",
    "es": "dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince "
    "dieciséis diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta "
    "ochenta noventa cien/ciento mil millón/millones",
    "ar": "اثنان/اثنين/اثنتان/اثنتين ثلاث/ثلاثة أربع/أربعة خمس/خمسة ست/ستة سبع/سبعة "
    "ثمان/ثماني/ثمانية تسع/تسعة عشر/عشرة - - - - - - - - - عشرون/عشرين ثلاثون/ثلاثين "
    "أربعون/أربعين خمسون/خمسين ستون/ستين سبعون/سبعين ثمانون/ثمانين تسعون/تسعين مئة/مائة "
    "ألف/آلاف مليون/ملايين",
}
# "Not only … but also" and "nevertheless" deny nothing.
NO_NEGATION = {
    *(("not", "only"), ("no", "solo"), ("no", "sólo"), ("no", "solamente"), ("no", "obstante")),
    *(("sin", "embargo"), ("sin", "duda"), ("لا", "بد"), ("لا", "سيما"), ("لا", "يزال")),
    *(("لا", "تزال"), ("غير", "ان")),
}
# Arabic "ma" negates only at the start of a sentence, and not in these.
MA_ASKS = {"هو", "هي", "الذي", "زال", "زالت", "يزال", "اسمك", "رايك"}
NUMBER = re.compile(r"((?<![^\s(])[-−])?([0-9]+(?:[.,][0-9]+)*)")
THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:[.,][0-9]{3})+")
CONTRACTION = re.compile(r"\b(?:(wo)|(ca)|([a-z]+?))n ?'t\b", re.IGNORECASE)


def expand_contractions(text: str) -> str:
    """English "n't" as "not"."""
    spelled = text.replace("’", "'")
    return CONTRACTION.sub(lambda m: f"{'will' if m[1] else 'can' if m[2] else m[3]} not", spelled)


@cache
def _negations(language: str | None) -> frozenset[str]:
    own = [
        word for key, text in NEGATIONS.items() if language in (None, key) for word in text.split()
    ]
    joined = (f"{and_}{word}" for word in own for and_ in "وف" if word in NEGATIONS["ar"].split())
    return frozenset(map(fold, [*own, *joined])) - {"فلم"}  # That is also "film".


@cache
def number_words(language: str | None) -> dict[str, str]:
    found = {
        fold(word): str(value)
        for key, text in NUMBER_WORDS.items()
        if language in (None, key)
        for value, spellings in zip(NUMBER_VALUES, text.split(), strict=True)
        for word in spellings.split("/")
    }
    # Spanish for eleven is an everyday word in English.
    return {word: n for word, n in found.items() if word != "-" and (language or word != "once")}


def negations_in(words: Sequence[str], language: str | None) -> list[str]:
    """For folded words. With no language, those of all three count."""
    known = _negations(language)
    following = [*words[1:], ""]
    found = [
        w
        for w, after in zip(words, following, strict=False)
        if w in known and (w, after) not in NO_NEGATION
    ]
    opens_with_ma = language in (None, "ar") and len(words) > 1 and words[0] in ("ما", "وما")
    return [words[0], *found] if opens_with_ma and words[1] not in MA_ASKS else found


def numbers_in(folded: str, words: Sequence[str], language: str | None) -> list[str]:
    """In one spelling: 1,000 and 1.000 as 1000, 2,50 as 2.5, and "three" as 3."""
    spelled = number_words(language)
    digits = ["-" * bool(sign) + _plain_number(number) for sign, number in NUMBER.findall(folded)]
    return digits + [spelled[word] for word in words if word in spelled]


def _plain_number(written: str) -> str:
    if THOUSANDS.fullmatch(written):
        return re.sub(r"[.,]", "", written)
    whole, point, decimals = written.replace(",", ".").rpartition(".")
    if not point:
        return written.lstrip("0") or "0"
    return f"{whole.replace('.', '')}.{decimals}".rstrip("0").rstrip(".")
