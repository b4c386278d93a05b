"""The words for numbers, in the three languages."""

from functools import cache

from paraspark.model.text.normalise import fold

# Each language's words for these values, "-" where it has no single word.
VALUES = (*range(2, 30), *range(30, 100, 10), *range(100, 1001, 100), 10**6, 10**9)
NUMBER_WORDS = {
    "en": "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty - - - - - - - - - thirty forty fifty sixty seventy "
    "eighty ninety hundred - - - - - - - - thousand million billion",
    "es": "dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince "
    "dieciséis diecisiete dieciocho diecinueve veinte veintiuno/veintiún/veintiuna veintidós "
    "veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho veintinueve treinta "
    "cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento doscientos/doscientas "
    "trescientos/trescientas cuatrocientos/cuatrocientas quinientos/quinientas "
    "seiscientos/seiscientas setecientos/setecientas ochocientos/ochocientas "
    "novecientos/novecientas mil millón/millones -",
    "ar": "اثنان/اثنين/اثنتان/اثنتين/اثنا/اثني/اثنتا ثلاث/ثلاثة أربع/أربعة خمس/خمسة ست/ستة "
    "سبع/سبعة ثمان/ثماني/ثمانية تسع/تسعة عشر/عشرة - - - - - - - - - عشرون/عشرين - - - - - - - - - "
    "ثلاثون/ثلاثين أربعون/أربعين خمسون/خمسين ستون/ستين سبعون/سبعين ثمانون/ثمانين تسعون/تسعين "
    "مئة/مائة مئتان/مئتين ثلاثمئة/ثلاثمائة أربعمئة/أربعمائة خمسمئة/خمسمائة ستمئة/ستمائة "
    "سبعمئة/سبعمائة ثمانمئة/ثمانمائة تسعمئة/تسعمائة ألف/آلاف مليون/ملايين مليار/مليارات",
}
# Mostly articles or other everyday words: numbers only where another number stands in their place.
MAYBE_NUMBERS = frozenset(["one", "un", "uno", "una", "once", "واحد", "واحده", "واحدا", "احد"])


@cache
def number_words(language: str | None) -> dict[str, int]:
    spelled = {
        fold(word): value
        for key, text in NUMBER_WORDS.items()
        if language in (None, key)
        for value, spellings in zip(VALUES, text.split(), strict=True)
        for word in spellings.split("/")
        if word != "-" and (language or word not in MAYBE_NUMBERS)
    }
    joined = {
        f"و{word}": value
        for word, value in spelled.items()
        if not word.isascii() and word[0] > "\u0600"
    }
    return joined | spelled
