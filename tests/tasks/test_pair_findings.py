import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paraspark.io.frames import as_table
from paraspark.io.options import PairColumns, RatingOptions
from paraspark.io.pairs import PairTable
from paraspark.tasks.pair_findings import PairFindings


def findings(engine, similarity, **labels):
    frame = pd.DataFrame({"text1": "a", "text2": "b", **labels})
    given = PairTable.of(as_table(frame, engine), PairColumns(), RatingOptions(rating="rating"))
    results = pd.DataFrame({"row": frame.index, "similarity": similarity, "status": "ok"})
    schema = {"row": "bigint", "similarity": "double", "status": "string"}
    return PairFindings(given, engine.upload(results, schema), "similarity")


def test_statistics_agree_with_scipy_where_there_are_ties(engine):
    random = np.random.default_rng(0)
    x = random.integers(0, 20, 200) / 20
    y = np.round(x * 3 + random.normal(size=200))
    found = findings(engine, [*x, 0.5], rating=[*y, None], label=[*(y > 1).astype(int), None])
    expected = {"spearman": stats.spearmanr(x, y)[0], "pearson": stats.pearsonr(x, y)[0]}
    assert found.correlations() == pytest.approx(expected | {"rated_pairs": 200})
    wins = stats.mannwhitneyu(x[y > 1], x[y <= 1]).statistic
    assert found.area_under_curve("similarity") == pytest.approx(wins / sum(y > 1) / sum(y <= 1))

    flat = findings(engine, x, rating=[1.0] * 200, label=[1] * 200)
    assert (flat.correlations()["spearman"], flat.area_under_curve("similarity")) == (None, None)
