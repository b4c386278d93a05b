"""Small words that change what a text says: tense, certainty, quantity, direction, opposites."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from paraspark.model.facts.vocabulary import look_up
from paraspark.model.text.normalise import remembered, stem
from paraspark.model.text.spelling import unmarked

# A class is a list of choices, separated by "|". "_" joins the words of a phrase.
CLASSES = {
    "certainty": """might may maybe perhaps possibly probably likely could quiza quizas tal_vez
        acaso posiblemente probablemente lo_mejor puede_que podria podrian ربما لعل يحتمل محتمل
        المحتمل قد احتمال ممكن | definitely certainly surely sin_duda definitivamente بالتاكيد حتما
        اكيد | must have_to has_to required mandatory debe debes debo deben tiene_que tienes_que
        tengo_que tienen_que hay_que obligatorio يجب ينبغي ضروري يلزم عليك | should ought deberia
        deberias recommend conviene يفضل يستحسن | can allowed optional puede puedes puedo pueden
        permitido يمكن يمكنك يمكنني يستطيع استطيع تستطيع يجوز مسموح | reportedly allegedly
        apparently seems supuestamente parece يبدو يقال""",
    "tense": """will ll won shall going_to va_a voy_a van_a vamos_a vas_a سوف لن راح | was were did
        didn had wasn used_to ago already fue fueron era estaba estuvo hizo tenia tuvo habia ha han
        he_sido كان كانت كنت كنا كانوا لم | is are am isn es son esta estan estoy hay""",
    "quantifier": """all every everyone everybody everything each both whole entire todos todas todo
        toda cada ambos كل جميع الجميع كافه كلهم الكل | most majority mayoria معظم اغلب غالبيه |
        some several someone somebody algunos algunas algun alguna varios varias alguien بعض عده |
        few pocos pocas poco قليل قليلا قله | many lots muchos muchas كثير كثيرا العديد | only solo
        solamente unicamente فقط | always siempre دائما دايما | often usually menudo suele غالبا
        عاده | sometimes occasionally a_veces احيانا | rarely seldom rara نادرا | at_least al_menos
        minimo علي_الاقل | at_most up_to maximo علي_الاكثر | almost casi كاد""",
    "question": """why por_que لماذا سبب | how como كيف كيفيه طريقه | when what_time cuando que_hora
        متي موعد | where donde adonde اين مكان | who whom quien quienes | how_much how_many
        cuanto cuanta cuantos cuantas كم بكم | how_long cuanto_tiempo | which cual cuales""",
    "day": """today tonight hoy اليوم الليله | tomorrow mañana غدا غد | yesterday ayer anoche امس |
        after_tomorrow pasado_mañana بعد_غد بعد_غدا | before_yesterday anteayer antier اول_امس |
        next proximo proxima que_viene القادم القادمه المقبل المقبله الجاي | last pasado pasada
        الماضي الماضيه""",
    "person": """i me my mine yo mi mis انا | we our us nosotros nuestro nuestra نحن | you your
        tu tus usted انت | he him his هو | she her ella هي | they them their ellos ellas هم""",
    "joiner": "and y | or o او | if si اذا لو | unless menos_que | because porque لان بسبب",
}
OPPOSITES = """
on enable activate start begin open unlock connect encender enciende prender activar abrir abre
abierto empezar empieza comenzar conectar تشغيل شغل تفعيل فعل فتح افتح يفتح مفتوح بدا يبدا بدايه
| off disable deactivate stop end close shut lock disconnect apagar desactivar cerrar cierra
cerrado terminar acabar desconectar ايقاف اوقف اطفاء اطفي تعطيل اغلاق اغلق يغلق مغلق انتهي ينتهي
نهايه
; before earlier early prior antes temprano adelantar قبل مبكر تقديم | after later late despues
tarde retrasar بعد متاخر تاخير تاجيل
; up increase rise rose raise grow grew more higher high above over larger bigger big longer
long subir sube aumentar crecer mas mayor alto arriba encima grande largo ارتفع ارتفاع يرتفع رفع
ارفع زاد زياده صعود نمو اكثر اعلي اكبر كبير فوق اطول طويل | down decrease fall fell drop lower
reduce cut less fewer low below under smaller small shorter short bajar disminuir reducir caer
menos menor bajo abajo debajo pequeño corto انخفض انخفاض ينخفض خفض اخفض تراجع هبوط هبط نقص تقليل
اقل ادني اصغر صغير تحت اقصر قصير
; add include join deposit subscribe install upload añadir agregar incluir ingresar depositar
instalar اضف اضافه ايداع اودع اشتراك تثبيت | remove delete exclude leave withdraw unsubscribe
uninstall download quitar eliminar borrar retirar sacar desinstalar احذف حذف ازاله سحب اسحب
الغاء
; accept approve allow confirm pass succeed success win won agree support aceptar aprobar
permitir confirmar ganar exito apoyar قبول وافق موافقه سمح يسمح تاكيد نجح نجاح فاز فوز يفوز ربح
يوكد يدعم | reject refuse deny denied decline ban forbid cancel fail lose lost oppose rechazar
negar denegar prohibir cancelar suspender perder pierde fracaso رفض يرفض منع يمنع حظر فشل خسر
خساره يخسر هزيمه نفي ينفي يعارض
; buy bought borrow receive import comprar recibir importar شراء اشتري يشتري استعار اقترض استلم
استيراد | sell sold lend lent send sent export vender prestar enviar mandar exportar بيع باع
يبيع اعار اقرض ارسل تصدير
; in inside enter arrive arrival login entrar dentro llegar entrada دخول دخل داخل وصل وصول | out
outside exit depart departure logout salir sale fuera salida خروج خرج خارج غادر مغادره
; left izquierda يسار | right derecha يمين
; north norte شمال | south sur جنوب
; east oriente شرق | west oeste غرب
; first primero primer اول | last ultimo اخر
; good better best easy safe clean happy love bueno mejor facil seguro limpio feliz جيد افضل
احسن سهل امن نظيف سعيد | bad worse worst hard difficult dangerous dirty sad hate malo peor
dificil peligroso sucio triste odiar سيء اسوا صعب خطير خطر متسخ حزين
; cheap cheaper free barato gratis رخيص ارخص مجاني | expensive paid caro غالي اغلي مدفوع
; fast faster quick rapido سريع اسرع | slow slower lento بطيء ابطا
; hot warm heat caliente calor حار ساخن | cold cool frio بارد
; new young younger nuevo joven جديد | old older viejo antiguo قديم
; full lleno ممتلي | empty vacio فارغ
; near close cerca قريب | far lejos بعيد
; true correct verdadero correcto صحيح | false wrong falso incorrecto خطا خاطي
; with con مع | without sin بدون دون بلا
; remember recordar تذكر | forget forgot olvidar نسي نسيت
"""
NEGATING = re.compile(r"(?:un|in|im|il|ir|dis|des|de|non|anti)(\w{4,})")
ROOT = 5  # Letters, by which a word is known after such a prefix.
# Each preposition, and the role that it gives to the words after it.
ROLES = dict.fromkeys("from desde de del من".split(), "from")
ROLES |= dict.fromkeys("to into for hacia hasta a al para الي".split(), "to")
ROLE_REACH = 2
AGENT = frozenset("by por بواسطه قبل".split())
WORD = re.compile(r"[^\W_]+")
ENDINGS = (
    ("future", re.compile(r"(?:[aei]r|dr|br)(?:á|án|ás|é)\b|\bس[يتنأ]\w{3,}")),
    ("past", re.compile(r"\w{2}(?:[^e]ed|ó|aron|ieron|aban?|aste|iste)\b")),
)
TENSES = {"future": 0, "past": 1}


class SmallWords(NamedTuple):
    """`choices` has, for each class, the choices that a text makes, with a word for each. `poles`
    has the same for each pair of opposites. `roles` has the roles of each stem."""

    choices: dict[str, dict[int, str]]
    poles: dict[tuple[int, int], str]
    roles: dict[str, set[str]]
    words: frozenset[str]


def _choices() -> dict[str, list[tuple[str, int]]]:
    table = defaultdict(list)
    for name, text in CLASSES.items():
        for number, words in enumerate(text.split("|")):
            for word in words.split():
                table[word].append((name, number))
    return dict(table)


def _poles() -> dict[str, set[tuple[int, int]]]:
    table = defaultdict(set)
    for axis, text in enumerate(OPPOSITES.split(";")):
        for pole, words in enumerate(text.split("|")):
            for word in words.split():
                table[_root(unmarked(word))].add((axis, pole))
    return dict(table)


@lru_cache(maxsize=50_000)
def _root(word: str) -> str:
    """A stem that a Spanish infinitive shares with its other forms."""
    return stem(re.sub(r"(?<=\w{3})[aei]r$", "", word))


CHOICES, POLES = _choices(), _poles()


@remembered
def small_words(text: str) -> SmallWords:
    words = WORD.findall(unmarked(text))
    choices: dict[str, dict[int, str]] = {name: {} for name in CLASSES}
    poles: dict[tuple[int, int], str] = {}
    roles = defaultdict(set)
    in_phrase = False
    for place, (word, after) in enumerate(pairwise([*words, ""])):
        phrase = CHOICES.get(f"{word}_{after}")
        for name, number in phrase or (() if in_phrase else look_up(word, CHOICES) or ()):
            choices[name].setdefault(number, f"{word} {after}" if phrase else word)
        in_phrase = bool(phrase)
        poles |= dict.fromkeys(POLES.get(_root(word), ()), word)
        for following in words[place + 1 : place + 1 + ROLE_REACH] if word in ROLES else ():
            roles[_root(following)].add(ROLES[word])
        if word[0] == "ل" and len(word) > 3:
            roles[_root(word)].add("to")
    for tense, ending in ENDINGS:
        if match := ending.search(text):
            choices["tense"].setdefault(TENSES[tense], match[0])
    return SmallWords(choices, poles, roles, frozenset(words))


def changed_choice(first: SmallWords, second: SmallWords, name: str) -> tuple[str, str]:
    """A word of each text for a choice that the other does not make, or "" if it has none."""
    one, other = first.choices[name], second.choices[name]
    return (
        next((word for number, word in one.items() if number not in other), ""),
        next((word for number, word in other.items() if number not in one), ""),
    )


def opposites(first: SmallWords, second: SmallWords) -> tuple[str, str] | None:
    """A word that only the first has, and its opposite, which only the second has."""
    for (axis, pole), word in first.poles.items():
        other = second.poles.get((axis, 1 - pole))
        if other and word not in second.words and other not in first.words:
            return word, other
    only = sorted(first.words - second.words), sorted(second.words - first.words)
    negated = [{m[1][:ROOT]: m[0] for m in map(NEGATING.fullmatch, words) if m} for words in only]
    for side in (0, 1):
        for word in only[1 - side]:
            if (other := negated[side].get(word[:ROOT])) and other[:ROOT] != word[:ROOT]:
                return (word, other) if side else (other, word)
    return None


def swapped_roles(first: SmallWords, second: SmallWords) -> int:
    """How many words go from "from" to "to", or the other way."""
    shared = first.roles.keys() & second.roles.keys()
    return sum(
        len(word) > 2 and first.roles[word].isdisjoint(second.roles[word]) for word in shared
    )
