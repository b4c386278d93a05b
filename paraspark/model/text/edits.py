"""A word diff, and which of Al-Kholi's six transformations it amounts to."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from paraspark.model.text.normalise import fold, words

EDITS = (
    "identical",
    "permutation",
    "deletion",
    "addition",
    "expansion",
    "reduction",
    "replacement",
    "mixed",
)
LONGEST_PHRASE = 2

Change = tuple[list[str], list[str]]


def changes(first: Sequence[str], second: Sequence[str]) -> list[Change]:
    """The words removed and added at each place where two lists of words differ."""
    # Equally short diffs are chosen by argument order. A fixed order makes the diff of
    # (b, a) the mirror of (a, b), so that an addition one way is a deletion the other.
    if list(first) > list(second):
        return [(added, removed) for removed, added in changes(second, first)]
    differences = []
    i = j = 0
    for block in Indel.editops(first, second).as_matching_blocks():
        if block.a > i or block.b > j:
            differences.append((list(first[i : block.a]), list(second[j : block.b])))
        i, j = block.a + block.size, block.b + block.size
    return differences


def edit_between(text1: str, text2: str) -> str:
    """The transformation that turns the first text into the second: one of `EDITS`."""
    first, second = (words(text) or fold(text).split() for text in (text1, text2))
    if sorted(first) == sorted(second):
        return "identical" if first == second else "permutation"
    if set(first).isdisjoint(second) and min(len(first), len(second)) > LONGEST_PHRASE:
        return "mixed"  # Another sentence altogether, not one phrase put for another.
    differences = changes(first, second)
    moved = {w for removed, _ in differences for w in removed} & {
        w for _, added in differences for w in added
    }
    kinds = {_kind(len(removed), len(added)) for removed, added in differences}
    return kinds.pop() if len(kinds) == 1 and not moved else "mixed"


def _kind(removed: int, added: int) -> str:
    if not added:
        return "deletion"
    if not removed:
        return "addition"
    if removed == added:
        return "replacement"
    return "expansion" if added > removed else "reduction"
