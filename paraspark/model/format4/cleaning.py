"""Drops what can't carry meaning. Texts that are then equal are copies."""

import re
import textwrap
import unicodedata

from paraspark.model.format4.courtesies import without_courtesies
from paraspark.model.format4.markup import visible_text
from paraspark.model.text.normalise import ARABIC_MARKS, INVISIBLE
from paraspark.model.text.spelling import LINK

TRACKING = re.compile(
    r"(?i)(?:utm_\w+|(?:fb|g|d|ms|y|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|mc_[ce]id"
    r"|igsh(?:id)?|_ga|_gl|_hsenc|_hsmi|mkt_tok|li_fat_id|vero_id|mibextid|ref_src)(?:=|$)"
)
# An Arabic letter in one of its joined shapes, as a PDF gives it.
SHAPED_LETTERS = re.compile("[\ufb50-\ufdff\ufe70-\ufefc]+")
EMOJI_STYLES = str.maketrans("", "", "\ufe0e\ufe0f")
INNER_SPACE = re.compile(r"(?<=\S)\s+")


def cleaned(text: str) -> str:
    """Without markup, tracking parameters, invisible characters, Arabic vowel marks, greetings,
    sign-offs or device footers. Case, punctuation, line breaks and indentation stay."""
    plain = _tidied(visible_text(text)) or _tidied(text) or text
    if "=" in plain:
        plain = LINK.sub(lambda link: _untracked(link[0]), plain)
    return without_courtesies(plain)


def _tidied(text: str) -> str:
    text = INVISIBLE.sub("", text)
    if not text.isascii():
        text = SHAPED_LETTERS.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
        text = ARABIC_MARKS.sub("", unicodedata.normalize("NFC", text)).translate(EMOJI_STYLES)
    lines = (INNER_SPACE.sub(" ", line.rstrip()) for line in text.splitlines() if line.strip())
    return textwrap.dedent("\n".join(lines)).lstrip()


def _untracked(link: str) -> str:
    address, hash_sign, fragment = link.partition("#")
    page, question_mark, query = address.partition("?")
    kept = [parameter for parameter in query.split("&") if not TRACKING.match(parameter)]
    return "".join([page, question_mark if kept else "", "&".join(kept), hash_sign, fragment])
