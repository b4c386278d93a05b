"""Lines that many rows share. They would make all those rows near each other, so a row is also
searched for by what is left of it."""

from collections import Counter
from collections.abc import Collection, Iterable, Set

import pandas as pd
import xxhash

from paraspark.engine.base import Engine, Rows
from paraspark.model.fields import NEXT
from paraspark.tasks.parts import units, without_footer

LEAST_TEXTS = 4
MOST_TEMPLATES = 20_000
LEAST_SHARE = 0.25  # Of a text's characters. Less hardly moves its vector.
COUNTED = {"unit": "bigint", "count": "bigint"}


def templates_in(engine: Engine, texts: Rows, known: Collection[int] = ()) -> tuple[int, ...]:
    """Hashes of the units that many a distinct `text` has, the most frequent first, and then those
    that were `known`."""

    def counted(batch: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(_counts(batch["text"]).items(), columns=list(COUNTED))

    counts = engine.group(engine.map(texts, counted, COUNTED), "unit", count="sum")
    many = engine.collect(engine.map(counts, lambda b: b[b["count"] >= LEAST_TEXTS], COUNTED))
    found = many.sort_values(["count", "unit"], ascending=False)["unit"].tolist()
    return tuple(dict.fromkeys([*found, *known]))[:MOST_TEMPLATES]


def common_units(texts: Iterable[str], least: float) -> frozenset[int]:
    """The same for a few texts that this process holds: the units that at `least` so many have."""
    enough = max(least, LEAST_TEXTS)
    return frozenset(unit for unit, count in _counts(texts).items() if count >= enough)


def _counts(texts: Iterable[str]) -> Counter[int]:
    """How many have each unit, among the texts that have several."""
    split = (own for own in map(units, texts) if len(own) > 1)
    return Counter(unit for own in split for unit in set(map(_hash, own)))


def without_units(text: str, templates: Set[int], least: int) -> str:
    """Without its legal footer, and without these units if it has at `least` so many, and more."""
    text = without_footer(text)
    if not templates:
        return text
    split = units(text)
    left = [unit for unit in split if _hash(unit) not in templates]
    return "".join(left).strip() if left and len(split) - len(left) >= least else text


def what_is_left(text: str, templates: Set[int]) -> str:
    """The text itself, if that is nothing or nearly all of it."""
    fields = map(units, map(without_footer, text.split(NEXT)))
    rests = ("".join(unit for unit in own if _hash(unit) not in templates) for own in fields)
    left = NEXT.join(filter(None, map(str.strip, rests)))
    return left if 0 < len(left) <= (1 - LEAST_SHARE) * len(text) else text


def _hash(unit: str) -> int:
    """Small enough for any reader of JSON."""
    return xxhash.xxh64_intdigest(unit.strip().encode()) >> 11
