"""How the order of the words that two texts share has changed."""

from collections import defaultdict, deque
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from paraspark.legacy.v1.reading import Reading

# Bounds work that grows with the square of a text's length.
MAX_ORDERED = 400
CONTENT_RARITY = 0.3
JOINERS = frozenset(["and", "or", "y", "e", "o", "u", "ni", "nor", "و", "او"])


def order_features(first: Reading, second: Reading) -> dict[str, float]:
    """Moving a phrase mostly keeps the meaning; two words trading places mostly does not."""
    a, b = first.stems[:MAX_ORDERED], second.stems[:MAX_ORDERED]
    in_a, in_b = set(a), set(b)
    shared_a, shared_b = [s for s in a if s in in_b], [s for s in b if s in in_a]
    links = _links(a, b)
    places = np.array([j for _, j in links])
    crossings = int(np.triu(places[:, None] > places).sum())
    in_order = LCSseq.similarity(shared_a, shared_b)
    moved = len(links) - in_order
    rare_links = [j for i, j in links if first.words[i].rarity > CONTENT_RARITY]
    names_a, names_b = (
        [n for n in first.names[:MAX_ORDERED] if n in in_b],
        [n for n in second.names[:MAX_ORDERED] if n in in_a],
    )
    return {
        "word_edit_similarity": Levenshtein.normalized_similarity(a, b),
        "in_order_share": in_order / len(links) if links else 0.0,
        "crossings": 2 * crossings / max(len(links) * (len(links) - 1), 1),
        "moved_words": float(np.log1p(moved)),
        "order_breaks": float(np.log1p(sum(x > y for x, y in pairwise(rare_links)))),
        "moved_names": float(
            np.log1p(
                len(set(names_a) & set(names_b))
                - LCSseq.similarity([*dict.fromkeys(names_a)], [*dict.fromkeys(names_b)])
            )
        ),
        **_trades(a, b, links),
    }


def _links(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """Places of equal stems: those of the longest common sequence, then the rest in order."""
    blocks = LCSseq.editops(a, b).as_matching_blocks()
    links = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
    taken = set(links.values())
    free: dict[str, deque[int]] = defaultdict(deque)
    for j, stem in enumerate(b):
        if j not in taken:
            free[stem].append(j)
    links |= {
        i: free[stem].popleft() for i, stem in enumerate(a) if i not in links and free.get(stem)
    }
    return sorted(links.items())


def _trades(a: list[str], b: list[str], links: list[tuple[int, int]]) -> dict[str, float]:
    """Runs of words that come in the opposite order, by what stands between them."""
    runs: list[list[int]] = []  # Start in a, start in b, length.
    for i, j in links:
        if runs and (i, j) == (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]):
            runs[-1][2] += 1
        else:
            runs.append([i, j, 1])
    around = coordinated = adjacent = 0
    for n, (one, two) in enumerate(pairwise(runs)):
        if one[1] < two[1]:
            continue
        three = next((run for run in runs[n + 2 : n + 5] if run[1] < two[1]), None)
        if three and two[2] == 1 and a[two[0]] in JOINERS:
            coordinated += 1
        elif three:
            around += 1
        elif n == 0 or runs[n - 1][1] < one[1]:
            adjacent += 1
    same_slot = 0
    in_b, in_a = dict(links), {j: i for i, j in links}
    for i, j, _ in runs:
        # In the other text, another shared word follows the word that this one follows here.
        if i and j and a[i - 1] != b[j - 1]:
            left = in_b.get(i - 1)
            other = in_a.get(left + 1) if left is not None else None
            same_slot += bool(other and a[other - 1] == b[j - 1])
    return {
        "traded_around": float(min(around, 2)),
        "traded_in_list": float(min(coordinated, 2)),
        "traded_neighbours": float(min(adjacent, 2)),
        "traded_slots": float(min(same_slot, 2)),
        "runs": float(np.log1p(len(runs))),
    }
