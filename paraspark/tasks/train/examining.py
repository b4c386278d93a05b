"""What training needs of each pair. It runs on executors, which have no scikit-learn."""

import pandas as pd

from paraspark.engine.pairs import ROW
from paraspark.model.format4.blends import OUTPUTS, features
from paraspark.model.format4.rules import TOO_LONG
from paraspark.model.format4.scorer import NetworkScorer
from paraspark.model.packing import cosines, unpack

FEATURES = ("cosine", *OUTPUTS)
EXAMINED = ROW | dict.fromkeys(FEATURES, "double")
EXAMINED |= {"features": "binary", "objections": "string", "is_copy": "boolean"}


def examined(scorer: NetworkScorer, pairs: pd.DataFrame) -> pd.DataFrame:
    """`EXAMINED`, for pairs that the network has read."""
    similarity = cosines(unpack(pairs["vector1"]), unpack(pairs["vector2"]))
    evidence, summaries = scorer.evidence(pairs.assign(similarity=similarity))
    identity, found, copies = scorer.reading.identity or str, [], []
    for first, second, verdict in pairs[["text1", "text2", "verdict"]].to_numpy():
        objections = scorer.objections(first, second) + ([] if verdict else [TOO_LONG])
        found.append("|".join(objection.reason for objection in objections))
        copies.append(identity(first) == identity(second))
    packed = [row.tobytes() for row in features(evidence, summaries)]
    return evidence.assign(row=pairs["row"], features=packed, objections=found, is_copy=copies)
