"""The Spanish study's figures: python -m benchmarks.spanish_study [FOLDER]

FOLDER keeps the runs and their cache. A run that is finished there is not repeated.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from benchmarks.measure import read_json, run_job
from builders.corpora import data_folder

FAMILIES = {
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


def _f1(pairs: pd.DataFrame, columns: pd.Index) -> float:
    """Logistic regression alone, in the run's own folds, on feature columns that it wrote.

    The MLP moves by more from seed to seed than most families add.
    """
    truth, folds = pairs["Label"] == "1", PredefinedSplit(pairs["fold"])
    said = cross_val_predict(LogisticRegression(), pairs[columns].astype(float), truth, cv=folds)
    return float(f1_score(truth, said))


def ablation(pairs: pd.DataFrame) -> None:
    features = pairs.filter(regex="^(original|via)_").columns
    print(f"all features: F1 {_f1(pairs, features):.4f}")
    for name, pattern in FAMILIES.items():
        own = features.str.contains(pattern)
        without, alone = _f1(pairs, features[~own]), _f1(pairs, features[own])
        print(f"{name}: {without:.4f} without, {alone:.4f} alone")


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

    ablation(pd.read_parquet(trained / "pairs"))


if __name__ == "__main__":
    data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
