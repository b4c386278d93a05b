"""Changes to training pairs that are made as they are drawn, as people's typing would make them."""

import random
import re

import pandas as pd

from builders.network.pairs import TARGETS

PLAIN = str.maketrans("áéíóúÁÉÍÓÚأإآةى", "aeiouAEIOUاااهي", "¿¡")
ARABIC, SPANISH = re.compile("[ء-ي]"), re.compile(r"[¿ñáéíóú]|\b(?:el|la|de|que|mi|una?)\b")
LONG_WORD, NAME = re.compile(r"\b[a-zء-ي]{5,}\b"), re.compile(r"(?<=[a-z] )[A-Z][a-z]{3,}")
OPENINGS = {
    "en": "Hi,|Hello team,|Hey there!|Good morning.|Dear Ms Hall,|Sorry to bother you.|ok so|Q:",
    "es": "Hola,|Buenas tardes,|Disculpe,|Oye,|Estimados:|Una consulta:|Hola, Inés.|Pregunta:",
    "ar": "مرحبا،|السلام عليكم|صباح الخير،|لو سمحت|من فضلك|يا جماعة|عفوا،|سؤال:",
}
CLOSINGS = {
    "en": "Thanks!|please|Any help appreciated.|thx|Cheers, {}|Best, {}|Thank you, {}|- {}",
    "es": "Gracias.|por favor|porfa|Quedo atento.|Un abrazo, {}|Gracias, {}|Atte. {}",
    "ar": "شكرا|لو سمحت|جزاكم الله خيرا|يعطيكم العافية|تحياتي، {}|أخوكم {}|وشكرا، {}",
}
SIGNERS = {
    "en": "Jo|Priya Nair|Mark|Helen Cho|Sam Ortiz|Dev",
    "es": "Lucía|Iván Soto|Marcos|Elena Paz|Nuria",
    "ar": "خالد|منى سعيد|يوسف|هدى|عمر حسن",
}
# Of the pairs: those that become a text and itself retyped, or with another name; and those of
# which one text is retyped.
RETYPED_COPIES, RENAMED, RETYPED = 0.025, 0.04, 0.14


def with_noise(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    chance, rows = random.Random(seed), []
    for first, second, *targets in pairs[["text1", "text2", *TARGETS]].itertuples(index=False):
        if chance.random() < RETYPED_COPIES:
            second, targets = _retyped(_retyped(first, chance), chance), [1, 1, 1, 1, 0]
        elif chance.random() < RENAMED and (name := NAME.search(first)):
            place = chance.randrange(name.start() + 1, name.end())
            letters = "aeiou" if first[place] in "aeiou" else "lmnrst"
            letter = chance.choice(letters.replace(first[place], ""))
            second, targets = first[:place] + letter + first[place + 1 :], [0, None, 0, 0, None]
        elif chance.random() < RETYPED:
            second = _retyped(second, chance)
        if chance.random() < 0.5:
            first, second, targets = second, first, [targets[n] for n in (0, 1, 3, 2, 4)]
        rows.append([first, second, *targets])
    return pd.DataFrame(rows, columns=["text1", "text2", *TARGETS])


def _retyped(text: str, chance: random.Random) -> str:
    language = "ar" if ARABIC.search(text) else "es" if SPANISH.search(text) else "en"
    opening, closing, signer = (
        chance.choice(table[language].split("|")) for table in (OPENINGS, CLOSINGS, SIGNERS)
    )
    ways = [
        text.lower().translate(PLAIN).rstrip(".?!؟"),
        text.lower().replace(",", "").replace("'", "").rstrip(".?!؟"),
        text.translate(PLAIN),
        _mistyped(text, chance),
        f"{opening} {text}",
        f"{text} {closing.format(signer)}",
    ]
    return chance.choice(ways) or text


def _mistyped(text: str, chance: random.Random) -> str:
    if not (words := list(LONG_WORD.finditer(text))):
        return text
    word = chance.choice(words)
    place = chance.randrange(word.start() + 1, word.end() - 1)
    a, b = text[place], text[place + 1]
    return text[:place] + chance.choice([b, b + a, a + a + b]) + text[place + 2 :]
