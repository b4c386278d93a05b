"""From groups of texts to topics, in order of size and with titles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.model.packing import cosines, unpack
from paraspark.model.text.normalise import words
from paraspark.tasks.corpus import Corpus, first_of_each
from paraspark.tasks.request_vectors import Requests, Space, sample_of
from paraspark.tasks.topics.linking import linked

WORD_SHARE, FEW_TEXTS = 0.5, 100
# So many texts, and how much of the cut holds for them. Few texts share fewer words.
EASED = (200, 1_000), (0.8, 1)
EXAMPLES = 5
LONGEST_EXAMPLE = 1_000
SHORT_TITLE = 8  # In words.
TOPICS = {"topic": "bigint", "size": "bigint", "title": "string", "examples": "array<string>"}


@dataclass(frozen=True)
class Ranking:
    """`topics` has TOPICS, and its title's `keys`. `of_row` has the topic of each row that has one,
    and `sizes` each topic's number of rows."""

    topics: Rows
    of_row: pd.Series
    sizes: pd.Series


def ranking(
    corpus: Corpus, requests: Requests, cut: float, seed: int, among: pd.Series | None = None
) -> Ranking:
    """Of all the texts, or of those `among` these nodes. A topic has at least two rows."""
    engine, chosen = (
        requests.engine,
        (requests if among is None else requests.among(among)).with_words(),
    )
    if not len(chosen.scopes):
        nothing = pd.Series(dtype=np.int64)
        return Ranking(
            engine.upload(pd.DataFrame(), TOPICS | {"keys": "array<string>"}), nothing, nothing
        )
    with engine.progress.stage("find topics"):
        space = Space.of(requests, WORD_SHARE, FEW_TEXTS, seed)
        points = space.points(chosen)
        cut *= float(np.interp(space.texts, *EASED))
        group_of, means = linked(engine, points, cut, seed)
        groups = corpus.placed.set_index("row")["node"].map(group_of).dropna().astype(np.int64)
        sizes = groups.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        topic_of = pd.Series(range(len(sizes)), sizes.index)[sizes > 1]
        members = group_of[group_of.isin(topic_of.index)].rename("id").rename_axis("node")
        members = members.reset_index().assign(topic=lambda m: m["id"].map(topic_of))

        rows = engine.join(engine.upload(members, dict.fromkeys(members, "bigint")), means, "id")
        rows = engine.join(rows, engine.select(points.rows, node="id", own="vector"), "node")
        members = members.merge(_merits(rows, requests, seed), on="node")
        sizes = sizes[sizes > 1].reset_index(drop=True)
        of_row = groups.map(topic_of).dropna().astype(np.int64)
        return Ranking(_titled(engine, corpus, members, sizes), of_row, sizes)


def _merits(members: Rows, requests: Requests, seed: int) -> pd.DataFrame:
    """How good a title each `node` is: central, short, written with care, and without a word that
    no other text has, which is mostly a typing error, a name or a number."""
    engine = requests.engine
    texts = engine.select(requests.rows, "node", "text")
    sample = sample_of(engine, texts, requests.scopes.index, seed)["text"]
    counts = sample.map(lambda text: list(set(words(text)))).explode().value_counts()
    known = frozenset(counts.index[counts > 1])

    def flaws(text: str) -> float:
        own = words(text)
        careless = text[0].islower() + text.isupper() + text[-1].isalnum() + (len(own) < 3)
        return 0.01 * max(len(own) - SHORT_TITLE, 0) + 0.04 * (careless + len(set(own) - known))

    def rated(batch: pd.DataFrame) -> pd.DataFrame:
        central = cosines(unpack(batch["own"]), unpack(batch["vector"]))
        return batch.assign(merit=(central - batch["text"].map(flaws)).round(5))

    schema = {"node": "bigint", "merit": "double"}
    return engine.collect(engine.map(engine.join(members, texts, "node"), rated, schema))


def _titled(engine: Engine, corpus: Corpus, members: pd.DataFrame, sizes: pd.Series) -> Rows:
    def numbered(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(
            text=batch["place"].astype(str) + batch["written"].str[:LONGEST_EXAMPLE]
        )

    def titled(batch: pd.DataFrame) -> pd.DataFrame:
        examples = [[text[1:] for text in sorted(own)] for own in batch["text"]]
        return batch.assign(title=[own[0] for own in examples], examples=examples)

    best = first_of_each(members, ["topic"], "-merit", "node", count=EXAMPLES)
    best = best.assign(place=best.groupby("topic").cumcount(), size=best["topic"].map(sizes))
    rows = engine.upload(best, dict.fromkeys(("node", "topic", "size", "place"), "bigint"))
    rows = engine.join(rows, engine.select(corpus.texts, "written", "keys", node="number"), "node")
    lists = engine.group(engine.assign(rows, numbered, text="string"), "topic", "size", text="list")
    keys = engine.select(engine.where(rows, "place", [0]), "topic", "keys")
    return engine.keep(engine.join(engine.map(lists, titled, TOPICS), keys, "topic"))
