"""Version 2's features: version 1's on normalised texts, then its own, then the judge's."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from paraspark.legacy.v1 import pair_features as version_1
from paraspark.legacy.v1.lexicon import load_lexicon
from paraspark.legacy.v1.vote import Features, Tables
from paraspark.legacy.v2.examination import NEW_FEATURES, Examination, Examiner
from paraspark.legacy.v2.verdicts import JUDGE_FEATURES, judge_features
from paraspark.model.encoder.runtime import load_tokenizer
from paraspark.model.packing import cosines, unpack


@cache
def names_without_judge() -> tuple[str, ...]:
    return (*version_1.PairFeatures(Path).names, *NEW_FEATURES)


@dataclass(frozen=True)
class PairFeatures(version_1.PairFeatures):
    """Reads canonical texts. With a `summary_width` it also reads each pair's `verdict`."""

    summary_width: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return names_without_judge() + (JUDGE_FEATURES if self.summary_width else ())

    def __call__(self, pairs: pd.DataFrame, tables: Tables) -> Features:
        return self.of(pairs, self.examine(pairs))

    def examine(self, pairs: pd.DataFrame) -> list[Examination]:
        folder = self.folder()
        examiner = Examiner(load_lexicon(folder), load_tokenizer(folder), self.language)
        similarities = cosines(unpack(pairs["vector1"]), unpack(pairs["vector2"]))
        cut = pairs["truncated1"].astype(bool) | pairs["truncated2"].astype(bool)
        return list(map(examiner, pairs["text1"], pairs["text2"], similarities, cut))

    def of(self, pairs: pd.DataFrame, examined: list[Examination]) -> Features:
        names = names_without_judge()
        named = np.array([[pair.named[name] for name in names] for pair in examined], np.float32)
        vectors = unpack(pairs["vector1"]), unpack(pairs["vector2"])
        wide = version_1.wide_features([pair.buckets for pair in examined], *vectors)
        if self.summary_width:
            verdicts = list(pairs.get("verdict", [None] * len(pairs)))
            judged, summaries = judge_features(verdicts, self.summary_width)
            named, wide = np.hstack([named, judged]), hstack([wide, summaries], format="csr")
        return Features(named, wide, np.array([pair.same for pair in examined]))
