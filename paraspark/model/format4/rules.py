"""What says no, whatever the network says. No rule says yes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from paraspark.model.encoder.runtime import OTHER_SCRIPT, differ_in_unknown_letters, is_a_word
from paraspark.model.facts.comparison import compare_facts
from paraspark.model.format4.notation import CHECKS
from paraspark.model.text.long_pairs import differing_parts
from paraspark.model.text.normalise import WORD
from paraspark.model.text.spelling import canonical

CONTRADICTION, DIFFERENT = "contradiction", "different"
OTHER_THINGS = ("code", "link")  # With another of these, a text is about something else.


class Objection(NamedTuple):
    """`relation` is that of texts that are otherwise alike, or None if it can't be told. `quoted`
    has what each text says."""

    reason: str
    relation: str | None
    quoted: tuple[str, ...] = ()


TOO_LONG = Objection("they differ in more text than the model can read", None)
UNREADABLE = Objection("they differ in letters that the model can't read", None)
WORDLESS = Objection("a text has no words", DIFFERENT)


def objections(text1: str, text2: str, tokenizer: Callable[[], Any]) -> list[Objection]:
    """For cleaned texts. Which comes first changes only the order of what is quoted."""
    found = _objections(min(text1, text2), max(text1, text2), tokenizer)
    return [own._replace(quoted=own.quoted[::-1]) if text1 > text2 else own for own in found]


def _objections(text1: str, text2: str, tokenizer: Callable[[], Any]) -> Iterator[Objection]:
    first, second = differing_parts(canonical(text1), canonical(text2), str)
    differences = compare_facts(first, second).differences
    for kind, quoted in differences.items():
        if kind != "code" or not any(c.isalpha() and is_a_word(tokenizer(), c) for c in quoted):
            reason = "the emoji differ" if kind == "emoji" else f"the {kind}s differ"
            yield Objection(reason, DIFFERENT if kind in OTHER_THINGS else CONTRADICTION, quoted)
    for reason, check in CHECKS.items():
        if clash := next(check(text1, text2), None):
            yield Objection(reason, DIFFERENT, clash)
    if first != second and not (WORD.search(first) and WORD.search(second)):
        yield WORDLESS
    if OTHER_SCRIPT.search(first + second) and differ_in_unknown_letters(
        tokenizer(), first, second
    ):
        yield UNREADABLE
