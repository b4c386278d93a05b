"""The F1 of pairs at each cut of topics, on the intents of CLINC150 that no model was trained on:
python -m builders.topic_cut"""

import numpy as np
import pandas as pd

from builders import intents
from paraspark.tasks.request_vectors import Space
from paraspark.tasks.topics.job import pair_metrics
from paraspark.tasks.topics.linking import linked
from paraspark.tasks.topics.ranking import FEW_TEXTS, WORD_SHARE

# Neighbouring intents, and the queries of the largest.
SIZES = (75, 100), (24, 100), (24, 30), (10, 12), (5, 6)
CUTS = np.arange(0.14, 0.3, 0.02).round(2)


def scores(among: int, largest: int, seed: int) -> dict[object, float]:
    rows = intents.neighbouring(intents.queries("clinc150"), among, seed)
    corpus, requests = intents.requests(rows := intents.falling(rows, largest, seed))
    space = Space.of(requests, WORD_SHARE, FEW_TEXTS, seed)
    points, rows = space.points(requests), corpus.placed.assign(label=rows["intent"])

    def f1(cut: float) -> float:
        topic_of, _ = linked(requests.engine, points, cut, seed)
        return float(pair_metrics(rows.assign(topic=rows["node"].map(topic_of)))["f1"])

    return {cut: f1(cut) for cut in CUTS}


if __name__ == "__main__":
    means = {
        size: pd.DataFrame([scores(*size, seed) for seed in range(24)]).mean() for size in SIZES
    }
    print(pd.DataFrame(means).round(3).to_string())
