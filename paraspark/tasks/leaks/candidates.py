"""Where a test row may have come from. The training data is searched a part at a time, by its
sentences' vectors and by runs of words, and only the best candidates are kept."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import TEXTS_PER_TASK
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.engine.texts import describe, distinct_texts
from paraspark.model.scorer import Scorer
from paraspark.tasks.corpus import Corpus, first_of_each
from paraspark.tasks.leaks.wording import FEW_WORDS, TOKEN, pieces, shingles
from paraspark.tasks.request_vectors import sample_of

# A unit is a text or one of its pieces. Its `id` is its row, and then in these bits its place.
PLACE_BITS = 24
VERBATIM, WHOLE = 0, 1  # A test row's first places.
UNITS = {"id": "bigint", "scope": "bigint", "text": "string"}
SHORT_TEXT = 600  # In characters. The encoder reads about so much.
PART_CHARACTERS = 10_000_000  # For each core.
NEAREST = NeighbourLimits(count=3, similarity=0.45, itself=False)
SEARCH_RECALL = 0.99
MOST_SHINGLES, MOST_SHARERS, LEAST_SHINGLES = 24, 10, 1 / 3
BY_WORDS = {"item": "bigint", "source": "bigint", "share": "double"}


def units_of(text: str) -> list[str]:
    """A training row's. The first is all of it, or empty."""
    own = pieces(text)
    is_whole = len(text) <= SHORT_TEXT
    parts = [] if is_whole and own == [text] else own
    return [text if is_whole else "", *(p for p in parts if len(TOKEN.findall(p)) > 1)][
        : 2**PLACE_BITS
    ]


def _says_enough(piece: str) -> bool:
    return len(TOKEN.findall(piece)) >= FEW_WORDS


def item_units(engine: Engine, corpus: Corpus, seed: int) -> Rows:
    """UNITS of each distinct text, each with its `item` and its `share` of that one's words.

    What many rows have, such as an instruction, is no part of an item. So the first unit is the
    text as it stands, which only an exact copy matches. Then come the item and its pieces.
    """
    nodes = corpus.distinct.set_index("node").index
    rows = engine.where(engine.select(corpus.texts, "scope", "text", node="number"), "node", nodes)
    sample = sample_of(engine, rows, nodes, seed)["text"]
    counts = Counter(piece for text in sample for piece in set(pieces(text)))
    least = max(2, min(len(sample), 4), min(len(sample) / 4, 20), len(sample) / 100)
    frame = {piece for piece, count in counts.items() if count >= least}

    def split(batch: pd.DataFrame) -> pd.DataFrame:
        found = []
        for item, scope, text in zip(batch["node"], batch["scope"], batch["text"], strict=True):
            every = pieces(text)
            own = [piece for piece in every if piece not in frame] or every
            rest = text if own == every else " ".join(own)
            total, parts = len(TOKEN.findall(rest)), filter(_says_enough, own if own[1:] else [])
            for place, unit in enumerate([text, rest, *parts]):
                share = 1.0 if place <= WHOLE else len(TOKEN.findall(unit)) / total
                found.append((item << PLACE_BITS | place, scope, unit, item, share))
        return pd.DataFrame(found, columns=list(schema))

    schema = UNITS | {"item": "bigint", "share": "double"}
    return engine.keep(engine.map(rows, split, schema))


