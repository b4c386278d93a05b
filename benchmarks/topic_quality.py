"""topics beside sentence-transformers' `community_detection`, on intents of falling sizes:
python -m benchmarks.topic_quality"""

import numpy as np
import pandas as pd
from sentence_transformers.util import community_detection

import paraspark
from benchmarks.matching import vectors
from builders import intents
from paraspark.tasks.topics.job import pair_metrics

LARGEST, SEEDS = 120, 5
CUTS = np.arange(0.5, 0.96, 0.025)


def scores(rows: pd.DataFrame, topic: pd.Series) -> tuple[float, int]:
    """The F1 of pairs, and how many of the ten largest intents lead one of the first 12 topics."""
    rows = rows.assign(topic=topic, label=rows["intent"], scope=0)
    leaders = (
        rows[rows["topic"].isin(range(12))]
        .groupby("topic")["intent"]
        .agg(lambda own: own.mode()[0])
    )
    return pair_metrics(rows)["f1"] or 0, len(
        set(leaders) & set(rows["intent"].value_counts().index[:10])
    )


def compared(name: str, seed: int) -> dict[str, float]:
    rows = intents.falling(intents.queries(name), LARGEST, seed)
    own, points, peers = (
        paraspark.topics(rows, cache=intents.CACHE).rows["topic"],
        vectors(rows).copy(),
        [],
    )
    for cut in CUTS:  # Its best is chosen on each draw's own answers.
        found = community_detection(points, threshold=cut, min_community_size=2)
        peers.append(
            scores(rows, pd.Series({row: n for n, own in enumerate(found) for row in own}))
        )
    names = "rows", "F1", "top ten", "peer's F1", "peer's top ten"
    return dict(zip(names, (len(rows), *scores(rows, own), *max(peers)), strict=True))


if __name__ == "__main__":
    means = {
        n: pd.DataFrame([compared(n, seed) for seed in range(SEEDS)]).mean()
        for n in intents.REPORTED
    }
    print(pd.DataFrame(means).T.round(3).to_string())
