"""A model's results without Spark, from vectors and verdicts that are kept on disk."""

import pandas as pd

from builders.stores import verdicts, with_vectors
from paraspark.model.packing import cosines, unpack
from paraspark.model.scorer import Scorer


def described(pairs: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """All that `scorer.decide` needs of each pair, and its `similarity`."""
    texts = pairs[["text1", "text2"]].map(scorer.rewrite or str).reset_index(drop=True)
    texts = with_vectors(texts.map(scorer.reading.encoded or str)).assign(**texts)
    texts["similarity"] = cosines(unpack(texts["vector1"]), unpack(texts["vector2"]))
    for column, network in scorer.networks.items():
        inputs = scorer.decide(texts, ["network_input"])["network_input"]
        answers = iter(verdicts(list(inputs.dropna()), network))
        texts[column] = [own and next(answers) for own in inputs]
    return texts


def decided(pairs: pd.DataFrame, scorer: Scorer, *columns: str) -> pd.DataFrame:
    return scorer.decide(described(pairs, scorer), columns).set_axis(pairs.index)
