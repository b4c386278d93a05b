"""Wording that makes no difference: courtesies, and the short and regional forms of words."""

import re

from paraspark.model.text.normalise import remembered
from paraspark.model.text.spelling import unmarked

# Patterns are for unmarked text.
GREETING = (
    r"(?:hi|hello|hey|hiya|howdy|greetings)(?: (?:there|team|all|guys|everyone|folks))?"
    r"|good (?:morning|afternoon|evening|day)|dear (?:team|sirs?|madam|all|support|colleagues)"
    r"|excuse me|pardon me|quick question|would you be (?:so kind as|(?:good|kind) enough) to"
    r"|sorry (?:to bother you|to trouble you|for the trouble)(?:,? but)?"
    r"|i hope (?:you(?:'re| are) (?:doing )?well|all is well)|(?:if|when) you (?:get|have) a "
    r"(?:chance|moment|minute|second|sec)|if you (?:do|would)n't mind|if it's no trouble"
    r"|just so you know"
    r"|fyi|btw|by the way"
    r"|hola(?: a todos| equipo)?|(?:muy )?buen(?:os dias| dia|as tardes|as noches)"
    r"|(?:muy )?buenas(?=,)"
    r"|oye(?=,)|oiga"
    r"|(?:disculp|perdon)(?:a|e|en)(?: la molestia| las molestias| que [lt]e moleste|(?=,))"
    r"|estimad[oa]s?(?: señor(?:es|a)?| equipo)?(?=[,:])|que tal(?=[,?])"
    r"|una (?:pregunta|consulta|duda)(?=[,:])"
    r"|serias? tan amable de"
    r"|cuando pued(?:as|an?)(?=,)|si no es (?:mucha )?molestia|espero que esten? bien"
    r"|مرحبا|مرحبتين|اهلا(?: وسهلا)?|هلا(?=,)|هاي(?=,)"
    r"|السلام عليكم(?: ورحمه الله(?: وبركاته)?)?|سلام(?=,)"
    r"|(?:صباح|مساء) (?:الخير|النور)|تحيه طيبه(?: وبعد)?|طاب (?:يومكم|يومك|مساؤكم)|عفوا"
    r"|عذرا(?: علي الازعاج)?"
    r"|المعذره|معلش|اسف علي الازعاج|يا (?:جماعه|اخي|شباب)|للعلم"
)
THANKS = (
    r"(?:many )?(?:thanks|thank you|thx|ty)(?: (?:so|very) much| a lot| a million| again| all)?"
    r"(?: in advance| for your (?:help|time))?|cheers|(?:kind|best|warm) regards|regards"
    r"|much appreciated|i(?:'d| would)? (?:really )?appreciate (?:it|your help)"
    r"|have a (?:nice|good|great) day"
    r"|(?:muchas |muchisimas |mil )?gracias"
    r"(?: de antemano| por (?:su|tu) (?:ayuda|atencion|tiempo))?"
    r"|(?:un )?saludos?(?: cordiales)?|(?:te|se|les?) (?:lo )?agrade(?:zco|ceria)(?: mucho)?"
    r"|muy amable"
    r"|و?شكرا(?: جزيلا| كتير| كثيرا| مقدما| سلفا| لكم?| ليك)*"
    r"|مع (?:خالص |جزيل )?(?:الشكر|التحيه)(?: والتقدير)?"
    r"|و?لكم? (?:جزيل )?الشكر|و?مشكور(?:ين|ه)?|و?جزاكم? الله خيرا?|و?بارك الله فيكم?|تحياتي|ميرسي"
    r"|و?(?:الله )?يعطيكم? العافيه|تسلم(?:وا)?"
)
PLEASE = (
    r"(?<!to )(?<!say )please|(?:^|(?<=you )|(?<=[,.] ))kindly(?= \w)"
    r"|pls|plz|por favor|porfa(?:vor)?|xfa|si (?:es|eres) tan amable"
    r"|لو سمحت(?:ي|م|وا)?|من فضلكم?|رجاء|بليز|(?:اذا|لو) تكرمتم?|بعد اذنكم?|الله يخليك|عافاك"
    r"|فضلا(?! عن)"
)
# What follows "thanks" may be the point, as in "thanks to the rain": so a pause must.
OPENING = re.compile(
    rf"[¡¿ ]*(?:(?:{GREETING})(?![\w-])|(?:{THANKS})(?=[,.!]))(?:[ ,!?:;]|[.-](?![\d$€£]))*"
    rf"|[¡ ]*(?:{PLEASE})[,.!:] +"
)
CLOSING = re.compile(rf"(?:(?<=[.!?])|,| -|(?= (?:وشكرا|thx)))[ ¡]+(?:{THANKS})[ .!]*$")
ANYWHERE = re.compile(rf"(?:, ?)?(?<!\w)(?:{PLEASE})(?!\w),?")
# As in "Hello Kitty".
PART_OF_A_NAME = re.compile(r"\w (?!I\b)[A-Z]")
LONGEST_CLOSING = 60  # In characters.
MOST_COURTESIES = 4

