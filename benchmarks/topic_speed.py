"""topics on 10,000 texts and on 100,000, as whole Spark jobs:
python -m benchmarks.topic_speed CACHE

The larger run fills the empty folder CACHE, from which benchmarks.leak_recall can go on.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.leak_recall import banking, other_texts
from benchmarks.measure import read_json, run_job

if __name__ == "__main__":
    texts = pd.DataFrame({"text": [*banking()[1]["text"], *other_texts()][:100_000]})
    with tempfile.TemporaryDirectory() as name:
        for count, cache in ((10_000, f"{name}/cache"), (len(texts), sys.argv[1])):
            texts.sample(count, random_state=0).to_csv(
                source := Path(name, f"{count}.csv"), index=False
            )
            measured = run_job(
                "topics", output := Path(name, str(count)), "--input", source, "--cache", cache
            )
            print(
                f"{count:,} texts: {measured}",
                read_json(output)["seconds"],
                read_json(output)["topics"],
                flush=True,
            )
