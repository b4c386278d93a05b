"""mine's steps on a few thousand queries with intents, without Spark, for any cut at once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from builders.stores import encoded
from paraspark.model.opening import CANDIDATE_SIMILARITY
from paraspark.model.packing import unpack
from paraspark.model.scorer import Scorer
from paraspark.tasks.mine.matching import CLOSEST
from paraspark.tasks.mine.options import SearchOptions
from paraspark.tasks.mine.turns import representatives

ROWS = 3_000


@dataclass(frozen=True)
class MinedSample:
    """`candidates` has the rows `first` and `second`, their texts and their `similarity`.
    `firsts` has each row's earliest copy."""

    intents: np.ndarray
    firsts: np.ndarray
    candidates: pd.DataFrame

    @classmethod
    def of(cls, queries: pd.DataFrame, scorer: Scorer) -> "MinedSample":
        queries = queries.sample(ROWS, random_state=0).reset_index(drop=True)
        texts = queries["text"].map(scorer.rewrite or str)
        copies = queries.index.to_series().groupby(texts.map(scorer.reading.identity or str))
        firsts = copies.transform("min").to_numpy()
        rows = np.unique(firsts)
        read = texts[rows].map(scorer.reading.encoded or str)
        vectors = unpack(encoded(read)["vector"][read])
        cosines = vectors @ vectors.T - 2 * np.eye(len(rows))
        best = np.argsort(-cosines, axis=1)[:, : SearchOptions().neighbours]
        ends = np.column_stack([np.repeat(range(len(rows)), best.shape[1]), best.ravel()])
        ends = np.unique(np.sort(ends[cosines[*ends.T] >= CANDIDATE_SIMILARITY]), axis=0)
        first, second = rows[ends.T]
        written = queries["text"].to_numpy()
        pairs = {
            "first": first,
            "second": second,
            "text1": written[first],
            "text2": written[second],
        }
        return cls(
            queries["intent"].to_numpy(),
            firsts,
            pd.DataFrame(pairs | {"similarity": cosines[*ends.T]}),
        )

    def few_best(self) -> "MinedSample":
        """With only the candidates that `mine` has a network decide."""
        by_row = self.candidates.sort_values("first").groupby("second")
        closeness = by_row["similarity"].rank(method="first", ascending=False)
        chosen = (closeness <= CLOSEST) | (by_row.cumcount() == 0)
        return replace(self, candidates=self.candidates[chosen.sort_index()])

    def deletions(self, is_match: np.ndarray) -> tuple[int, int]:
        """The rows that are deleted, and those of them whose representative has another intent."""
        matches = self.candidates[is_match].sort_values(["second", "first"])
        links = matches.rename(columns={"first": "stronger", "second": "weaker"})
        chosen = representatives(ROWS, links)[self.firsts]
        return int((chosen != np.arange(ROWS)).sum()), int(
            (self.intents[chosen] != self.intents).sum()
        )
