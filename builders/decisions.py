"""A model's results without Spark, from vectors and verdicts that are kept on disk."""

import pandas as pd

from builders.stores import encoded, verdicts
from paraspark.model.packing import cosines, unpack
from paraspark.model.scorer import Scorer


def described(pairs: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """All that `scorer.decide` needs of each pair, and its `similarity`."""
    texts = pairs[["text1", "text2"]].map(scorer.rewrite or str).reset_index(drop=True)
    read = texts.map(scorer.reading.encoded or str)
    known = encoded([*read["text1"], *read["text2"]])
    for side in "12":
        texts = texts.join(known.loc[read[f"text{side}"]].reset_index(drop=True).add_suffix(side))
    texts["similarity"] = cosines(unpack(texts["vector1"]), unpack(texts["vector2"]))
    if not scorer.network:
        return texts
    inputs = scorer.decide(texts, ["network_input"])["network_input"]
    answers = iter(verdicts(list(inputs.dropna()), scorer.network))
    return texts.assign(verdict=[own and next(answers) for own in inputs])


def decided(pairs: pd.DataFrame, scorer: Scorer, *columns: str) -> pd.DataFrame:
    return scorer.decide(described(pairs, scorer), columns).set_axis(pairs.index)
