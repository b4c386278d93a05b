"""train --start-from none, without Spark: python -m benchmarks.training_accuracy [SET…]"""

import sys

import numpy as np
import pandas as pd

from builders import corpora
from builders.features import folds_of, judged_features
from paraspark.fitting.folds import FOLDS
from paraspark.fitting.validation import voter_results
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.legacy.v2.cascade import Cascade
from paraspark.options.models import NO_START, TrainingOptions
from paraspark.pipelines.training.method import default_method
from paraspark.progress import Progress

SHOWN = ["classifier", "f1", "always_yes_f1", "mcc", "accuracy", "auc"]


def cross_validate(pairs: pd.DataFrame) -> pd.DataFrame:
    """In the job's two rounds: the judge hears the pairs that their fold's fast vote doubts."""
    method = default_method(TrainingOptions(start_from=NO_START), Progress(), seed=0)
    assert isinstance(method.recipe, JudgedAlignment)
    truth, folds = pairs["label"].to_numpy(), folds_of(pairs)
    doubted = np.zeros(len(pairs), dtype=bool)
    features = judged_features(pairs, method.recipe, asked=doubted)
    for fold, fit in enumerate(method.fit([features], truth, folds)[:FOLDS]):
        assert isinstance(fit.vote, Cascade)
        doubted[folds == fold] = fit.vote.doubts(features[folds == fold])
    print(f"{doubted.sum():,} of {len(pairs):,} pairs are judged", flush=True)
    features = judged_features(pairs, method.recipe, asked=doubted)
    fits = method.fit([features], truth, folds)
    results = pd.DataFrame(voter_results(fits, [features] * FOLDS, truth, folds))
    return results.assign(accuracy=(results["tp"] + results["tn"]) / len(pairs))[SHOWN]


if __name__ == "__main__":
    sets = corpora.labelled_sets()
    for name in sys.argv[1:] or sets:
        print(
            name, cross_validate(sets[name]).round(3).to_string(index=False), sep="\n", flush=True
        )
