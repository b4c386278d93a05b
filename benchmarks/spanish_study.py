"""The Spanish study's figures: python -m benchmarks.spanish_study [FOLDER]

FOLDER keeps the runs and their cache. A run that is finished there is not repeated.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score

from benchmarks.measure import data_folder, read_json, run_job
from paraspark.classifier.features import Features
from paraspark.classifier.folds import FOLDS
from paraspark.classifier.voters import fit_papers_vote

LEFT_OUT = {
    "nothing": "^$",
    "back-translation": "^via_",
    "words": "_words_",
    "syntax": "_syntax",
    "encoder": "_encoder_",
    "spacy": "_spacy",
}


def _run(folder: Path, name: str, job: str, *arguments: object, cores: str = "*") -> Path:
    if not (folder / name / "run.json").exists():
        cache, master = ("--cache", folder / "cache"), ("--master", f"local[{cores}]")
        print(f"{name}: {run_job(job, folder / name, *arguments, *cache, spark=master)}")
    print(f"{name}: {read_json(folder / name)['texts']}", flush=True)
    return folder / name


def _f1_without(pairs: pd.DataFrame, pattern: str) -> float:
    """The vote fitted again, in the run's own folds, on the feature columns that it wrote."""
    named = pairs.filter(regex="^(original|via)_")
    named = named.drop(columns=named.filter(regex=pattern).columns).to_numpy(np.float32)
    features = Features(named, None, np.zeros(len(pairs), dtype=bool))
    truth, said = (pairs["Label"] == "1").to_numpy(), np.zeros(len(pairs), dtype=bool)
    for held_out in (pairs["fold"].to_numpy() == fold for fold in range(FOLDS)):
        vote = fit_papers_vote(features[~held_out], truth[~held_out], weights=(1, 1, 1), seed=0)
        said[held_out] = vote.probabilities(features[held_out]) >= 0.5
    return float(f1_score(truth, said))


def main(folder: Path) -> None:
    trained = _run(folder, "train", "spanish_voting", "--dataset", "parmex-train")
    model = "--model", trained / "model"
    validation = _run(folder, "val", "score", *model, "--dataset", "parmex-val")
    for output in (trained, validation):
        print(pd.DataFrame(read_json(output, "metrics")["results"]).round(4).to_string())
    test = _run(folder, "test", "score", *model, "--dataset", "parmex-test", "--submission")
    scored = pd.read_parquet(test / "pairs")
    print(f"parmex-test: {scored['status'].value_counts().to_dict()}")

    some = scored.sample(20, random_state=0)
    some[["Text2", "Text1"]].to_csv(folder / "swapped.csv", header=["text1", "text2"], index=False)
    arguments = *model, "--input", folder / "swapped.csv", "--overwrite"
    run_job("score", folder / "swapped", *arguments, spark=("--master", "local[1]"))
    again = pd.read_parquet(folder / "swapped/pairs")["probability"].to_numpy()
    change = np.abs(again - some["probability"]).max()
    print(f"20 pairs alone, swapped, on one core and uncached: probabilities move by {change:.1e}")

    pairs = pd.read_parquet(trained / "pairs")
    scores = Parallel(-1)(delayed(_f1_without)(pairs, pattern) for pattern in LEFT_OUT.values())
    for name, f1 in zip(LEFT_OUT, scores, strict=True):
        print(f"F1 without {name}: {f1:.4f}")


if __name__ == "__main__":
    data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
