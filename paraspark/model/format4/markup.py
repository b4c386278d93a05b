"""The text that a browser would show. A tag that a text speaks of is text too."""

import html
import re
from collections import defaultdict
from html.parser import HTMLParser
from typing import NamedTuple

INLINE = frozenset("a b strong i em u font mark small big sup sub".split())
SPANS = frozenset("span code kbd samp tt abbr cite time label nobr wbr o:p".split())
BLOCKS = frozenset(
    "html head body title meta link style div p br hr h1 h2 h3 h4 h5 h6 ul ol li dl dt dd pre img "
    "table thead tbody tfoot tr td th caption blockquote section article main header footer center "
    "figure figcaption".split()
)  # Struck-out text means something else, so <del> and <s> are not here.
NEVER_CLOSED = frozenset("br hr img meta link wbr".split())
MAY_STAY_OPEN = NEVER_CLOSED | {"p", "li", "td", "th", "tr", "dt", "dd"}
# For what is raised or lowered: its digits, and the sign before anything else.
SHIFTED = {
    "sup": (str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"), "^"),
    "sub": (str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), "_"),
}
NUMBER, ORDINAL = re.compile("[0-9]+"), re.compile("st|nd|rd|th|er|o|a|®|™")
ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
CODE = re.compile(r"(?s)(```.*?```|`[^`\n]*`)")
ABOUT_MARKUP = re.compile(
    r"(?i)\b(?:x?html5?|xml|jsx|css|markup)\b|> (?:tags?|elements?)\b"
    r"|\b(?:tags?|elements?|etiquetas?|elementos?|(?:ال)?وسم) <"
    r"|&#?\w{1,30}; (?:means?|do)\b|\b(?:shows?|displays?|prints?|muestra|significa) &#?\w{1,30};"
    r"|:\n[ \t]+[^<\s]"  # Indented code.
)
# The parser would raise on these.
UNPARSABLE = re.compile(r"<!\[|&#\d{8,}")


class Tag(NamedTuple):
    name: str  # Empty for a comment or a declaration.
    start: int
    end: int
    closes: bool = False
    target: str = ""  # A link's address, or a picture's.


class _Tags(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[Tag] = []
        # On one line, a column is an offset. The parser would raise on some "<![".
        self._text = CODE.sub(lambda code: " " * len(code[0]), text)
        self._text = UNPARSABLE.sub(lambda part: " " * len(part[0]), self._text).replace("\n", " ")
        self.feed(self._text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start, values = self.getpos()[1], dict(attrs)
        kept = {"a": ["href"], "img": ["alt", "src"]}.get(tag, [])
        is_unseen = values.get("width") in ("0", "1") or (values.get("src") or "").startswith(
            "cid:"
        )
        target = "" if is_unseen else " ".join(filter(None, map(values.get, kept)))
        if len(attrs) > 1 and not any(values.values()):  # As in "0<p and n>5".
            return
        end = start + len(self.get_starttag_text() or "")
        self.found.append(Tag(tag, start, end, target=target))

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        self._add(tag, ">", closes=True)

    def handle_comment(self, data: str) -> None:
        if self._text.startswith("<!--", self.getpos()[1]):
            self._add("", "-->")

    def handle_decl(self, decl: str) -> None:
        self._add("", ">")

    def _add(self, name: str, ending: str, *, closes: bool = False) -> None:
        start = self.getpos()[1]
        if (end := self._text.find(ending, start)) > 0:
            self.found.append(Tag(name, start, end + len(ending), closes))


def visible_text(text: str) -> str:
    """Without tags and entities. Addresses of links and pictures stay, since they can differ."""
    if not ("<" in text or "&" in text):
        return text
    is_page = text.lstrip().startswith("<") and text.rstrip().endswith(">")
    if not is_page and ABOUT_MARKUP.search(text):
        return text
    parts, place = [], 0
    for start, end, replacement in sorted(_replacements(text, is_page=is_page)):
        if start >= place:
            parts += [_unescaped(text[place:start]), replacement]
            place = end
    shown = "".join([*parts, _unescaped(text[place:])])
    # A page's own indentation is not shown.
    return re.sub(r"(?m)^[ \t]+", "", shown) if place and "<pre" not in text.lower() else shown


def _replacements(text: str, *, is_page: bool) -> list[tuple[int, int, str]]:
    opened: defaultdict[str, list[Tag]] = defaultdict(list)
    found, comments = [], []
    for tag in _Tags(text).found if "<" in text else ():
        if not tag.name:
            comments.append((tag.start, tag.end, ""))
        elif not tag.closes:
            opened[tag.name].append(tag)
        elif opened[tag.name] and _is_markup(text, first := opened[tag.name].pop(), is_page):
            found += _of_element(text, first, tag)
    has_markup = bool(found)
    for tag in (tag for name in MAY_STAY_OPEN for tag in opened[name]):
        if has_markup or not _stands_as_a_word(text, tag):
            found.append((tag.start, tag.end, f" {tag.target} " if tag.target else _gap(tag)))
    return found + comments if found and is_page else found


def _is_markup(text: str, tag: Tag, is_page: bool) -> bool:
    """In "Why is <div>x</div> hidden?", the element is what the sentence is about."""
    written, around = text[tag.start : tag.end], text[max(tag.start - 2, 0) : tag.start]
    in_a_sentence = re.fullmatch(r"[\w:] ", around)
    if "line-through" in written or (in_a_sentence and text[tag.end] == " " and not is_page):
        return False
    if tag.name in INLINE or (
        tag.name == "script" and text.rfind("<head", 0, min(tag.start, 500)) >= 0
    ):
        return True
    is_styled = tag.name == "span" and "=" in written
    return tag.name in SPANS | BLOCKS and (is_page or is_styled or not in_a_sentence)


def _of_element(text: str, first: Tag, last: Tag) -> list[tuple[int, int, str]]:
    if first.name in ("style", "script"):
        return [(first.start, last.end, "")]
    if first.name in ("td", "th") and first.end == last.start:  # It holds a column's place.
        return [(first.start, last.end, "\n-\n")]
    if first.name in SHIFTED:
        digits, sign = SHIFTED[first.name]
        if NUMBER.fullmatch(text, first.end, last.start):
            return [(first.start, last.end, text[first.end : last.start].translate(digits))]
        is_ordinal = ORDINAL.fullmatch(text, first.end, last.start)
        opening, closing = ("", "") if is_ordinal else (f"{sign}(", ")")
        return [(first.start, first.end, opening), (last.start, last.end, closing)]
    is_shown = not first.target or text.find(first.target, first.end, last.start) >= 0
    return [
        (first.start, first.end, _gap(first)),
        (last.start, last.end, _gap(last) if is_shown else f" {first.target} "),
    ]


def _stands_as_a_word(text: str, tag: Tag) -> bool:
    """As in "What is <br> for?"."""
    before, after = text[tag.start - 1 : tag.start], text[tag.end : tag.end + 1]
    return before in " (\"'" and not (after.isalnum() or after in ("<", "\n") or tag.target)


def _gap(tag: Tag) -> str:
    return "\n" if tag.name in BLOCKS else ""


def _unescaped(text: str) -> str:
    """Only whole entities: a browser would also read the "&copy" of "?a=1&copy=2"."""
    parts = CODE.split(text)
    parts[::2] = (ENTITY.sub(lambda entity: html.unescape(entity[0]), part) for part in parts[::2])
    return "".join(parts)
