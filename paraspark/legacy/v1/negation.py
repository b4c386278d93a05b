"""Negations: small words that turn a text's meaning while hardly moving its vector."""

import re
from collections.abc import Sequence
from functools import cache

from paraspark.model.text.normalise import fold

NEGATIONS = {
    "en": "not no never nobody nothing none neither nor nowhere without cannot",
    "es": "no nunca jamás jamas nadie nada ningún ninguno ninguna tampoco ni sin",
    "ar": "لا لم لن ليس ليست ليسوا لست لسنا ليسا غير عدم بدون دون بلا",
}
# In Spanish these repeat a negation shortly before them: "no vino nadie" is "nadie vino".
ECHOES = frozenset(NEGATIONS["es"].split()) - {"no", "sin"}
ECHO_REACH = 6
IDIOMS = {
    *(("no", "obstante"), ("sin", "embargo"), ("sin", "duda"), ("غير", "ان"), ("لا", "بد")),
    *(
        ("لا", "سيما"),
        ("لا", "يزال"),
        ("لا", "تزال"),
        ("ما", "زال"),
        ("ما", "زالت"),
        ("ما", "يزال"),
    ),
}
# "Not only … but also" denies nothing.
ONLY, BUT = {"only", "solo", "sólo", "solamente"}, {"but", "sino"}
# It also means "what" and "that which", so it counts only at the start of a statement.
MA = "ما"
CONTRACTION = re.compile(
    r"\b(?:(wo)n ?'t|(ca)n ?'?t|([a-z]+?)n ?'t|(do|does|did|is|are|was|has|have|could|would)nt)\b",
    re.IGNORECASE,
)


def expand_contractions(text: str) -> str:
    """English "n't" as "not"."""
    return CONTRACTION.sub(
        lambda m: f"{'will' if m[1] else 'can' if m[2] else m[3] or m[4]} not",
        text.replace("’", "'"),
    )


@cache
def _negations(language: str | None) -> frozenset[str]:
    listed = [
        word for key, text in NEGATIONS.items() if language in (None, key) for word in text.split()
    ]
    joined = (
        f"{and_}{word}" for word in listed for and_ in "وف" if word in NEGATIONS["ar"].split()
    )
    return frozenset(map(fold, [*listed, *joined])) - {"فلم"}  # That is also "film".


def negations_in(words: Sequence[str], language: str | None, *, asks: bool = False) -> list[str]:
    """For folded words. With no language, those of all three count."""
    known, contrasts = _negations(language), not BUT.isdisjoint(words)
    opens_with_ma = language in (None, "ar") and not asks
    negations, last = [], -ECHO_REACH
    for place, (word, after) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        if word not in known and not (opens_with_ma and place == 0 and word in (MA, f"و{MA}")):
            continue
        if (word, after) in IDIOMS or (contrasts and after in ONLY):
            continue
        if word not in ECHOES or place - last >= ECHO_REACH:
            negations.append(word)
        last = place
    return negations