STANDARD = {
    **{"you": "u", "your": "ur", "are": "r", "because": "cuz coz bc", "before": "b4"},
    **{"want to": "wanna", "going to": "gonna", "have to": "gotta", "I'm": "im", "people": "ppl"},
    **{"today": "2day", "tomorrow": "tmrw tmr 2moro 2morrow", "tonight": "tonite 2nite"},
    **{"as soon as possible": "asap", "I don't know": "idk", "let me know": "lmk"},
    **{"appointment": "appt", "account": "acct", "message": "msg", "password": "pwd pw"},
    **{"approximately": "approx", "weekend": "wknd", "meeting": "mtg", "department": "dept"},
    **{"quantity": "qty", "through": "thru", "about": "abt", "what": "wat wut"},
    **{"que": "q ke", "porque": "xq pq xk", "también": "tmb tmbn", "para": "pa", "dónde": "dnd"},
    **{"usted": "ud vd", "ustedes": "uds", "fin de semana": "finde", "mensaje": "msj"},
    **{"departamento": "depto dpto", "mañana": "mñn", "quiero": "kiero", "tienes": "tenes"},
    **{"móvil": "celular celu", "coche": "carro", "zumo": "jugo", "camarero": "mesero"},
    **{"ordenador": "computadora computador compu", "nevera": "heladera refrigerador refri"},
    **{"autobús": "guagua", "trabajo": "chamba laburo curro", "piscina": "alberca pileta"},
    **{"أين": "وين فين", "لماذا": "ليش ليه علاش", "كيف": "شلون اشلون ازاي كيفاش", "هل": "واش"},
    **{"متى": "امتي امتا ايمتي ايمت يمتي شوكت وقتاش فوقاش", "من": "مين منو شكون"},
    **{"ماذا": "شو ايش وش شنو شنوا اشنو", "كم": "قديش اديش كام شحال قداش شكد"},
    **{"بكم": "بكام بقديش بشحال بقداش", "الذي": "اللي", "يجب": "لازم خاصني يلزمني"},
    **{"أريد": "بدي عايز عاوز عايزه عاوزه ابغي ابغا بغيت", "نريد": "بدنا عايزين نبغي بغينا"},
    **{"ليس": "مش مو مب مهوش موش", "لا يوجد": "مافي مفيش مافيش ماكو ماكاينش", "يوجد": "اكو كاين"},
    **{"الآن": "هلق هسا هسه دلوقتي دلوقت الحين دابا دحين", "اليوم": "النهارده النهاردا انهارده"},
    **{"غدا": "بكره بكرا باجر باچر غدوه", "أمس": "مبارح امبارح البارح البارحه", "سوف": "رح غادي"},
    **{"كثيرا": "كتير وايد بزاف برشا اوي", "أيضا": "كمان برضه برضو", "قليلا": "شوي شويه"},
    **{"أستطيع": "اقدر بقدر اكدر فيني", "هذا": "هاد هيدا هاذا ده", "هذه": "هيدي هاذي هذي دي"},
    **{"نحن": "احنا نحنا حنا", "جيد": "كويس منيح مزيان", "نقود": "فلوس مصاري", "على": "ع"},
    **{"النقود": "الفلوس المصاري", "الهاتف": "الموبايل الجوال التلفون التليفون"},
    **{"هاتفي": "موبايلي جوالي تلفوني تليفوني", "كلمة المرور": "الباسورد الباسوورد باسورد"},
    **{"البريد الإلكتروني": "الايميل", "يعمل": "شغال يشتغل بيشتغل", "تعمل": "شغاله تشتغل بتشتغل"},
}
STANDARD_OF = {short: word for word, forms in STANDARD.items() for short in forms.split()}
CONTRACTED = re.compile(
    r"(?i)\b(?:(what|where|who|how|when|it|that|there|here)'s(?! (?:been|got)\b)"
    r"|(i|you|we|they|he|she|it)'(m|re|ve|ll))\b"
)
VERBS = {"s": "is", "m": "am", "re": "are", "ve": "have", "ll": "will"}
FORM = re.compile(r"(?<![\w'./@-])(?!u h?o)\w+(?![\w'/@-]|\.\w)")
# Egyptian and North African Arabic put a negation around the verb.
AROUND_THE_VERB = re.compile(
    r"(?<!\w)(?:ما ?|م(?=[بيت]\w{4}))(?!ال|\w?(?:عاي|عي|ناق|فت|عط|وح|ده|هام)ش\b)(\w{3,12})ش(?!\w)"
)


@remembered
def without_courtesies(text: str) -> str:
    """Without greetings, thanks and "please", unless they are all that it says."""
    rest = text
    for _ in range(MOST_COURTESIES):
        folded = unmarked(rest)
        opening = OPENING.match(folded)
        if opening and PART_OF_A_NAME.match(rest, max(opening.end() - 2, 0)):
            opening = None
        start = opening.end() if opening else 0
        closing = CLOSING.search(folded, max(start, len(folded) - LONGEST_CLOSING))
        if not (opening or closing):
            break
        asks = "¿" * (bool(opening) and "¿" in folded[:start] and "?" not in folded[:start])
        rest = asks + rest[start : closing.start() if closing else None]
    for please in reversed(list(ANYWHERE.finditer(unmarked(rest)))[:MOST_COURTESIES]):
        rest = rest[: please.start()] + rest[please.end() :]
    return " ".join(rest.split()) if any(map(str.isalnum, rest)) else text


@remembered
def in_standard_words(text: str) -> str:
    """A word in capitals is left alone: it may be a name's initials."""

    def standard(form: re.Match[str]) -> str:
        word = form[0]
        if (known := STANDARD_OF.get(unmarked(word))) and not word.isupper():
            return known
        joined = word[0] == "و" and len(word) > 3 and STANDARD_OF.get(unmarked(word[1:]))
        return f"و{joined}" if joined else word

    text = FORM.sub(standard, text)
    text = CONTRACTED.sub(lambda m: f"{m[1] or m[2]} {VERBS[(m[3] or 's').lower()]}", text)
    return text if text.isascii() else AROUND_THE_VERB.sub(r"لا \1", text)