@dataclass(frozen=True)
class Searcher:
    engine: Engine
    scorer: Scorer
    seed: int

    def candidates(
        self, units: Rows, sources: Rows, count: int, characters: int
    ) -> tuple[pd.DataFrame, ...]:
        """The nearest `member` units of each `query` unit, and the `source` rows that share most
        words with each `item`. The `count` `sources` have `source`, `scope` and `text`."""
        read = self.engine.assign(units, lambda b: b[b["id"] % 2**PLACE_BITS != VERBATIM])
        queries, index = self._points(read), self._index(units)
        near, worded = [], []
        for part in self._parts(sources, count, characters):
            members = self._points(self._units(part))
            with self.engine.progress.stage("search"):
                search = Search(self.engine, queries, members, NEAREST, self.seed)
                near.append(search.run(SEARCH_RECALL).found[["query", "member", "similarity"]])
                worded.append(self._by_words(part, index))
            near = [
                first_of_each(
                    pd.concat(near), ["query"], "-similarity", "member", count=NEAREST.count
                )
            ]
            worded = [_most_shared(pd.concat(worded))]
        return near[0].reset_index(drop=True), worded[0]

    def _parts(self, sources: Rows, count: int, characters: int) -> Iterator[Rows]:
        engine = self.engine
        parts = math.ceil(characters / PART_CHARACTERS / engine.cores)
        if parts > 1:  # In order, so that each part is read from its own files.
            numbered = engine.assign(
                sources, lambda b: b.assign(part=b["source"] % parts), part="bigint"
            )
            sources = engine.keep(engine.sort(numbered, "part", count=count))
        for number in range(max(parts, 1)):
            part = engine.where(sources, "part", [number]) if parts > 1 else sources
            yield from engine.chunks(part, count // max(parts, 1), 1, TEXTS_PER_TASK)

    def _units(self, sources: Rows) -> Rows:
        """Each distinct one once, so that copies don't crowd others out."""

        def split(batch: pd.DataFrame) -> pd.DataFrame:
            rows = batch[["source", "scope", "text"]].itertuples(index=False)
            found = [
                (source << PLACE_BITS | place, scope, unit)
                for source, scope, text in rows
                for place, unit in enumerate(units_of(text))
                if unit
            ]
            return pd.DataFrame(found, columns=list(UNITS))

        units = self.engine.map(sources, split, UNITS)
        return self.engine.keep(self.engine.group(units, "scope", "text", id="min"))

    def _points(self, units: Rows) -> Points:
        engine = self.engine
        described = describe(engine, distinct_texts(engine, units, "text"), self.scorer)
        rows = engine.keep(
            engine.select(engine.join(units, described, "text"), "id", "scope", "vector")
        )
        scopes = engine.collect(engine.select(rows, "id", "scope")).set_index("id")["scope"]
        return Points(rows, scopes.sort_index())

    def _index(self, units: Rows) -> pd.DataFrame:
        """Some of each item's `shingle`s, each with its `share` of them. Few items have any one."""

        def chosen(batch: pd.DataFrame) -> pd.DataFrame:
            items = batch[batch["id"] % 2**PLACE_BITS <= WHOLE]
            own = [sorted(set(shingles(text)))[:MOST_SHINGLES] for text in items["text"]]
            return items.assign(shingle=own).explode("shingle").dropna()

        schema = dict.fromkeys(("item", "scope", "shingle"), "bigint")
        index = self.engine.collect(self.engine.map(units, chosen, schema)).drop_duplicates()
        index = index[index.groupby(["scope", "shingle"])["item"].transform("size") <= MOST_SHARERS]
        return index.assign(share=1 / index.groupby("item")["item"].transform("size"))

    def _by_words(self, sources: Rows, index: pd.DataFrame) -> pd.DataFrame:
        def sharing(batch: pd.DataFrame) -> pd.DataFrame:
            found = batch[["source", "scope"]].assign(
                shingle=[list(set(shingles(t))) for t in batch["text"]]
            )
            found = found.explode("shingle").dropna().astype(np.int64)
            met = found.merge(
                index[index["shingle"].isin(found["shingle"])], on=["scope", "shingle"]
            )
            shares = met.groupby(["item", "source"], as_index=False)["share"].sum().round(6)
            return _most_shared(shares[shares["share"] >= round(LEAST_SHINGLES, 6)])

        return self.engine.collect(self.engine.map(sources, sharing, BY_WORDS))


def _most_shared(pairs: pd.DataFrame) -> pd.DataFrame:
    return first_of_each(pairs, ["item"], "-share", "source", count=NEAREST.count)
