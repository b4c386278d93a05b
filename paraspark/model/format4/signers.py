"""Whether the words after "Regards," only say who wrote the message."""

import regex

from paraspark.model.text.spelling import unmarked

# In Latin letters a name is known by its capitals, which these words often have too.
NO_NAMES = frozenset(
    "yes no not ok okay si please urgent urgente asap cancel cancelar renew renovar refund solved "
    "resolved done approved rejected denied declined accepted confirmed closed help stop ps pd "
    "order pedido ticket ref today tomorrow hoy manana mañana".split()
)
# Arabic has no capitals. A name that is not here is left for the network to pass over.
ARABIC_NAMES = frozenset(
    "محمد احمد محمود مصطفي علي عمر عثمان خالد وليد سعيد سعد سامي سامر سمير سليم سليمان "
    "سلمان يوسف ابراهيم اسماعيل حسن حسين حسام هشام هاني ياسر ناصر منصور فهد فيصل بدر طارق "
    "ماجد مازن مروان نبيل كريم رامي زياد عادل عماد فادي فارس جمال كمال بلال انس ايمن امير "
    "باسم تامر حمزه صالح صلاح عبد عبدالله عبدالرحمن عبدالعزيز ابو اخوكم اختكم فاطمه عائشه "
    "خديجه مريم زينب ساره ليلي سلمي هدي مني نور نوره ريم رنا رانيا دينا لينا هند هبه "
    "اسماء ايمان امل سعاد سميره ياسمين ندي مها منال دعاء لمي جميله نجلاء وفاء سناء".split()
)
CAPITALISED = r"\p{Lu}(?:[\p{Ll}'’-]\p{L}*+\.?|\.)?"
NAME = rf"{CAPITALISED}(?: (?:(?:de la|del?|van|von|bin|al) )?{CAPITALISED}){{0,3}}"
ROLE = r"\p{Lu}[\p{L}&.'’-]*+(?:(?:,? | [|&-] | (?:of|at|and|del?|y) )\p{Lu}[\p{L}&.'’-]*+){0,5}"
CONTACT = r"(?:\p{L}{1,9}\.?:? )?(?:[+(]?\d[\d ()-]{6,20}|[\w.+-]++@[\w.-]++|www\.\S++)"
LATIN_SIGNER = regex.compile(
    rf"(?P<name>{NAME})(?P<role>(?:, | [|-] |\n){ROLE}){{0,2}}(?P<contact>\n{CONTACT}){{0,3}}\.?"
)
ARABIC_SIGNER = regex.compile(r"(\w++)(?: (?!و|لا |لم |لكن|[اين]ريد)[ء-ي]++){0,2}\.?")
# Then the address or number under the name may be the point of the message.
ABOUT_CONTACT = regex.compile(
    r"e-?mail|address|phone|number|call|below|contact|correo|telefono|numero|llam|abajo|direccion"
)
CONTACT_LABEL = regex.compile(
    r"(?i)\n(?:(?:tel\w*|phone|mob\w*|m[oó]vil|cell?|e-?mail|fax|\w)\W|\P{L}|\S+$)"
)


def is_signer(words: str, message: str, *, is_formal: bool) -> bool:
    """A job title or a company may follow a full name, or any name after a formal farewell."""
    if (arabic := ARABIC_SIGNER.fullmatch(unmarked(words))) and arabic[1] in ARABIC_NAMES:
        return True
    if not (signer := LATIN_SIGNER.fullmatch(words)):
        return False
    named = " ".join([signer["name"], *signer.captures("role")])
    if len(signer["name"]) < 2 or NO_NAMES.intersection(regex.findall(r"\w+", unmarked(named))):
        return False
    if signer["role"] and not (is_formal or " " in signer["name"]):
        return False
    contacts = signer.captures("contact")
    is_wanted = contacts and ABOUT_CONTACT.search(unmarked(message))
    return not is_wanted and all(map(CONTACT_LABEL.match, contacts))
