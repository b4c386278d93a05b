"""fast against builtin-1, and compare against score: python -m benchmarks.effort_speed [PART…]"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import BIN, measure, run_job
from builders import corpora

WAYS = {"builtin-1": "--model=builtin-1", "fast": "--effort=fast"}
PAIR = "How do I reset my password?", "I forgot how to get in"


def _pairs(folder: Path, each: int) -> Path:
    sets = corpora.ans(), corpora.stsb("en"), corpora.stsb("es"), corpora.pawsx("en")
    pairs = pd.concat(pairs.sample(each, random_state=0) for pairs in sets)
    pairs[["text1", "text2"]].to_parquet(path := folder / f"{each}.parquet", index=False)
    return path


def fast(folder: Path) -> None:
    source = _pairs(folder, 1_500)
    runs = {
        way: run_job("score", folder / way, "--input", source, WAYS[way])
        for way in ("builtin-1", "fast")
    }
    for way, run in runs.items():
        print(f"{way}, 6,000 pairs: {run}; {6_000 / run.cpu_seconds:.1f} pairs a core-second")
    print(f"fast takes {runs['fast'].seconds / runs['builtin-1'].seconds:.2f}x the time")


def one_pair(folder: Path) -> None:
    pd.DataFrame([PAIR], columns=["text1", "text2"]).to_csv(folder / "one.csv", index=False)
    command = [BIN / "paraspark", "compare", *PAIR]
    measure(command)  # To warm the disk's cache.
    alone, job = measure(command), run_job("score", folder / "one", "--input", folder / "one.csv")
    print(f"compare: {alone}\nscore: {job}; {job.seconds / alone.seconds:.1f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fast, one_pair)}
    with tempfile.TemporaryDirectory() as name:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(name))
