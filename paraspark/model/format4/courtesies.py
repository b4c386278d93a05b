"""Greetings, sign-offs, device footers and "Q: … A:" frames: what stands around a message."""

import regex

from paraspark.model.text.spelling import unmarked

# These patterns are for unmarked text: in lower case, without accents or hamzas.
GREETING = (
    r"(?:hi|hello|hey|hiya|greetings|good (?:morning|afternoon|evening|day))"
    r"(?: (?:there|team|all|guys|everyone|folks|support))?"
    r"|dear (?:team|sirs?|madam|sir(?: or |/)madam|all|support(?: team)?|colleagues)"
    r"|(?:hola|(?:muy )?buen(?:os dias| dia|as tardes|as noches|as))(?: a todos| equipo)?"
    r"|estimad[oa]s?(?: señor(?:es|a)?| equipo)?"
    r"|مرحبا|اهلا(?: وسهلا)?|السلام عليكم(?: ورحمه الله(?: وبركاته)?)?"
    r"|(?:صباح|مساء) (?:الخير|النور)|تحيه طيبه(?: وبعد)?"
)
THANKS = (
    r"(?:many )?(?:thanks|thank you|thx)(?: (?:so|very) much| a lot| again)?"
    r"(?: in advance| for your (?:help|time))?"
    r"|(?:muchas |muchisimas |mil )?gracias(?: de antemano| por (?:su|tu) (?:ayuda|atencion))?"
    r"|و?شكرا(?: جزيلا| مقدما| لكم?)*|و?جزاكم? الله خيرا?|و?لكم? (?:جزيل )?الشكر"
)
FAREWELL = (
    r"(?:(?:with )?(?:kind(?:est)?|best|warm(?:est)?) |thanks (?:and|&) )?regards|best wishes"
    r"|all the best|best(?=,)|cheers|(?:yours )?sincerely|yours (?:faithfully|truly)"
    r"|(?:un )?(?:cordial )?saludos?(?: cordiales?)?|atentamente|atte\.?|cordialmente|un abrazo"
    r"|مع (?:خالص |جزيل |اطيب |فائق )?(?:الشكر|التحيه|التحيات|الاحترام|التقدير)(?: والتقدير)?"
    r"|(?:مع |تقبلوا )?(?:خالص )?تحياتي|وتفضلوا بقبول فائق الاحترام(?: والتقدير)?"
)
DEVICE = (
    r"iphone|ipad|android|samsung|galaxy|huawei|xiaomi|pixel|blackberry|outlook|ios|gmail|windows"
    r"|yahoo mail|(?:smart ?|cell ?)?phone|mobile(?: device)?|tablet|movil|celular|telefono|s\d\d?"
    r"|for|para|هاتفي|جوالي|جهازي|جهاز|هاتف|الذكي|المحمول|(?:ال)?ايفون|الخاص بي|ال"
)
FOOTER = (
    r"(?:sent (?:from|via) (?:my |mail )?|get (?=outlook for)|obtener (?=outlook para)"
    r"|enviado (?:desde|de) (?:mi )?|(?:ارسلت?|مرسله?|تم الارسال) من )"
    rf"(?:(?:{DEVICE}) ?){{1,4}}"
)
AFTER_A_SENTENCE = r"(?:(?<=[.!?]) |\n)(?:(?:--?|—)\s*)?"
OPENING = regex.compile(rf"¡?(?:{GREETING})(?: ?[,.!:]+\s+|\n)")
CLOSING = regex.compile(
    rf"{AFTER_A_SENTENCE}(?:{FOOTER}\.?$|¡?(?:(?P<farewell>{FAREWELL})|{THANKS})(?!\w))"
)
QUESTION = regex.compile(
    r"(?:Q|P|Question|Pregunta|س|سؤال|السؤال) ?:\s*(?=[\p{Lu}\p{Arabic}¿])", regex.V1
)
EMPTY_ANSWER = regex.compile(
    r"(?:(?<=[.!?؟]) |\n)(?:A|R|Answer|Respuesta|ج|جواب|الجواب|الإجابة) ?:\Z"
)
# These are for the text as it is written: a name is known by its capitals.
NAME = r"\p{Lu}(?:[\p{Ll}'’-]\p{L}*+\.?|\.)?"
NAMES = rf"{NAME}(?:(?:,? | [|-] | (?:de|del|de la|of|van) |\n){NAME}){{0,7}}"
ARABIC_NAMES = r"[\p{Arabic}&&\p{L}]++(?:[ \n][\p{Arabic}&&\p{L}]++){0,2}"
CONTACT = r"\n(?:(?:Tel|Phone|Mobile|M|T)\.?:? )?(?:\+\d[\d ()-]{6,20}|[\w.+-]++@[\w.-]++)"
SIGNER = regex.compile(rf"[.!]*|(?:[,،:]\s*|[.!]?\n|[.!]? - | ){NAMES}(?:{CONTACT})*\.?", regex.V1)
ARABIC_SIGNER = regex.compile(rf"(?:[,،]+\s*|\n){ARABIC_NAMES}\.?", regex.V1)
LONGEST_CLOSING = 200  # In characters.
MOST_COURTESIES = 4
FEWEST_WORDS = 2  # With less left, as in "Hello, world", the greeting is the message.


def without_courtesies(text: str) -> str:
    """For a text with single spaces and no empty line."""
    for _ in range(MOST_COURTESIES):
        rest = _without_closing(_without_opening(text))
        if rest == text or len(rest.split(maxsplit=FEWEST_WORDS)) < FEWEST_WORDS:
            break
        text = rest
    return text


def _without_opening(text: str) -> str:
    opening = OPENING.match(unmarked(text[:LONGEST_CLOSING])) or QUESTION.match(text)
    return text[opening.end() :] if opening else text


def _without_closing(text: str) -> str:
    tail = text[-LONGEST_CLOSING:]
    for closing in CLOSING.finditer(unmarked(tail)):
        rest = tail[closing.end() :]
        # Arabic has no capitals, and a request may follow "thanks" on its line.
        may_be_signed = closing["farewell"] or "\n" in rest[:2]
        if SIGNER.fullmatch(rest) or (may_be_signed and ARABIC_SIGNER.fullmatch(rest)):
            return text[: closing.start() - len(tail)]
    answer = EMPTY_ANSWER.search(tail)
    return text[: answer.start() - len(tail)] if answer else text
