"""Greetings, sign-offs, device footers and "Q: … A:" frames: what stands around a message."""

import regex

from paraspark.model.format4.signers import NAME, is_signer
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
    r"|yahoo mail|(?:smart ?|cell ?)?phone|mobile(?: device)?|tablet|movil|celular|telefono"
    r"|هاتفي|جوالي|جهازي|جهاز|هاتف|(?:ال ?)?(?:ايفون|iphone)"
)
MODEL = rf"{DEVICE}|s?\d\d?|pro|max|plus|for|on|para|الذكي|المحمول|الخاص بي"
FOOTER = (
    r"(?:sent (?:from|via) (?:my |mail for )?|(?<=\n)(?:get|obtener) (?=outlook (?:for|para))"
    r"|enviado (?:desde|de) (?:mi )?|(?:ارسلت?|مرسله?|تم الارسال) من )"
    rf"(?:{DEVICE})(?: (?:{MODEL})){{0,4}}\.?\Z"
)
# What follows a colon is what the message is about.
AFTER_A_SENTENCE = r"(?:(?<=[.!?]) |(?<!:)\n)"
CLOSING = regex.compile(
    rf"{AFTER_A_SENTENCE}(?:(?:--?|—)\s*)?(?:{FOOTER}"
    rf"|¡?(?:(?:(?:{THANKS})(?: y |[,.] ))?(?P<formal>{FAREWELL})|{THANKS})"
    r"(?!\w)[.!,:]*(?: -)?\s*)"
    rf"|\n(?P<formal>--)\n"
)
OPENING = regex.compile(
    rf"¡?(?:{GREETING})(?: ?[,.!:]+\s+|\n)"
    r"|السلام عليكم(?: ورحمه الله وبركاته)? (?!و)|hola (?=buen)"
)
# These are for the text as it is written.
BY_NAME = regex.compile(rf"(?:Hi|Dear|Hola|Estimad[oa]|Hello(?=.*,\n)) {NAME}(?:[,:]\s+|\n)")
QUESTION = regex.compile(r"(?s)(?:Q|P|Question|Pregunta|س|سؤال|السؤال) ?:\s*(?=.*[?؟])")
EMPTY_ANSWER = regex.compile(
    r"(?:(?<=[.!?؟]) |\n)(?:A|R|Answer|Respuesta|ج|جواب|الجواب|الإجابة) ?:\Z"
)
# In such a text, a courtesy may be the subject.
ABOUT_WORDS = regex.compile(
    r"translat|traduc|ترجم|(?:you|to) say|se dice|greeting|sign-?off|signature|in (?:spanish"
    r"|english|arabic|french)|(?:en|al) (?:ingles|español|arabe|frances)"
    r"|بال(?:انجليزي|عربي|اسباني)"
)
LONGEST_CLOSING = 200  # In characters.
MOST_COURTESIES = 4
FEWEST_WORDS = 2  # With less left, as in "Hello, world", the greeting is the message.


def without_courtesies(text: str) -> str:
    """For a text with single spaces and no empty line."""
    for _ in range(MOST_COURTESIES):
        rest = _without_closing(_without_opening(text))
        is_little = len(rest.split(maxsplit=FEWEST_WORDS)) < FEWEST_WORDS
        if rest == text or is_little or ABOUT_WORDS.search(unmarked(rest)):
            break
        text = rest
    return text


def _without_opening(text: str) -> str:
    start = text[:LONGEST_CLOSING]
    opening = OPENING.match(unmarked(start)) or BY_NAME.match(start) or QUESTION.match(text)
    return text[opening.end() :] if opening else text


def _without_closing(text: str) -> str:
    tail = text[-LONGEST_CLOSING:]
    for closing in CLOSING.finditer(unmarked(tail), overlapped=True):
        message, rest = text[: closing.start() - len(tail)], tail[closing.end() :]
        if not rest or is_signer(rest, message, is_formal=bool(closing["formal"])):
            return message
    answer = EMPTY_ANSWER.search(tail)
    return text[: answer.start() - len(tail)] if answer else text
