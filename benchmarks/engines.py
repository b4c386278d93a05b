"""mine in the command's own process, against Spark: python -m benchmarks.engines [PART…]"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import BIN, Measured, measure, read_json, run_job
from builders import corpora
from paraspark.engine.local import MOST_ROWS


def in_process(source: Path, output: Path, *options: str) -> Measured:
    command = BIN / "paraspark", "mine", "--input", source, *options, "--output", output
    return measure(["env", "JAVA_HOME=/nowhere", *command])


def banking(count: int, *options: str) -> None:
    rows = corpora.table("banking77/train").sample(count, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        rows.to_csv(source := Path(name, "in.csv"), index=False)
        here, there = Path(name, "local"), Path(name, "spark")
        options += ("--label", "intent")
        local = in_process(source, here, *options)
        spark = run_job("mine", there, "--input", source, *options)
        same = all(
            pd.read_parquet(here / table).equals(pd.read_parquet(there / table))
            for table in ("groups", "pairs")
        )
        print(*(read_json(output)["seconds"] for output in (here, there)), sep="\n")
        print(read_json(here)["texts"], read_json(here, "metrics") | {"thresholds": None})
    print(f"{len(rows):,} rows {' '.join(options)}\n  local: {local}\n  Spark: {spark}")
    print(f"  {local.seconds / spark.seconds:.2f} of the time; the same tables: {same}", flush=True)


def limit() -> None:
    """At the most rows that the command takes on, without the network's hours."""
    texts = pd.Series([*corpora.spanish_sentences(), *corpora.arwiki()]).drop_duplicates()
    with tempfile.TemporaryDirectory() as name:
        texts[:MOST_ROWS].to_frame("text").to_csv(source := Path(name, "in.csv"), index=False)
        print(f"{MOST_ROWS:,} rows: {in_process(source, Path(name, 'out'), '--no-classifier')}")


if __name__ == "__main__":
    parts = {str(count): partial(banking, count) for count in (30, 3_000, 10_000)}
    for chosen in sys.argv[1:] or [*parts, "limit"]:
        parts.get(chosen, limit)()
