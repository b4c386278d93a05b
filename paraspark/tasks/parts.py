"""The parts by which two rows are compared. They are duplicates only if each part says the same.

A part is a field or, where both fields have the same form, opening or footer, what stands between
the lines that they share. Those would drown a difference, or hide a rewording.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Indel

from paraspark.model.fields import NEXT
from paraspark.model.scorer import Rewrite
from paraspark.model.text.spelling import unmarked

UNIT_END = regex.compile(r"(?<=\n|[.!?؟] )(?=.)", regex.DOTALL)
# The group is empty unless the box is ticked.
BOX = re.compile(r"(?<!\w)[\[(] [\])]|[☐□○◯⬜⚪]|((?<!\w)[\[(][xX*✓✔][\])]|[☑☒■●◉✅✓✔🔘])")
# What is said of a line of code depends on the lines around it.
CODE = re.compile(r"\n[ \t]|[`={]")
# Fewer characters of shared sentences are context, unless they are lines of their own.
LEAST_SHARED = 60
LONGEST_FOOTER, FOOTER_UNITS = 2_000, 20
# How a legal footer starts, what it tells a wrong recipient, and words of which each of its
# sentences has one. All are unmarked.
DISCLAIMER = re.compile(
    r"(?:[^\w\n]*\w+){0,4}?\W*(?:confidentiality not|disclaimer\W*[:\n]|aviso legal\W*[:\n]"
    r"|(?:this (?:e-?mail|message|communication)|(?:este|el presente) (?:correo|mensaje|e-?mail)"
    r"|هذه الرساله|هذا البريد)[^.]{0,160}?(?:confiden[tc]ial|privileg|intended|destinatari|سري))"
)
WRONG_RECIPIENT = re.compile(
    r"if (?:you|the reader)[^.]{0,80}?"
    r"(?:in\s+error|by\s+mistake|not\s+(?:the|an)\s+(?:intended|named))"
    r"|si (?:usted )?(?:lo |no )?(?:ha |es |recib)[^.]{0,80}?(?:por\s+error|destinatari)"
    r"|(?:اذا|ان|في حال) [^.]{0,80}?(?:بالخطا|طريق الخطا|المرسل اليه|المستلم المقصود)"
)
LEGAL_WORDS = re.compile(
    r"confiden|privileg|intended|recipient|addressee|in error|by mistake|prohib|unauthori|sender"
    r"|liabil|virus|disclos|opinion|destinatari|por error|remitente|responsab|autoriza"
    r"|سري|الخطا|المرسل|حظر|محظور|ولي[هت]"
)

Part = tuple[str, str]


def units(text: str) -> list[str]:
    """Its lines and sentences, each with the space after it."""
    return list(UNIT_END.split(text))


def may_have_parts(text: str) -> bool:
    return bool(UNIT_END.search(text) or BOX.search(text))


def parts(first: str, second: str, clean: Rewrite | None) -> list[Part] | None:
    """Of two cleaned texts. None if they are compared as they stand."""
    fields = first.split(NEXT), second.split(NEXT)
    if len(fields[0]) != len(fields[1]):
        return None

    def again(text: str) -> str:
        """A greeting may now stand at its edge. What looks like markup is text by now."""
        return clean(text) if clean and not re.search("[<&]", text) else text

    found = [part for pair in zip(*fields, strict=True) for part in _differing(*pair, again)]
    return None if found == [(first, second)] else found or [(fields[0][0], fields[0][0])]


def _differing(first: str, second: str, again: Rewrite) -> Iterator[Part]:
    bare = without_footer(first), without_footer(second)
    if (bare[0] == first) != (bare[1] == second):  # Only one sender's mail adds it.
        first, second = map(again, bare)
    if first == second:
        return
    if _ticks(first) != _ticks(second):  # No model sees that.
        yield "The box is ticked.", "The box is not ticked."
    split = units(first), units(second)
    if not (shared := _shared(*split)) or CODE.search(first + second):
        yield first, second
    if not shared:
        return
    edges = [(-1, -1), *shared, (len(split[0]), len(split[1]))]
    for (a, b), (a_end, b_end) in pairwise(edges):
        texts = _text(split[0][a + 1 : a_end]), _text(split[1][b + 1 : b_end])
        if a_end - a == 1 and b_end - b == 1:
            continue
        if all(texts) and texts[0] != texts[1]:
            yield again(texts[0]), again(texts[1])
            continue
        # What only one of them has is read beside its shorter neighbour.
        before = a >= 0 and (a_end == edges[-1][0] or len(split[0][a]) <= len(split[0][a_end]))
        by = 0 if before else 1
        yield _text(split[0][a + by : a_end + by]), _text(split[1][b + by : b_end + by])


def _ticks(text: str) -> list[bool]:
    return list(map(bool, BOX.findall(text)))


def _shared(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the units that both have, or none if those are too little."""
    if len(first) == len(second) == 1:
        return []
    # Which text comes first must not choose among equally good ways to align them.
    if (keys := _keys(first)) > (others := _keys(second)):
        return [(a, b) for b, a in _shared(second, first)]
    blocks = Indel.editops(keys, others).as_matching_blocks()
    places = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    is_much = sum(len(keys[a]) for a, _ in places) >= LEAST_SHARED
    has_lines = any(_is_line(first, a) and _is_line(second, b) for a, b in places)
    return places if is_much or has_lines else []


def _keys(split: Sequence[str]) -> list[str]:
    return [unit.rstrip() for unit in split]


def _is_line(split: Sequence[str], place: int) -> bool:
    return all(at in (-1, len(split) - 1) or split[at][-1] == "\n" for at in (place - 1, place))


def without_footer(text: str) -> str:
    """A legal footer is never all of a text, and nothing else follows it."""
    if not WRONG_RECIPIENT.search(unmarked(text[-LONGEST_FOOTER:])):
        return text
    split = units(text)
    for start in range(max(len(split) - FOOTER_UNITS, 1), len(split)):
        footer = unmarked("".join(split[start:]))
        is_one = DISCLAIMER.match(footer) and WRONG_RECIPIENT.search(footer)
        if is_one and all(map(LEGAL_WORDS.search, re.split(r"[.!?؟]\s", footer))):
            return _text(split[:start])
    return text


def _text(split: Sequence[str]) -> str:
    return "".join(split).strip()
