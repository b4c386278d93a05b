"""Drops what can't carry meaning. Texts that then have one `copy_key` are copies."""

import re
import textwrap
import unicodedata

from paraspark.model.format4.courtesies import without_courtesies
from paraspark.model.format4.markup import visible_text
from paraspark.model.text.normalise import ARABIC_MARKS, INVISIBLE
from paraspark.model.text.spelling import LINK

TRACKERS = (
    r"utm_\w+|(?:fb|g|d|y|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|mc_[ce]id|igsh(?:id)?"
    r"|_ga|_gl|_hsenc|_hsmi|mkt_tok|li_fat_id|vero_id|mibextid|ref_src"
)
# On other sites these names may mean something.
OF_ONE_SITE = {r"youtu\.be|youtube\.com|spotify\.com": "si", r"x\.com|twitter\.com": "s|t"}
# An Arabic letter in one of its joined shapes, as a PDF gives it.
SHAPED_LETTERS = re.compile("[\ufb50-\ufdff\ufe70-\ufefc]+")
WITHOUT_OPTIONAL_MARKS = str.maketrans("أإآةى", "اااهي")
FEW_WORDS = 2
EMOJI_STYLES = str.maketrans("", "", "\ufe0e\ufe0f")
INNER_SPACE = re.compile(r"(?<=\S)(?!\t\S)\s+")  # A lone tab may be a separator.
# The invisible letters that tell Scotland's flag from England's stay.
FLAG_LETTERS = re.compile("(\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)")


def cleaned(text: str) -> str:
    """Without markup, tracking parameters, invisible characters, Arabic vowel marks, greetings,
    sign-offs or device footers. Case, punctuation, line breaks and indentation stay."""
    plain = _tidied(visible_text(text)) or _tidied(text) or text
    if "=" in plain:
        plain = LINK.sub(lambda link: _untracked(link[0]), plain)
    return without_courtesies(plain)


def copy_key(text: str) -> str:
    """A cleaned text without the hamzas and final dots that Arabic writers leave off at will. The
    models read better with them, and in a word or two they may be all that tells the meaning."""
    is_short = text.isascii() or len(text.split(maxsplit=FEW_WORDS)) <= FEW_WORDS
    return text if is_short else text.translate(WITHOUT_OPTIONAL_MARKS)


def _tidied(text: str) -> str:
    parts = FLAG_LETTERS.split(text)
    parts[::2] = (INVISIBLE.sub("", part) for part in parts[::2])
    text = "".join(parts)
    if not text.isascii():
        text = SHAPED_LETTERS.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
        text = ARABIC_MARKS.sub("", unicodedata.normalize("NFC", text)).translate(EMOJI_STYLES)
    lines = (INNER_SPACE.sub(" ", line.rstrip()) for line in text.splitlines() if line.strip())
    return textwrap.dedent("\n".join(lines)).lstrip()


def _untracked(link: str) -> str:
    """A `LINK` runs on to the next space, so a value must end where a URL's characters do."""
    site = re.sub(r"^\w+://", "", link).partition("/")[0].lower()
    own = (
        names for sites, names in OF_ONE_SITE.items() if re.fullmatch(rf"(\w+\.)?({sites})", site)
    )
    parameter = rf"(?:{'|'.join([TRACKERS, *own])})=[\w%.~+-]*"
    run = rf"(?ai)([?&#]){parameter}(?:&{parameter})*(&?)"
    return re.sub(run, lambda found: found[1] if found[2] else "", link)
