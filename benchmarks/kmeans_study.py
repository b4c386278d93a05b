"""The Arabic study's figures: python -m benchmarks.kmeans_study [speed] [accuracy]"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from benchmarks.measure import measure, read_json, run_job
from builders.corpora import data_folder
from paraspark.cli import main as cli
from paraspark.engine.spark.session import job_session
from paraspark.model.text.normalise import words
from paraspark.papers.word_vectors import train_word2vec

SEEDS = range(5)
BARE_JOB = """
from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().createDataFrame([(1,)], "a int").collect()
"""


def speed(folder: Path) -> None:
    (folder / "bare.py").write_text(BARE_JOB)
    bare = measure(["spark-submit", folder / "bare.py"])
    study = run_job("arabic_kmeans", folder / "all", "--dataset", "arabic-benchmark")
    print(f"one-row job: {bare}\nstudy: {study}; {study.seconds / bare.seconds:.1f}x")
    print(read_json(folder / "all")["seconds"])
    one = ("--master", "local[1]")
    run_job("arabic_kmeans", folder / "one", "--dataset", "arabic-benchmark", spark=one)
    clusters = [pd.read_parquet(folder / name / "clusters") for name in ("all", "one")]
    print("the same clusters on one core:", clusters[0].equals(clusters[1]))


def accuracy(folder: Path) -> None:
    """The first revision has the same pairs and labels, and the rating of the paper's Table 8."""
    results, errors = [], []
    for seed in SEEDS:
        output = folder / f"seed-{seed}"
        arguments = ["--dataset", "arabic-benchmark-first-revision", "--encoder", f"--seed={seed}"]
        cli.run_job("arabic_kmeans", [*arguments, f"--output={output}", f"--cache={folder}/cache"])
        results += read_json(output, "metrics")["results"]
        errors += _against_scikit_learn(output, seed)
    scores = pd.DataFrame(results).groupby(["target", "embedding", "weighting"])
    print(scores[["precision", "recall", "f1", "mcc"]].agg(["mean", "std"]).round(3).to_string())
    ratios = pd.DataFrame(errors).groupby("weighting")["sse_ratio"]
    print("squared errors against scikit-learn's:", ratios.agg(["mean", "max"]).round(3), sep="\n")


def _against_scikit_learn(output: Path, seed: int) -> list[dict[str, object]]:
    """The run's sentence vectors made again outside Spark, and clustered from another start."""
    members = pd.read_parquet(output / "clusters").query("embedding == 'self-trained'")
    sentences = [words(text) for text in members.query("weighting == 'mean'")["text"]]
    corpus = output.with_suffix(".txt")
    corpus.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    vectors = train_word2vec(corpus, seed=seed)
    terms = [vectors.terms(sentence) for sentence in sentences]
    idf = np.log(len(terms) / np.bincount([term for own in terms for term in set(own)]))
    ratios: list[dict[str, object]] = []
    for weighting, weights in (("mean", np.ones_like(idf)), ("tfidf", idf)):
        points = pd.DataFrame([vectors.sentence(own, weights) for own in terms])
        ours = members[members["weighting"] == weighting]["cluster"].to_numpy()
        sse = ((points - points.groupby(ours).transform("mean")) ** 2).to_numpy().sum()
        theirs = KMeans(len(points) // 2, random_state=seed + len(SEEDS)).fit(points).inertia_
        ratios.append({"weighting": weighting, "sse_ratio": sse / theirs})
    return ratios


def main(parts: list[str]) -> None:
    data_folder()
    with tempfile.TemporaryDirectory() as folder:
        if "speed" in parts:
            speed(Path(folder))
        if "accuracy" in parts:
            with job_session("benchmark"):
                accuracy(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "accuracy"])
