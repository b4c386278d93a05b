import numpy as np
import pytest
from pyspark.sql import functions as F
from scipy import stats
from sklearn.metrics import roc_auc_score

from paraspark.steps.statistics import area_under_curve, correlations


def test_agree_with_scipy_and_scikit_learn_where_there_are_ties(spark):
    random = np.random.default_rng(0)
    x = random.integers(0, 20, 200) / 20
    y = np.round(x * 3 + random.normal(size=200))
    rows = spark.createDataFrame(
        [*np.column_stack([x, y]).tolist(), (0.5, None)], "x double, y double"
    )
    expected = {"spearman": stats.spearmanr(x, y)[0], "pearson": stats.pearsonr(x, y)[0]}
    assert correlations(rows, rows.x, rows.y) == pytest.approx(expected | {"rated_pairs": 200})
    assert area_under_curve(rows, rows.x, rows.y > 1) == pytest.approx(roc_auc_score(y > 1, x))
    assert correlations(rows, rows.x, F.lit(1.0))["spearman"] is None
    assert area_under_curve(rows, rows.x, F.lit(True)) is None
